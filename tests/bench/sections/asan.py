"""AddressSanitizer on the workloads that are quick to rebuild from Debian's sources."""

from dataclasses import replace

from tests.bench import rebuild, timing
from tests.bench.figures import MEAN, in_order, mean_ratio, ratio, table, times, yes_or_no
from tests.bench.footprint import peak_memory
from tests.bench.plan import prepared
from tests.bench.tools import DETECT, NATIVE, BenchError, Tool, own_program

# The other tools do not look for leaks here either.
ASAN = Tool("asan", variables={"ASAN_OPTIONS": "detect_leaks=0"})
BUILDS = {"plain": "-O2 -g", "asan": "-O2 -g -fsanitize=address -fno-omit-frame-pointer"}
COLUMNS = [(tool, measure) for measure in ("cpu", "program") for tool in ("detect", "asan")]


def measure(plan):
    names = [name for name in plan.workloads if name in rebuild.RECIPES]
    if not names:
        raise BenchError(f"only these workloads can be rebuilt: {', '.join(rebuild.RECIPES)}")
    in_turn = replace(plan, workloads=tuple(names), at_once=1)
    return in_turn.each_workload(lambda name: _compare(name, plan))


def tables(figures):
    rows = in_order(figures["workloads"])
    lines = [
        [
            name,
            *(times(ratio(row, tool, measure=measure)) for tool, measure in COLUMNS),
            yes_or_no(all(its["same_output"] for its in row.values())),
        ]
        for name, row in rows.items()
    ]
    means = [times(mean_ratio(rows, tool, measure=measure)) for tool, measure in COLUMNS]
    headings = ["CPU, dangzero", "CPU, ASan", "memory, dangzero", "memory, ASan", "same output"]
    return {"asan": table(["Against a plain rebuild", *headings], [*lines, [MEAN, *means, ""]])}


def targets(_figures):
    return []


def _compare(name, plan):
    job = prepared(name)
    source = rebuild.fetch(name)
    binaries = plan.overlap(lambda kind: rebuild.build(name, source, kind, BUILDS[kind]), BUILDS)
    plain, sanitized = (replace(job, argv=[str(binaries[kind]), *job.argv[1:]]) for kind in BUILDS)
    jobs = timing.under([NATIVE, DETECT], plain) | timing.under([ASAN], sanitized)
    startup = timing.startups([NATIVE, DETECT])
    startup |= timing.startups([ASAN], own_program("nothing", flags=["-fsanitize=address"]))
    timed = timing.compare(jobs, plan.repeats, startup)
    peaks = plan.overlap(lambda tool: peak_memory(*jobs[tool]), jobs)
    return {tool: timed[tool] | peaks[tool] for tool in jobs}
