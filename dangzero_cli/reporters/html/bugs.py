"""The list of bugs: their ranks, their groups, and what the search and the filters see."""

import os
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property

from dangzero_cli.model import explain
from dangzero_cli.model.finding import Finding
from dangzero_cli.model.report import Report, Run
from dangzero_cli.model.stack import Frame
from dangzero_cli.model.text import printable, shell_command
from dangzero_cli.reporters import focus

_FILTER_LABELS = {
    "kind": "All kinds",
    "access": "Any access",
    "program": "All programs",
    "baseline": "New and known",
}


@dataclass(frozen=True)
class Bug:
    """A finding, and its place on the page."""

    rank: int
    finding: Finding
    run: Run

    @property
    def anchor(self) -> str:
        """The same in every report of this bug, so that links outlive a run."""
        return f"bug-{self.finding.fingerprint}"

    @cached_property
    def site(self) -> Frame | None:
        """Where it showed."""
        return focus.site(self.finding)

    @cached_property
    def free_site(self) -> Frame | None:
        """Where its object was freed."""
        stack = self.finding.stacks.free
        return stack.site if stack else None

    @cached_property
    def facets(self) -> dict[str, list[str]]:
        """Its values for each filter."""
        finding = self.finding
        programs = {printable(os.path.basename(each.program)) for each in finding.processes}
        return {
            "kind": [finding.kind],
            "access": [finding.access] if finding.access else [],
            "program": sorted(programs),
            "baseline": ["known" if finding.known else "new"],
        }

    @property
    def search_text(self) -> str:
        """Every name by which someone may look for it."""
        finding = self.finding
        words = [finding.fingerprint, explain.sentence(finding)]
        for moment in explain.moments(finding):
            for frame in moment.stack.own_frames:
                place = f"{frame.file}:{frame.line}" if frame.file else frame.location
                words += [frame.function or "", place, os.path.basename(frame.module or "")]
        words += map(explain.holder, finding.holders)
        words += (shell_command(process.command) for process in finding.processes)
        return " ".join(dict.fromkeys(words))


@dataclass(frozen=True)
class Filter:
    """A drop-down list, with the number of bugs for each choice."""

    name: str
    label: str
    choices: Counter[str]


def ranked(report: Report) -> list[Bug]:
    """The bugs, the gravest first."""
    numbered = enumerate(report.findings, 1)
    return [Bug(rank, finding, report.run_of(finding)) for rank, finding in numbered]


def grouped(bugs: list[Bug]) -> list[list[Bug]]:
    """Bugs that share a free site, together. A group stands where its gravest bug would."""
    groups: dict[str | int, list[Bug]] = defaultdict(list)
    for bug in bugs:
        # The label has no directory in it, so it is the same for runs from other checkouts.
        groups[bug.free_site.label if bug.free_site else bug.rank].append(bug)
    return list(groups.values())


def filters(bugs: list[Bug]) -> list[Filter]:
    """The filter by kind, and the others where they offer a choice."""
    found = [
        Filter(name, label, Counter(value for bug in bugs for value in bug.facets[name]))
        for name, label in _FILTER_LABELS.items()
    ]
    return [each for each in found if each.name == "kind" or len(each.choices) > 1]
