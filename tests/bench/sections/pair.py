"""A bare malloc/free pair against one bare revocation call."""

from tests.bench import timing
from tests.bench.figures import Target, amount, ratio, table, times
from tests.bench.tools import NATIVE, VALGRIND, dangzero, own_program, run

# Enough for the reclaimer to run several times.
PAIRS = 400_000
LABELS = {
    "call": "one bare revocation call (`{mechanism}`)",
    "native": "a pair, native",
    "detect": "a pair under dangzero",
    "valgrind": "a pair under Valgrind",
}


def measure(plan):
    mechanism = run(NATIVE, own_program("revoke", 1)).printed["mechanism"]
    tools = [NATIVE, dangzero("detect", "--revoke", mechanism), VALGRIND]
    jobs = timing.under(tools, own_program("pairs", plan.scaled(PAIRS), 0, 1))
    jobs["call"] = (NATIVE, own_program("revoke", plan.scaled(PAIRS)))
    runs = timing.take_turns(jobs, plan.repeats, enough=2 * timing.ENOUGH_SECONDS)
    return {
        name: timing.printed_medians(its) | timing.counted(its[0]) for name, its in runs.items()
    }


def tables(figures):
    lines = [
        [
            label.format(**figures["call"]),
            f"{amount(figures[name]['cpu_ns'])} ns",
            times(ratio(figures, name, "call", "cpu_ns")),
        ]
        for name, label in LABELS.items()
    ]
    return {"pair": table(["`malloc` and `free`", "CPU time", "against the call"], lines)}


def targets(figures):
    cost = ratio(figures, "detect", "call", "cpu_ns")
    return [Target("A `malloc`/`free` pair against one revocation call", cost, "at most", 1.3)]
