"""The share of bugs that the default, `--fast` and `--sample` find."""

import tempfile
from dataclasses import replace
from pathlib import Path

from tests.bench.figures import percent
from tests.bench.plan import prepared
from tests.bench.tools import DETECT, FAST, PROGRAMS, SAMPLE, Job, start
from tests.real.warm_up import CASES, write_input
from tests.support import compile_program

TOOLS = (DETECT, FAST, SAMPLE)
# Those that allocate much, from one thread.
WORKLOADS = ("cc1", "perl", "sqlite", "python-malloc", "jq", "lua")
SEEDS = 8
# A fault comes after this many calls on average, by when most paths are well trodden.
ONE_IN = 60_000
INJECTED = {
    "early": "found: a random object freed too early",
    "write": "found: a write just after a random free",
    "read": "found: a plain read just after a random free",
}
ROWS = {"real": "found: real bugs, each after a warm-up", **INJECTED}


def measure(plan):
    injector = compile_program(PROGRAMS / "injector.c", "-O2", "-shared", "-fPIC")
    workloads = [name for name in WORKLOADS if name in plan.workloads]
    with tempfile.TemporaryDirectory() as folder:
        for case in CASES:
            write_input(case, folder, warm=True)
        jobs = {"real": [Job(case["argv"], Path(folder), case["environment"]) for case in CASES]}
        for fault in INJECTED:
            jobs[fault] = [
                _injected(prepared(name), injector, f"{fault} 0 {plan.scaled(ONE_IN)} {seed} 1")
                for name in workloads
                for seed in range(1, plan.scaled(SEEDS) + 1)
            ]
        return plan.overlap(lambda row: _count_found(jobs[row]), list(jobs))


def tables(_figures):
    """Its lines are part of summary.choice."""
    return {}


def lines(figures, tools):
    for row, words in ROWS.items():
        bugs = figures[row]["detect"]
        yield [
            f"{words} ({bugs})",
            *(percent(figures[row][tool.name] / max(bugs, 1)) for tool in tools),
        ]


def targets(_figures):
    return []


def _injected(job, injector, plan):
    """Through `env`, as the CLI itself must not get the injector."""
    return replace(job, argv=["env", f"LD_PRELOAD={injector}", f"INJECT={plan}", *job.argv])


def _count_found(jobs):
    """A fault after which the default finds nothing is no bug: the object was never used again."""
    bugs = [job for job in jobs if _is_found(DETECT, job)]
    others = {tool.name: sum(_is_found(tool, job) for job in bugs) for tool in TOOLS[1:]}
    return {"detect": len(bugs), **others}


def _is_found(tool, job):
    with start(tool, job) as process:
        process.child.wait(timeout=120)
        return any(finding["kind"] == "use-after-free" for finding in process.findings())
