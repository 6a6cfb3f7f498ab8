"""Making a report of a run directory, from its manifest, its journal and its records."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec.structs import replace

from dangzero_cli.model import Finding, Report, Run
from dangzero_cli.model.merge import apply_baseline, merge_findings
from dangzero_cli.model.text import plural
from dangzero_cli.runs.directory import Manifest, RunDirectory, write_atomically
from dangzero_cli.runs.events import CrashEvent, Event, FindingEvent, RefusalEvent, WarningEvent
from dangzero_cli.runs.journal import Counters, Journal
from dangzero_cli.runs.records import Records


def load_run(path: Path) -> Report:
    """Read a run. Events that came after its CLI ended are symbolised now, and stored."""
    directory = RunDirectory(path)
    manifest = directory.read_manifest()
    report = build_report(directory, manifest, Records(directory, manifest.options))
    with contextlib.suppress(OSError):  # The run may be another user's, or on a full disk.
        save_journal(directory)
    return report


def save_journal(directory: RunDirectory) -> None:
    """Copy the live journal, which may lie elsewhere, so that the directory stands alone."""
    if (path := directory.journal_path()) != directory.saved_journal:
        write_atomically(directory.saved_journal, Journal(path).contents())


def build_report(directory: RunDirectory, manifest: Manifest, records: Records) -> Report:
    """The report of a run as it is now."""
    journal = Journal(directory.journal_path())
    events = journal.new_events()
    counters = journal.counters()
    for at, event in events.items():
        if isinstance(event, FindingEvent | CrashEvent):
            records.add(at, event)
    gaps = list(_gaps(directory, manifest, journal, counters))
    refused = any(isinstance(event, RefusalEvent) for event in events.values())
    checked = counters.processes > 0 and not (refused and counters.coverage.objects == 0)
    warnings = [*_event_warnings(events.values()), *manifest.warnings, *gaps]
    run = Run(
        command=manifest.command,
        cwd=manifest.cwd,
        backend=manifest.options.backend,
        mode=manifest.options.mode,
        flags=manifest.options.flags(),
        directory=os.path.abspath(directory.path),
        started=manifest.started,
        duration=manifest.duration,
        exit=manifest.exit,
        program_exit=manifest.program_exit,
        complete=not gaps,
        checked=checked,
        processes=counters.processes,
        mechanisms=counters.mechanisms,
        coverage=counters.coverage,
        scans=counters.scans,
        warnings=(*warnings, *_coverage_warnings(manifest, counters, explained=bool(warnings))),
        crashes=records.crashes(),
        suppressed=records.suppressed(events),
        lost_findings=max(0, counters.findings - _finding_count(events.values())),
    )
    findings = merge_findings(_with_core(hit, directory) for hit in records.hits(events))
    return apply_baseline(Report(runs=(run,), findings=findings), set(manifest.baseline))


def warning_text(event: WarningEvent | RefusalEvent) -> str:
    """An event's message, which names the program if that went unchecked."""
    if isinstance(event, RefusalEvent) and event.program not in event.message:
        return f"{event.program} is not checked: {event.message}"
    return event.message


def _event_warnings(events: Iterable[Event]) -> list[str]:
    texts = (warning_text(each) for each in events if isinstance(each, WarningEvent | RefusalEvent))
    return list(dict.fromkeys(texts))


def _finding_count(events: Iterable[Event]) -> int:
    return sum(isinstance(event, FindingEvent) for event in events)


def _gaps(
    directory: RunDirectory, manifest: Manifest, journal: Journal, counters: Counters
) -> Iterator[str]:
    """Why the report may lack something that happened."""
    if manifest.failure:
        yield manifest.failure
    elif manifest.command and manifest.program_exit is None:
        if directory.is_locked():
            yield "the run is incomplete: it is still going on"
        else:
            yield "the run is incomplete: it was killed, or its disk filled, before it ended"
    if not journal.path.is_file():
        yield "the run is incomplete: its journal is missing, so counts and warnings are unknown"
    if counters.lost:
        yield (
            f"the run is incomplete: {plural(counters.lost, 'event')} found no room, "
            "as the disk or the journal was full"
        )
    elif journal.torn:
        yield "the run is incomplete: an event was cut short, by a kill or a full disk"


def _coverage_warnings(manifest: Manifest, counters: Counters, *, explained: bool) -> Iterator[str]:
    unprotected = counters.coverage.objects - counters.coverage.protected
    if not counters.processes and not explained:
        yield "the runtime did not start in any process"
    elif manifest.options.sample and unprotected:
        yield f"--sample left {plural(unprotected, 'object')} unprotected"
    elif manifest.options.mode == "detect" and unprotected and not explained:
        yield f"{plural(unprotected, 'object')} had no alias, and went unchecked"


def _with_core(finding: Finding, directory: RunDirectory) -> Finding:
    """Cores move into the run directory when the run ends, and then move with it."""
    if finding.core and (core := directory.cores / Path(finding.core).name).exists():
        return replace(finding, core=os.path.abspath(core))
    return finding
