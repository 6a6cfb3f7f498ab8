"""What `run` prints while the program runs, and when it has ended."""

from collections.abc import Iterable

from dangzero_cli import console
from dangzero_cli.model import Crash, Finding, Report
from dangzero_cli.model.text import printable
from dangzero_cli.reporters import text


class Progress:
    """Prints each bug and each warning once."""

    def __init__(self, *, quiet: bool, gen_suppressions: bool) -> None:
        self._quiet = quiet
        self._gen_suppressions = gen_suppressions
        self._warnings: set[str] = set()
        self._entries: set[tuple[str, str]] = set()
        self._shown: set[str] = set()

    def show(self, arrivals: Iterable[Finding | Crash | str]) -> None:
        """Print findings, crashes and warnings."""
        for arrival in arrivals:
            if isinstance(arrival, Finding):
                # Later hits add to a leak's bytes and objects, so it waits for the end.
                if arrival.kind != "leak":
                    self._show_finding(arrival)
            elif isinstance(arrival, Crash):
                console.write(text.format_crash(arrival) + "\n")
            elif arrival not in self._warnings:
                self._warnings.add(arrival)
                console.warning(arrival)

    def conclude(self, report: Report, *, named: bool) -> None:
        """Print what is left, and the verdict. A run that is `named` was put there by --out."""
        run = report.runs[0]
        for finding in report.new_findings:
            self._show_finding(finding)
        self.show(run.notices)
        if not self._quiet or not run.checked:
            console.write(text.format_verdict(report))
        if not self._quiet and report.new_findings:
            console.write(text.format_next_steps(report, None if named else ()))

    def _show_finding(self, finding: Finding) -> None:
        if finding.bug not in self._shown:
            self._shown.add(finding.bug)
            console.write(text.format_finding(finding) + "\n")
        self._show_suppressions(finding)  # its later hits may have had other stacks

    def _show_suppressions(self, finding: Finding) -> None:
        if not self._gen_suppressions:
            return
        from dangzero_cli import suppressions

        for entry in suppressions.entries(finding):
            if (finding.bug, entry) not in self._entries:
                self._entries.add((finding.bug, entry))
                console.write("\n".join(map(printable, entry.split("\n"))) + "\n")
