"""Two threads against one, ten times the live objects, and the pause at a million."""

from tests.bench import timing
from tests.bench.figures import (
    Target,
    amount,
    coverage,
    milliseconds,
    percent,
    protected_share,
    table,
    times,
)
from tests.bench.tools import DETECT, FAST, NATIVE, own_program

TOOLS = (NATIVE, DETECT)
LABELS = {"native": "native", "detect": "dangzero", "fast": "dangzero `--fast`"}
# Its pairs are so short that it needs more of them.
FAST_PAIRS = 5_000_000
# Each case's pairs for a thread, live objects for a thread, and threads.
CASES = {
    "one": (500_000, 1000, 1),
    "two": (500_000, 1000, 2),
    "few": (2_000_000, 100_000, 1),
    "many": (2_000_000, 1_000_000, 1),
}


def measure(plan):
    figures = {}
    for case, (pairs, live, threads) in CASES.items():
        job = own_program("pairs", plan.scaled(pairs), plan.scaled(live), threads)
        jobs = timing.under(TOOLS, job)
        if case in ("one", "two"):
            jobs["fast"] = (
                FAST,
                own_program("pairs", plan.scaled(FAST_PAIRS), plan.scaled(live), threads),
            )
        runs = timing.take_turns(jobs, plan.repeats)
        figures[case] = {
            name: timing.printed_medians(its) | timing.counted(its[0]) | {"cpu": its[0].cpu}
            for name, its in runs.items()
        }
        figures[case] |= {"live": plan.scaled(live), "threads": threads}
    return figures


def tables(figures):
    return {"threads": _threads_table(figures), "live": _live_table(figures)}


def targets(figures):
    if "fast" in figures["one"]:
        one, two = _rates(figures, "fast")
        yield Target("`--fast`: two allocating threads against one", two / one, "at least", 1.5)


def _rates(figures, tool):
    return [
        1e9 * figures[case]["threads"] / figures[case][tool]["wall_ns"] for case in ("one", "two")
    ]


def _threads_table(figures):
    lines = []
    for tool, label in LABELS.items():
        if tool in figures["one"]:
            one, two = _rates(figures, tool)
            lines.append([label, amount(one), amount(two), times(two / one)])
    return table(["Pairs a second", "one thread", "two threads", "two against one"], lines)


def _live_table(figures):
    few, many = figures["few"], figures["many"]
    lines = []
    for tool, label in (("native", "a pair, native"), ("detect", "a pair under dangzero")):
        small, large = few[tool]["cpu_ns"], many[tool]["cpu_ns"]
        lines.append([label, f"{amount(small)} ns", f"{amount(large)} ns", times(large / small)])
    details = {
        "protected": lambda its: coverage(protected_share(its)),
        "scans": lambda its: its["scans"],
        "their share of CPU": lambda its: percent(its["scan_seconds"] / its["cpu"]),
        "longest pause": lambda its: milliseconds(its["longest_pause"]) if its["scans"] else "",
    }
    for label, write in details.items():
        lines.append([label, write(few["detect"]), write(many["detect"]), ""])
    return table(["Live objects", f"{few['live']:,}", f"{many['live']:,}", "ratio"], lines)
