"""`dangzero run true` against `valgrind true`."""

from tests.bench import timing
from tests.bench.figures import Target, milliseconds, ratio, table
from tests.bench.tools import DETECT, NATIVE, VALGRIND

COMMANDS = {"native": "`true`", "detect": "`dangzero run true`", "valgrind": "`valgrind true`"}


def measure(_plan):
    return timing.startups([NATIVE, DETECT, VALGRIND])


def tables(figures):
    lines = [
        [command, milliseconds(figures[tool]["wall"]), milliseconds(figures[tool]["cpu"])]
        for tool, command in COMMANDS.items()
    ]
    return {"startup": table(["Start-up", "elapsed", "CPU time"], lines)}


def targets(figures):
    gain = ratio(figures, "valgrind", "detect", "wall")
    return [Target("Start-up, faster than Valgrind's", gain, "at least", 4)]
