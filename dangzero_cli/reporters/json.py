"""The report for programs. report.schema.json describes it; keys are added, never renamed."""

import json
import re
from typing import Any, TextIO

import msgspec

from dangzero_cli.model import (
    Crash,
    Finding,
    Frame,
    Holder,
    Process,
    Report,
    Run,
    Stack,
    explain,
    inputs,
    verdict,
)
from dangzero_cli.model.text import printable

FORMAT = 1
_ROLES = ("access", "free", "alloc")
_STRAY_BYTE = re.compile(r"[\ud800-\udfff]")

Fields = dict[str, Any]


def render(report: Report, out: TextIO) -> None:
    """Write the report as one JSON document, in ASCII."""
    document = {
        "format": FORMAT,
        "verdict": verdict.verdict(report),
        "clean": verdict.is_clean(report),
        "runs": [_run(run) for run in report.runs],
        "findings": [_finding(finding) for finding in report.findings],
    }
    compact = json.dumps(_valid_unicode(msgspec.to_builtins(document)))
    out.write(msgspec.json.format(compact, indent=2) + "\n")


def _run(run: Run) -> Fields:
    return {
        "command": run.command,
        "cwd": run.cwd,
        "directory": run.directory,
        "backend": run.backend,
        "mode": run.mode,
        "started": run.started,
        "duration": run.duration,
        "exit": run.exit,
        "program_exit": run.program_exit,
        "signal": run.signal,
        "complete": run.complete,
        "checked": run.checked,
        "processes": run.processes,
        "mechanisms": run.mechanisms,
        "coverage": run.coverage,
        "guarded": run.guarded,
        "scans": run.scans,
        "warnings": run.warnings,
        "unchecked": [gap.text for gap in run.unchecked],
        "crashes": [_crash(crash) for crash in run.crashes],
        "suppressed": sum(run.suppressed.values()),
        "suppressions": run.suppressed,
        "lost_findings": run.lost_findings,
    }


def _crash(crash: Crash) -> Fields:
    return {
        "signal": crash.signal,
        "address": crash.address,
        "from_canary": crash.from_canary,
        "stack": _frames(crash.stack),
        "process": _process(crash.process),
    }


def _finding(finding: Finding) -> Fields:
    stacks: dict[str, Stack | None] = {role: getattr(finding.stacks, role) for role in _ROLES}
    overrun, stale = finding.overrun_of, finding.stale_write_to
    return {
        "kind": finding.kind,
        "access": finding.access,
        "count": finding.count,
        "bug": finding.bug,
        "fingerprint": finding.fingerprint,
        "fingerprints": finding.fingerprints,
        "message": explain.sentence(finding),
        "address": finding.address,
        **_object(finding),
        "stacks": {role: _frames(stack) for role, stack in stacks.items()},
        "script": _script(stacks),
        "tests": finding.tests,
        "threads": {role: stack and stack.thread for role, stack in stacks.items()},
        "thread_names": {role: stack and stack.thread_name for role, stack in stacks.items()},
        "serials": {role: stack and stack.serial for role, stack in stacks.items()},
        "parting": finding.parting and _parting(finding),
        "holders": [_holder(holder) for holder in finding.holders],
        "holders_total": finding.holders_total,
        "region": finding.region,
        "noticed": finding.noticed,
        "overrun_of": overrun
        and {"size": overrun.size, "offset": overrun.offset, "alloc": _frames(overrun.alloc)},
        "stale_write_to": stale
        and {"size": stale.size, "alloc": _frames(stale.alloc), "free": _frames(stale.free)},
        "libc_call": finding.libc_call,
        "mismatch": finding.mismatch,
        "from_canary": finding.from_canary,
        "bytes": finding.bytes,
        "indirect_bytes": finding.indirect_bytes,
        "leak_kind": (finding.leak_kind or "definite") if finding.kind == "leak" else None,
        "absorbed": finding.absorbed,
        "core": finding.core,
        "processes": [_process(process) for process in finding.processes],
        "smallest_input": inputs.smallest(finding.processes),
        "symbol_hints": finding.symbol_hints,
        "known": finding.known,
        "run": finding.run,
    }


def _process(process: Process) -> Fields:
    fields = msgspec.structs.asdict(process)
    del fields["files"]
    return fields


def _object(finding: Finding) -> Fields:
    target = finding.object
    return {
        "object": target and {"size": target.size, "offset": target.offset},
        "object_type": finding.object_type,
        "object_field": finding.object_field,
        "pool": target and target.pool,
    }


def _script(stacks: dict[str, Stack | None]) -> Fields | None:
    if not any(stack and stack.script for stack in stacks.values()):
        return None
    return {
        role: [_script_frame(frame) for frame in (stack.script if stack else ())]
        for role, stack in stacks.items()
    }


def _script_frame(frame: Frame) -> Fields:
    return {key: _frame(frame)[key] for key in ("function", "file", "line", "user", "source")}


def _parting(finding: Finding) -> Fields:
    return {**msgspec.to_builtins(finding.parting), "message": explain.parting(finding)}


def _holder(holder: Holder) -> Fields:
    return {**msgspec.structs.asdict(holder), "alloc": _frames(holder.alloc)}


def _frames(stack: Stack | None) -> list[Fields]:
    return [_frame(frame) for frame in stack.frames] if stack else []


def _frame(frame: Frame) -> Fields:
    return {
        "function": frame.function,
        "name": frame.name,
        "file": frame.file,
        "line": frame.line,
        "module": frame.module,
        "offset": frame.offset,
        "inlined": frame.inlined,
        "user": frame.is_user,
        "source": frame.source_line,
    }


def _valid_unicode(value: Any) -> Any:
    r"""Write a byte that is not UTF-8 as `\xff`: many parsers reject a lone surrogate."""
    if isinstance(value, str):
        return value if value.isascii() else _STRAY_BYTE.sub(lambda m: printable(m[0]), value)
    if isinstance(value, dict):
        return {_valid_unicode(key): _valid_unicode(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_valid_unicode(item) for item in value]
    return value
