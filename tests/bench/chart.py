"""The manual's chart: each workload's CPU time against native, under each tool."""

import matplotlib
from matplotlib.figure import Figure

from tests.bench.figures import in_order, mean_ratio, measured_tools, ratio

# The background is transparent, and each colour stands out from both white and near-black.
INK = "#777b82"
SERIES = {
    "harden": ("--mode harden", "#b862b0", "x"),
    "sample": ("--sample", "#1a9c74", "+"),
    "fast": ("--fast", "#c9a400", "^"),
    "detect": ("dangzero", "#2f81f7", "o"),
    "mprotect": ("with mprotect", "#8a8fe8", "."),
    "valgrind": ("Valgrind", "#d9730d", "D"),
}
TICKS = (1, 2, 5, 10, 20, 50, 100)
STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "dangzero",  # the same results give the same file
    "font.size": 11,
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), INK),
    **{f"axes.spines.{side}": False for side in ("left", "right", "top", "bottom")},
}


def draw(workloads, path):
    rows = in_order(workloads)
    names = sorted(rows, key=lambda name: ratio(rows[name], "detect"))
    series = {tool.name: SERIES[tool.name] for tool in measured_tools(rows) if tool.name in SERIES}
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(8, 5.2), layout="constrained")
        axes = figure.subplots()
        for tool, (label, colour, marker) in series.items():
            ratios = [*(ratio(rows[name], tool) for name in names), mean_ratio(rows, tool)]
            axes.plot(ratios, [*names, "geometric mean"], marker, color=colour, label=label)
        axes.set_xscale("log")
        shown = [tick for tick in TICKS if tick <= axes.get_xlim()[1]]
        axes.set_xticks(shown, [f"{tick}x" for tick in shown])
        axes.minorticks_off()
        axes.set_xlabel("CPU time against native (log scale; lower is better)")
        axes.invert_yaxis()
        axes.get_yticklabels()[-1].set_fontweight("bold")
        axes.tick_params(length=0)
        axes.grid(color=INK, alpha=0.25)
        figure.legend(loc="outside upper center", ncols=len(series), frameon=False)
        figure.savefig(path, transparent=True, metadata=dict.fromkeys(("Date", "Creator")))
