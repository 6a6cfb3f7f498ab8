"""The commands that bring a bug back, made to be pasted into a shell."""

import os
import shlex
from collections.abc import Iterator, Sequence

from dangzero_cli import schema
from dangzero_cli.model.finding import Finding, Process, Start
from dangzero_cli.model.report import Run
from dangzero_cli.model.text import shell_command

_NOT_FOR_GDB = {each.flag for each in schema.OPTIONS.values() if "GDB" not in each.traits}


def directory(finding: Finding, run: Run) -> str:
    """Where the commands are to be run: where the bug's program was started."""
    if not finding.processes:
        return run.cwd
    process = finding.processes[0]
    if process.start:
        return process.start.cwd
    return run.cwd if process.command == run.command else process.cwd


def reproduce(finding: Finding, run: Run) -> str:
    """The command that finds this bug again."""
    tool = ["dangzero", "run", *run.flags, *_files(run)]
    if finding.leak_kind:  # `run` finds definite leaks only
        kinds = (f"--{option}-leak-kinds={finding.leak_kind}" for option in ("show", "errors-for"))
        tool = ["dangzero-valgrind", "--leak-check=full", *kinds]
    line = _line(finding, [*tool, *_program(finding, run)])
    source = _stdin_file(finding)
    return f"{line} < {shell_command([source])}" if source else line


def debug(finding: Finding, run: Run, *, among_others: bool = False) -> str:
    """The command that stops at this bug in GDB."""
    if finding.core and finding.processes:
        program = finding.processes[0].program
        return shell_command(["dangzero", "gdb", "--core", finding.core, program])
    flags = [flag for flag in run.flags if flag not in _NOT_FOR_GDB and flag != "--keep-going"]
    if among_others:
        flags += ["--bug", finding.bug]
    command = _program(finding, run)
    if source := _stdin_file(finding):  # GDB's own standard input has its commands
        command = ("sh", "-c", f'exec "$@" < {shlex.quote(source)}', "sh", *command)
    return _line(finding, ["dangzero", "gdb", *flags, *_files(run), *command])


def caveat(finding: Finding) -> str | None:
    """What the commands cannot bring back by themselves."""
    start = _start(finding)
    if start is None or start.stdin is None or start.stdin_path:
        return None
    return f"Its standard input was a {start.stdin}: give it the same input again."


def _start(finding: Finding) -> Start | None:
    return finding.processes[0].start if finding.processes else None


def _line(finding: Finding, words: Sequence[str]) -> str:
    start = _start(finding)
    switches = (switch.partition("=") for switch in (start.switches if start else ()))
    settings = [f"{name}={shell_command([value])}" for name, _, value in switches]
    return " ".join([*settings, shell_command(words)])


def _stdin_file(finding: Finding) -> str | None:
    start = _start(finding)
    return start.stdin_path if start else None


def _files(run: Run) -> Iterator[str]:
    for path in run.suppression_files:
        yield from ("--suppressions", path)
    for old, new in run.source_map:
        yield from ("--source-map", f"{old}={new}")


def _program(finding: Finding, run: Run) -> tuple[str, ...]:
    if not finding.processes or not finding.processes[0].command:
        return run.command
    process = finding.processes[0]
    return (_executable(process), *process.command[1:])


def _executable(process: Process) -> str:
    """argv[0] need not name a file: a harness may have had its own PATH, or made up a title."""
    name = process.command[0]
    started_as = process.start.executable if process.start else name
    if started_as in process.command[1:3]:
        return name  # the kernel put the interpreter of this script first
    if "/" not in started_as or started_as.startswith(("/dev/fd/", "/proc/self/")):
        return process.program
    # Not `program`, in which links are resolved: a virtual environment's python is one.
    return os.path.join(".", started_as) if started_as.startswith("-") else started_as
