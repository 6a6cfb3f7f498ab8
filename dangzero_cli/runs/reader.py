"""Making a report of a run directory, from its manifest, its journal and its records."""

import contextlib
import os
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from dangzero_cli.model import Finding, Gap, Report, Run
from dangzero_cli.model.merge import apply_baseline, merge_findings
from dangzero_cli.runs import endings, gaps
from dangzero_cli.runs.directory import Manifest, RunDirectory, write_atomically
from dangzero_cli.runs.events import CrashEvent, Event, FindingEvent, RefusalEvent
from dangzero_cli.runs.journal import Journal
from dangzero_cli.runs.pruned import load_pruned
from dangzero_cli.runs.records import Records
from dangzero_cli.runs.survivors import is_mapped
from dangzero_cli.runs.vouched import save_list


def load_run(path: Path) -> Report:
    """Read a run. Events that came after its CLI ended are symbolised now, and stored."""
    if totals := load_pruned(path):
        return totals
    directory = RunDirectory(path)
    manifest = directory.read_manifest()
    report = build_report(directory, manifest, Records(directory, manifest.options))
    with contextlib.suppress(OSError):  # The run may be another user's, or on a full disk.
        save_journal(directory)
    return report


def save_journal(directory: RunDirectory) -> None:
    """Copy the live journal, which may lie elsewhere, so that the directory stands alone."""
    if (path := directory.journal_path()) != directory.saved_journal:
        save_list(directory)
        write_atomically(directory.saved_journal, Journal(path).contents())


def build_report(directory: RunDirectory, manifest: Manifest, records: Records) -> Report:
    """The report of a run as it is now."""
    journal = Journal(directory.journal_path())
    events = journal.new_events()
    counters = journal.counters()
    for at, event in events.items():
        if isinstance(event, FindingEvent | CrashEvent):
            records.add(at, event)
    incomplete = list(gaps.of_recording(directory, manifest, journal, counters))
    refused = any(isinstance(event, RefusalEvent) for event in events.values())
    checked = counters.processes > 0 and not (refused and counters.coverage.objects == 0)
    checked = checked and not journal.unknown
    warned = [*gaps.told_by_runtime(events.values()), *map(Gap, manifest.warnings), *incomplete]
    explained = not all(gap.excused for gap in warned)
    warned += gaps.of_coverage(manifest, counters, explained=explained)
    warned += gaps.of_queues(manifest, counters)
    roster = journal.roster()
    may_be_running = bool(roster.seats) and is_mapped(journal.path)
    unchecked = [
        *warned,
        *gaps.of_mode(manifest),
        *endings.of_crashes(manifest, records.crashes()),
        *endings.of_roster(manifest, roster, may_be_running=may_be_running),
    ]
    run = Run(
        command=manifest.command,
        cwd=manifest.cwd,
        backend=manifest.options.backend,
        mode=manifest.options.mode,
        flags=manifest.options.flags(),
        suppression_files=_suppression_files(directory, manifest),
        source_map=manifest.options.source_map,
        directory=os.path.abspath(directory.path),
        started=manifest.started,
        duration=manifest.duration,
        exit=manifest.exit,
        program_exit=manifest.program_exit,
        signal=manifest.signal,
        complete=not incomplete,
        checked=checked,
        processes=counters.processes,
        mechanisms=counters.mechanisms,
        coverage=counters.coverage,
        guarded=None
        if manifest.options.bounds == "none"
        else max(counters.coverage.objects - counters.unguarded, 0),
        scans=counters.scans,
        warnings=tuple(dict.fromkeys(gap.text for gap in warned)),
        unchecked=tuple(dict.fromkeys(unchecked)),
        crashes=records.crashes(),
        suppressed=records.suppressed(events),
        lost_findings=max(0, counters.findings - _finding_count(events.values())),
    )
    findings = merge_findings(_with_core(hit, directory) for hit in records.hits(events))
    return apply_baseline(Report(runs=(run,), findings=findings), set(manifest.baseline))


def _suppression_files(directory: RunDirectory, manifest: Manifest) -> tuple[str, ...]:
    """The user's own, or the run's copy of one that was a pipe or is gone."""
    given = (os.path.join(manifest.cwd, path) for path in manifest.options.suppressions)
    return tuple(
        path if os.path.isfile(path) and not path.startswith("/dev/") else os.path.abspath(copy)
        for path, copy in zip(given, directory.suppression_files(), strict=False)
    )


def _finding_count(events: Iterable[Event]) -> int:
    return sum(isinstance(event, FindingEvent) for event in events)


def _with_core(finding: Finding, directory: RunDirectory) -> Finding:
    """Cores move into the run directory when the run ends, and then move with it."""
    if finding.core and (core := directory.cores / Path(finding.core).name).exists():
        return replace(finding, core=os.path.abspath(directory.path / "cores" / core.name))
    return finding
