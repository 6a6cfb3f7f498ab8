"""Runs, and the report that merges them."""

from msgspec import Struct

from dangzero_cli.model.finding import Finding, Process
from dangzero_cli.model.stack import Stack


class Coverage(Struct, frozen=True):
    """The objects allocated, and those that had an alias."""

    objects: int = 0
    protected: int = 0


class Scans(Struct, frozen=True):
    """What the reclaimer cost."""

    count: int = 0
    total_ns: int = 0
    longest_pause_ns: int = 0
    concurrent: int = 0  # scans that began while the other threads ran


class Crash(Struct, frozen=True, kw_only=True):
    """A fatal signal that is no finding."""

    signal: int
    address: int | None = None
    stack: Stack | None = None
    process: Process
    from_canary: bool = False  # it followed a pointer that was read from a canary


class Gap(Struct, frozen=True):
    """Something that went unchecked, in one sentence."""

    text: str
    excused: bool = False  # it was asked for, or is the price of a mechanism: --strict passes it


class Run(Struct, frozen=True, kw_only=True):
    """One `dangzero run`, with all its processes."""

    command: tuple[str, ...]  # empty for a run made by `dangzero env`
    cwd: str = ""
    backend: str = "host"
    mode: str = "detect"
    flags: tuple[str, ...] = ()  # the options of `run` that repeat it
    suppression_files: tuple[str, ...] = ()
    source_map: tuple[tuple[str, str], ...] = ()
    directory: str = ""
    started: float = 0  # Unix seconds
    duration: float | None = None
    exit: int | None = None  # of `dangzero run`; None if it did not get to its end
    program_exit: int | None = None
    complete: bool = True  # False if killed, still going or short of disk; `warnings` says why
    checked: bool = True  # False if the runtime never started; `warnings` says why
    processes: int = 0
    mechanisms: tuple[str, ...] = ()
    coverage: Coverage = Coverage()
    guarded: int | None = None  # with --bounds, the objects that had a guard
    scans: Scans = Scans()
    warnings: tuple[str, ...] = ()
    unchecked: tuple[Gap, ...] = ()  # the warnings, the mode's limits, and how processes ended
    signal: int | None = None  # that ended the program
    crashes: tuple[Crash, ...] = ()
    suppressed: dict[str, int] = {}  # hits, by the name of the suppression
    lost_findings: int = 0  # counted by the runtime, but not written for lack of room

    @property
    def unexcused(self) -> tuple[str, ...]:
        """The gaps that fail --strict."""
        return tuple(gap.text for gap in self.unchecked if not gap.excused)

    @property
    def notices(self) -> tuple[str, ...]:
        """What to tell a person. The coverage line has the other gaps."""
        return tuple(dict.fromkeys((*self.warnings, *self.unexcused)))


class Report(Struct, frozen=True, kw_only=True):
    """Runs and their distinct findings, the gravest first."""

    runs: tuple[Run, ...]
    findings: tuple[Finding, ...] = ()

    def run_of(self, finding: Finding) -> Run:
        """The first run that has this finding."""
        return self.runs[finding.run]

    @property
    def coverage(self) -> Coverage:
        """Coverage over all runs."""
        return Coverage(
            objects=sum(run.coverage.objects for run in self.runs),
            protected=sum(run.coverage.protected for run in self.runs),
        )

    @property
    def suppressed(self) -> int:
        """The hits that suppressions hid, over all runs."""
        return sum(sum(run.suppressed.values()) for run in self.runs)

    @property
    def new_findings(self) -> tuple[Finding, ...]:
        """The findings that are not in the baseline."""
        return tuple(finding for finding in self.findings if not finding.known)
