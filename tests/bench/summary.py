"""The one table that a user needs, and its shorter form in the README."""

from tests.bench.figures import mean_ratio, measured_tools, ratio, table, times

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
