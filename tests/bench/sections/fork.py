"""The cost of fork with 100 MB of heap."""

from tests.bench import timing
from tests.bench.figures import megabytes, milliseconds, ratio, table, times
from tests.bench.tools import DETECT, NATIVE, own_program

TOOLS = (NATIVE, DETECT)
HEAP_BYTES = 100_000_000
CASES = {"dense_ns": "{heap} in 100-byte objects", "holes_ns": "then every other one freed"}


def measure(plan):
    heap = plan.scaled(HEAP_BYTES)
    runs = timing.take_turns(timing.under(TOOLS, own_program("fork", heap)), plan.repeats)
    return {"heap": heap} | {name: timing.printed_medians(its) for name, its in runs.items()}


def tables(figures):
    lines = [
        [
            label.format(heap=megabytes(figures["heap"])),
            *(milliseconds(figures[tool.name][case] / 1e9) for tool in TOOLS),
            times(ratio(figures, "detect", measure=case)),
        ]
        for case, label in CASES.items()
    ]
    return {
        "fork": table(["From `fork` until the child runs", "native", "dangzero", "ratio"], lines)
    }


def targets(_figures):
    return []
