"""The list of bugs: their numbers, their groups, and what the search and the filters see."""

import os
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import count

from dangzero_cli import suppressions
from dangzero_cli.common.short_names import bare_name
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

    number: int  # from 1, down the list
    finding: Finding
    run: Run

    @property
    def anchor(self) -> str:
        """The same in every report of this bug, so that links outlive a run."""
        return f"bug-{self.ids[0]}"

    @property
    def ids(self) -> list[str]:
        """What a link or a search may call it. The page shows the first."""
        return list(dict.fromkeys(filter(None, (self.finding.bug, *self.finding.fingerprints))))

    @property
    def title(self) -> str:
        """The function that it showed in, or else the nearest caller that has a name."""
        if self.site is None:
            return "no stack"
        if self.site.function:
            return bare_name(self.site.function)
        caller = focus.named_caller(self.finding)
        return f"under {caller.name}" if caller else self.site.location

    @property
    def has_long_names(self) -> bool:
        """Whether a frame's name is shown shortened."""
        stacks = (moment.stack for moment in explain.moments(self.finding))
        return any(frame.name != frame.function for stack in stacks for frame in stack.own_frames)

    @cached_property
    def site(self) -> Frame | None:
        """Where it showed."""
        return focus.site(self.finding)

    @cached_property
    def free_site(self) -> Frame | None:
        """Where its object was freed."""
        return _free_site(self.finding)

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
        words = [*self.ids, explain.sentence(finding), *finding.tests]
        for moment in explain.moments(finding):
            for frame in (*moment.stack.own_frames, *moment.stack.script):
                place = f"{frame.file}:{frame.line}" if frame.file else frame.location
                words += [frame.name or "", place, os.path.basename(frame.module or "")]
        words += map(explain.holder, finding.holders)
        words += (shell_command(process.command) for process in finding.processes)
        return " ".join(dict.fromkeys(words))


@dataclass(frozen=True)
class Filter:
    """A drop-down list, with the number of bugs for each choice."""

    name: str
    label: str
    choices: Counter[str]


class Twins:
    """The bugs that have an entry of their suppressions in common, whatever it is called."""

    def __init__(self, bugs: list[Bug]) -> None:
        self._by_rule: dict[str, list[Bug]] = defaultdict(list)
        for bug in bugs:
            for rule in self._rules(bug):
                self._by_rule[rule].append(bug)

    def of(self, bug: Bug) -> list[Bug]:
        """The others that this bug's suppression hides."""
        found = {each.number: each for rule in self._rules(bug) for each in self._by_rule[rule]}
        return [found[number] for number in sorted(found) if number != bug.number]

    @staticmethod
    def _rules(bug: Bug) -> set[str]:
        entries = (entry.partition("{\n")[2] for entry in suppressions.entries(bug.finding))
        return {entry.partition("\n")[2] for entry in entries if entry}


def grouped(report: Report) -> list[list[Bug]]:
    """Bugs that share a free site, together. A group stands where its gravest bug would."""
    groups: dict[str | int, list[Finding]] = defaultdict(list)
    for rank, finding in enumerate(report.findings):
        # The label has no directory in it, so it is the same for runs from other checkouts.
        site = _free_site(finding)
        groups[site.label if site else rank].append(finding)
    numbers = count(1)
    return [
        [Bug(next(numbers), finding, report.run_of(finding)) for finding in group]
        for group in groups.values()
    ]


def _free_site(finding: Finding) -> Frame | None:
    return finding.stacks.free.site if finding.stacks.free else None


def filters(bugs: list[Bug]) -> list[Filter]:
    """The filter by kind, and the others where they offer a choice."""
    found = [
        Filter(name, label, Counter(value for bug in bugs for value in bug.facets[name]))
        for name, label in _FILTER_LABELS.items()
    ]
    return [each for each in found if each.name == "kind" or len(each.choices) > 1]
