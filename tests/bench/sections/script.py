"""A shell script of 30 pipelines."""

from tests.bench import timing
from tests.bench.figures import Target, doubt_about, milliseconds, ratio, table, times
from tests.bench.tools import DETECT, NATIVE, PROGRAMS, Job

TOOLS = (NATIVE, DETECT)
# The script is about as short as the start-up that is taken out of it.
REPEAT_FACTOR = 3
CLOCKS = {"wall": "elapsed", "cpu": "CPU time"}


def measure(plan):
    jobs = timing.under(TOOLS, Job(["/bin/bash", str(PROGRAMS / "pipelines.sh")]))
    return timing.compare(jobs, REPEAT_FACTOR * plan.repeats, timing.startups(TOOLS))


def tables(figures):
    lines = [
        [
            label,
            *(milliseconds(figures[tool.name][clock]) for tool in TOOLS),
            times(ratio(figures, "detect", measure=clock)),
        ]
        for clock, label in CLOCKS.items()
    ]
    return {"script": table(["30 pipelines", "native", "dangzero", "ratio"], lines)}


def targets(figures):
    worse = max(ratio(figures, "detect", measure=clock) for clock in CLOCKS)
    doubt = doubt_about({"the script": figures}, whole=False)
    return [Target("30 pipelines against native, worse clock", worse, "at most", 3, doubt=doubt)]
