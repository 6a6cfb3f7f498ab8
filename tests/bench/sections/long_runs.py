"""100 million allocations with 10,000 live, and 50 million of which 1 in 1,000 survives."""

from pathlib import Path

from dangzero_cli.errors import EXIT_FINDINGS
from tests.bench import timing
from tests.bench.figures import (
    Target,
    amount,
    coverage,
    megabytes,
    milliseconds,
    percent,
    protected_share,
    requirement,
    table,
    yes_or_no,
)
from tests.bench.tools import DETECT, own_program, start

LIVE = 10_000
# Each case's allocations, and one in how many is never freed.
CASES = {"steady": (100_000_000, 0), "survivors": (50_000_000, 1000)}
DEFAULT_MAX_MAP_COUNT = 65530
ROWS = {
    "allocations": lambda its: f"{its['allocations']:,}",
    "protected": lambda its: coverage(protected_share(its)),
    "CPU time": lambda its: f"{amount(its['cpu'])} s",
    "memory after a tenth": lambda its: megabytes(its["early"]),
    "memory at the end": lambda its: megabytes(its["late"]),
    "mappings at the end": lambda its: f"{its['mappings']:,}",
    "scans": lambda its: f"{its['scans']:,}",
    "their share of CPU": lambda its: percent(_scan_share(its)),
    "longest pause": lambda its: milliseconds(its["longest_pause"]),
    "the first object is reported with both stacks": lambda its: yes_or_no(its["reported"]),
}


def measure(plan):
    def soak(case):
        allocations, survive_one_in = CASES[case]
        job = own_program("soak", plan.scaled(allocations), LIVE, survive_one_in)
        with start(DETECT, job) as process:
            finished = process.finish(EXIT_FINDINGS)
            reported = is_the_kept_pointer(process.findings())
        return {
            "cpu": finished.cpu,
            "reported": reported,
            **finished.printed,
            **timing.counted(finished),
        }

    limit = int(Path("/proc/sys/vm/max_map_count").read_text())
    return {"max_map_count": limit, **plan.overlap(soak, CASES)}


def is_the_kept_pointer(findings):
    if [finding["kind"] for finding in findings] != ["use-after-free"]:
        return False
    stacks = findings[0]["stacks"]
    return all(
        function in [frame["function"] for frame in stacks[role]]
        for role, function in (("alloc", "allocate_kept"), ("free", "free_kept"))
    )


def tables(figures):
    lines = [[label, *(write(figures[case]) for case in CASES)] for label, write in ROWS.items()]
    return {"long": table(["Long runs", f"{LIVE:,} live", "and 1 in 1,000 survives"], lines)}


def targets(figures):
    steady, survivors = figures["steady"], figures["survivors"]
    growth = steady["late"] / steady["early"]
    share = max(_scan_share(steady), _scan_share(survivors))
    raised = (
        "`vm.max_map_count` is raised" if figures["max_map_count"] > DEFAULT_MAX_MAP_COUNT else None
    )
    return [
        Target("Long run: memory at the end against that after a tenth", growth, "at most", 1.1),
        Target("Long run: coverage", protected_share(steady), "at least", 1, coverage),
        requirement("Long run: the first object is reported with both stacks", steady["reported"]),
        Target(
            "Long run with survivors: coverage",
            protected_share(survivors),
            "at least",
            1,
            coverage,
            raised,
        ),
        Target("Reclaimer's share, worse long run", share, "under", 0.05, percent),
    ]


def _scan_share(figures):
    return figures["scan_seconds"] / figures["cpu"]
