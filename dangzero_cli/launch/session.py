"""One run, from making its directory to storing how it ended."""

import contextlib
import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self

from msgspec.structs import replace

from dangzero_cli import console
from dangzero_cli.errors import EXIT_UNCHECKED, DangzeroError
from dangzero_cli.launch import environment
from dangzero_cli.launch.launcher import Launch, Outcome
from dangzero_cli.launch.program import Program, find_program
from dangzero_cli.launch.refusal import refuse_uncheckable
from dangzero_cli.model import Crash, Finding, Gap, Report
from dangzero_cli.model.options import Options
from dangzero_cli.runs import sharing, store
from dangzero_cli.runs.baseline import load_baseline
from dangzero_cli.runs.directory import Manifest, RunDirectory
from dangzero_cli.runs.events import CrashEvent, FindingEvent, RefusalEvent, WarningEvent
from dangzero_cli.runs.gaps import warning_text
from dangzero_cli.runs.journal import Journal
from dangzero_cli.runs.other_users import collect_file, is_root
from dangzero_cli.runs.reader import build_report, save_journal
from dangzero_cli.runs.records import Observer, Records
from dangzero_cli.runs.survivors import survivors_warning
from dangzero_cli.runs.vouched import vouch


class Session:
    """A run that is going on. As a context manager, it holds the run directory's lock."""

    program: Program
    strict = False  # whether a gap fails a run that would pass
    _failed: bool | None = None

    def __init__(
        self, command: Sequence[str], options: Options, out: Path | None, *, watched: bool
    ) -> None:
        """Make the run directory. There is no command in a run for `dangzero env`."""
        self._manifest = Manifest(
            command=tuple(command),
            cwd=_working_directory(),
            started=time.time(),
            options=options,
            baseline=load_baseline(options.baseline),
        )
        self._known = set(self._manifest.baseline)
        library = sharing.preloadable_library()
        self.directory, self._lock = store.create_run(out)
        try:
            self._live = self._fill_directory(watched)
        except BaseException:
            store.remove_run(self.directory, keep_folder=out is not None)
            raise
        self.variables = environment.runtime_variables(options, library, self._live)
        self._journal = Journal(self._live / "journal")
        self._vouch()
        self._records = Records(self.directory, options)
        store.remember_latest(self.directory)

    @classmethod
    def start(
        cls, command: Sequence[str], options: Options, out: Path | None = None, watched: bool = True
    ) -> Self:
        """Prepare to run a command, or refuse it. `watched` means that we print its findings."""
        session = cls(command, options, out, watched=watched)
        with contextlib.ExitStack() as on_failure:
            on_failure.push(session)
            session.program = find_program(command)
            refuse_uncheckable(session.program)
            session._vouch(os.path.realpath(session.program.binary))
            on_failure.pop_all()
        return session

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        # A failure is stored too, or `report` would go on showing an older run's verdict.
        if isinstance(error, DangzeroError) and self._manifest.exit is None:
            self._conclude(replace(self._manifest, failure=str(error), exit=error.exit_status))
        os.close(self._lock)
        store.prune()

    @property
    def launch(self) -> Launch:
        """What a launcher needs."""
        return Launch(
            command=self.program.command,
            executable=self.program.executable,
            environment=environment.original() | self.variables,
            variables=self.variables,
            journal=self._journal.path,
            writable=(self._live / "cores",) if self._manifest.options.core else (),
            options=self._manifest.options,
        )

    @property
    def options(self) -> Options:
        return self._manifest.options

    @property
    def journal_path(self) -> Path:
        return self._journal.path

    def finding_of(self, at: int, event: FindingEvent) -> Finding | None:
        """The bug that this event of the journal is a hit of, unless it is suppressed."""
        finding = self._records.finding_of(self._records.add(at, event))
        return finding and replace(finding, known=finding.is_in(self._known))

    def observe(self, observer: Observer) -> None:
        """Have each hit shown to `observer`, where `arrivals` has each bug once."""
        self._records.observer = observer

    def arrivals(self) -> Iterator[Finding | Crash | str]:
        """The new bugs, crashes and warnings since the last call."""
        for at, event in self._journal.new_events().items():
            if isinstance(event, WarningEvent | RefusalEvent):
                yield warning_text(event)
            if not isinstance(event, FindingEvent | CrashEvent):
                continue
            record = self._records.add(at, event)
            if record.crash:
                yield record.crash
            elif record.finding and not record.finding.is_in(self._known):
                yield record.finding

    def finish(self, outcome: Outcome, *, failed: bool | None = None) -> Report:
        """Store how the program ended. The report's run has the exit status for `run`.

        `failed` says whether that is --error-exitcode, if the findings are not to decide it.
        """
        self._failed = failed
        ended = replace(self._manifest, program_exit=outcome.status, signal=outcome.signal)
        return self._conclude(replace(ended, warnings=outcome.warnings))

    def _conclude(self, manifest: Manifest) -> Report:
        manifest = replace(manifest, duration=round(time.time() - manifest.started, 3))
        with contextlib.suppress(OSError):
            self._journal.stop_watching()
        if survivors := survivors_warning(self._journal.path, manifest.started):
            manifest = replace(manifest, warnings=(*manifest.warnings, survivors))
        with contextlib.suppress(OSError):  # A core that cannot move is reported where it is.
            self._collect_cores()
        report = build_report(self.directory, manifest, self._records)
        run = replace(report.runs[0], exit=manifest.exit or self._exit_status(report))
        findings = len(report.findings) + run.lost_findings
        self._manifest = replace(manifest, exit=run.exit, findings=findings)
        try:
            self._store(seal=not survivors)
        except OSError as error:
            gap = f"the run is incomplete: cannot write to {self.directory.path}: {error.strerror}"
            run = replace(run, complete=False, unchecked=(*run.unchecked, Gap(gap)))
            run = replace(run, exit=run.exit or self._exit_status(replace(report, runs=(run,))))
        return replace(report, runs=(run,))

    def _fill_directory(self, watched: bool) -> Path:
        try:
            _copy_suppressions(self._manifest.options.suppressions, self.directory)
            self.directory.write_manifest(self._manifest)
            return sharing.create_live_directory(self.directory, watched=watched)
        except OSError as error:
            raise DangzeroError(
                f"cannot write the run directory {self.directory.path}: {error.strerror}",
                "Make room there, or name another with --out.",
            ) from error

    def _vouch(self, *paths: str) -> None:
        # In the guest every process is in ring 0, and none is any less than root.
        if is_root() and self._manifest.options.backend == "host":
            vouch(self._journal.path, *paths)

    def _exit_status(self, report: Report) -> int | None:
        run = report.runs[0]
        if (report.new_findings or run.lost_findings) if self._failed is None else self._failed:
            return self._manifest.options.error_exitcode
        if not (run.checked or run.signal):
            return DangzeroError.exit_status
        return run.program_exit or (EXIT_UNCHECKED if self.strict and run.unexcused else 0)

    def _store(self, *, seal: bool) -> None:
        if self._records.write_error:
            raise self._records.write_error
        save_journal(self.directory)
        self.directory.write_manifest(self._manifest)
        if seal:
            sharing.remove_live_directory(self.directory)

    def _collect_cores(self) -> None:
        for core in (self._live / "cores").iterdir():
            collect_file(core, self.directory.cores / core.name)


def _working_directory() -> str:
    """Unlike `os.getcwd`, this answers in a directory that has been deleted."""
    return os.readlink("/proc/self/cwd")


def _copy_suppressions(paths: Sequence[str], directory: RunDirectory) -> None:
    """Keep copies for the events that come after the run, and check their syntax."""
    if not paths:
        return
    from dangzero_cli import suppressions

    directory.suppressions.mkdir()
    for number, path in enumerate(map(Path, paths)):
        copy = directory.suppressions / f"{number:04}.supp"
        copy.write_bytes(path.read_bytes())
        # An error should name the user's own file, but a pipe can be read only once.
        suppressions.load([path if path.is_file() else copy], console.warning)
