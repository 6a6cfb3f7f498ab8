"""Peak memory of the workloads: Pss plus page tables."""

from statistics import geometric_mean

from tests.bench.figures import (
    MEAN,
    Target,
    doubt_about,
    in_order,
    mean_ratio,
    measured_tools,
    megabytes,
    ratio,
    table,
    times,
)
from tests.bench.footprint import peak_memory
from tests.bench.plan import prepared
from tests.bench.tools import COMPARED, FAST

ALLOWED_FACTOR = 1.5
ALLOWED_BYTES = 16e6


def measure(plan):
    def peaks(name):
        job = prepared(name)
        return {tool.name: peak_memory(tool, job) for tool in plan.among(*COMPARED)}

    return plan.each_workload(peaks)


def tables(figures):
    rows = in_order(figures["workloads"])
    columns = {tool.name: tool.heading for tool in measured_tools(rows)}
    lines = [
        [
            name,
            megabytes(row["native"]["program"]),
            *(times(ratio(row, tool, measure="program")) for tool in columns),
            megabytes(row["detect"]["cli"]),
        ]
        for name, row in rows.items()
    ]
    means = [times(mean_ratio(rows, tool, measure="program")) for tool in columns]
    cli = geometric_mean(row["detect"]["cli"] for row in rows.values())
    lines.append([MEAN, "", *means, megabytes(cli)])
    return {"memory": table(["Peak memory", "native", *columns.values(), "the CLI, apart"], lines)}


def targets(figures):
    rows = figures["workloads"]
    of_allowance = geometric_mean(
        row["detect"]["program"] / (ALLOWED_FACTOR * row["native"]["program"] + ALLOWED_BYTES)
        for row in rows.values()
    )
    of_valgrind = mean_ratio(rows, "detect", "valgrind", "program")
    harden = mean_ratio(rows, "harden", measure="program")
    doubt = doubt_about(rows)
    fast = [mean_ratio(rows, "fast", "detect", "program")] if FAST in measured_tools(rows) else []
    return [
        *(
            Target("`--fast` against the default, memory", each, "at most", 1.15, doubt=doubt)
            for each in fast
        ),
        Target("Memory against Valgrind's", of_valgrind, "under", 1, doubt=doubt),
        Target("Memory against 1.5x native + 16 MB", of_allowance, "at most", 1, doubt=doubt),
        Target("`harden` against native, memory", harden, "at most", 1.6, doubt=doubt),
    ]
