"""Targets, tables, and how numbers are written in them."""

import math
import operator
from dataclasses import dataclass
from statistics import geometric_mean

from tabulate import tabulate

from tests.bench.tools import COMPARED
from tests.bench.workloads import WORKLOADS

MEAN = "**geometric mean**"
RELATIONS = {"at most": operator.le, "at least": operator.ge, "under": operator.lt}


def amount(value, digits=2):
    """Two digits are all that the noise of a timing allows."""
    rounded = float(f"{value:.{digits}g}")
    return f"{rounded:,.0f}" if rounded >= 10 ** (digits - 1) else f"{rounded:#.{digits}g}"


def times(value, digits=2):
    return f"{amount(value, digits)}x"


def percent(share):
    return f"{100 * share:.1f}%"


def milliseconds(seconds):
    return f"{amount(1000 * seconds)} ms"


def megabytes(size):
    return f"{amount(size / 1e6)} MB"


def yes_or_no(holds):
    return "yes" if holds else "**no**"


def protected_share(figures):
    return figures["protected"] / figures["allocations"] if figures["allocations"] else 1


def coverage(share):
    """Rounded down, so that 100% means every object."""
    return "100%" if share == 1 else f"{math.floor(10_000 * share) / 100:.2f}%"


def ratio(row, tool, base="native", measure="cpu"):
    return row[tool][measure] / row[base][measure]


def mean_ratio(rows, tool, base="native", measure="cpu"):
    return geometric_mean(ratio(row, tool, base, measure) for row in rows.values())


def measured_tools(rows):
    """The compared tools that have a figure for each of these workloads."""
    return [tool for tool in COMPARED if all(tool.name in row for row in rows.values())]


def in_order(rows):
    return {name: rows[name] for name in WORKLOADS if name in rows}


def doubt_about(rows, *, whole=True):
    """Why figures from these {name: {tool: figures}} cannot meet a target, if they cannot."""
    for name, row in rows.items():
        if not all(figures.get("same_output", True) for figures in row.values()):
            return f"the output of {name} differs"
    if whole and len(rows) < len(WORKLOADS):
        return f"{len(rows)} of {len(WORKLOADS)} workloads"
    return None


@dataclass(frozen=True)
class Target:
    measure: str
    value: float
    relation: str
    limit: float
    write: object = times
    doubt: str | None = None

    @property
    def verdict(self):
        if self.doubt:
            return f"not judged: {self.doubt}"
        return "met" if RELATIONS[self.relation](self.value, self.limit) else "**missed**"

    def row(self):
        result, limit = self.write(self.value), self.write(self.limit)
        if self.write is times:
            # One more digit where two would hide which side of the limit it is on.
            result, limit = times(self.value, 3 if result == limit else 2), f"{self.limit:g}x"
        goal = "yes" if self.write is yes_or_no else f"{self.relation} {limit}"
        return [self.measure, result, goal, self.verdict]


def requirement(measure, holds):
    return Target(measure, holds, "at least", True, yes_or_no)


def table(headings, rows, align="right"):
    columns = ["left"] + [align] * (len(headings) - 1)
    return tabulate(rows, headings, "pipe", disable_numparse=True, colalign=columns)


def targets_table(targets):
    rows = [target.row() for target in targets]
    return table(["Measure", "Result", "Target", "Verdict"], rows, align="left")
