"""The one table that a user needs, and its shorter form in the README."""

from tests.bench.figures import mean_ratio, measured_tools, ratio, table, times
from tests.bench.sections import found

NOT_IN_README = ("harden",)


def tables(timed, memory):
    rows, peaks = timed["workloads"], memory["workloads"]
    lines = {}
    for tool in measured_tools(rows):
        worst = max(rows, key=lambda name, tool=tool: ratio(rows[name], tool.name))
        has_memory = tool in measured_tools(peaks)
        lines[tool.name] = [
            tool.summary,
            times(mean_ratio(rows, tool.name)),
            times(mean_ratio(peaks, tool.name, measure="program")) if has_memory else "",
            f"{times(ratio(rows[worst], tool.name))} ({worst})",
            times(mean_ratio(rows, "valgrind", tool.name)),
        ]
    headings = ["Against native", "CPU time", "Memory"]
    short = [line[: len(headings)] for name, line in lines.items() if name not in NOT_IN_README]
    return {
        "headline": table(headings, short),
        "summary": table([*headings, "Worst CPU time", "Faster than Valgrind"], [*lines.values()]),
    }


def choice(timed, counts):
    """What the default, --fast and --sample cost, and what they find."""
    rows = timed["workloads"]
    tools = [tool for tool in found.TOOLS if tool in measured_tools(rows)]
    costs = {
        "CPU time against native": lambda tool: mean_ratio(rows, tool),
        "the same, on the worst workload": lambda tool: max(
            ratio(row, tool) for row in rows.values()
        ),
        "faster than Valgrind": lambda tool: mean_ratio(rows, "valgrind", tool),
    }
    lines = [[label, *(times(cost(tool.name)) for tool in tools)] for label, cost in costs.items()]
    return table(["", *(tool.heading for tool in tools)], [*lines, *found.lines(counts, tools)])
