"""CPU time of the 13 workloads, native, in each mode and under Valgrind."""

from dataclasses import replace

from tests.bench import timing
from tests.bench.figures import (
    MEAN,
    Target,
    coverage,
    doubt_about,
    in_order,
    mean_ratio,
    measured_tools,
    milliseconds,
    percent,
    protected_share,
    ratio,
    table,
    times,
    yes_or_no,
)
from tests.bench.plan import prepared
from tests.bench.tools import BOUNDS, COMPARED, FAST, MPROTECT, bare_calls


def measure(plan):
    tools = plan.among(*COMPARED, bare_calls())
    startup = timing.startups(tools)

    def compare(name):
        return timing.compare(timing.under(tools, prepared(name)), plan.repeats, startup)

    return {"startup": startup, **replace(plan, at_once=1).each_workload(compare)}


def tables(figures):
    rows = in_order(figures["workloads"])
    return {
        "cpu": _cpu_table(rows, figures["startup"]),
        "floor": _floor_table(rows),
        "coverage": _coverage_table(rows),
    }


def targets(figures):
    rows = figures["workloads"]
    doubt = doubt_about(rows)
    shares = {name: _scan_share(row["detect"]) for name, row in rows.items()}
    most = max(shares, key=shares.get)
    least_coverage = min(protected_share(row["detect"]) for row in rows.values())
    return [
        Target(*arguments, doubt=doubt)
        for arguments in (
            (
                "Faster than Valgrind, geometric mean",
                mean_ratio(rows, "valgrind", "detect"),
                "at least",
                6.5,
            ),
            *_fast_targets(rows),
            ("Coverage, worst workload", least_coverage, "at least", 1, coverage),
            (f"Reclaimer's share, worst workload ({most})", shares[most], "under", 0.05, percent),
            ("`--sample` against native, CPU", mean_ratio(rows, "sample"), "at most", 1.15),
            ("`harden` against native, CPU", mean_ratio(rows, "harden"), "at most", 1.1),
            *_mprotect_targets(rows),
            *_bounds_targets(rows),
        )
    ]


def _fast_targets(rows):
    if FAST not in measured_tools(rows):
        return
    gains = {name: ratio(row, "valgrind", "fast") for name, row in rows.items()}
    worst = min(gains, key=gains.get)
    yield (
        "`--fast`: faster than Valgrind, geometric mean",
        mean_ratio(rows, "valgrind", "fast"),
        "at least",
        15,
    )
    yield f"`--fast`: faster than Valgrind, worst workload ({worst})", gains[worst], "at least", 6


def _mprotect_targets(rows):
    if MPROTECT not in measured_tools(rows):
        return
    shares = {name: protected_share(row["mprotect"]) for name, row in rows.items()}
    worst = min(shares, key=shares.get)
    yield (
        f"`mprotect`: coverage, worst workload ({worst})",
        shares[worst],
        "at least",
        0.9,
        coverage,
    )
    yield "`mprotect` against `guard`, CPU", mean_ratio(rows, "mprotect", "detect"), "at most", 1.6


def _bounds_targets(rows):
    for tool in (each for each in BOUNDS if each in measured_tools(rows)):
        gain = mean_ratio(rows, "valgrind", tool.name)
        share = min(_guarded_share(row[tool.name]) for row in rows.values())
        yield f"{tool.heading}: faster than Valgrind, geometric mean", gain, "at least", 4
        yield f"{tool.heading}: objects guarded, worst workload", share, "at least", 1, coverage


def _guarded_share(figures):
    return 1 - figures["unguarded"] / max(figures["allocations"], 1)


def _scan_share(figures):
    return figures["scan_seconds"] / figures["cpu"]


def _cpu_table(rows, startup):
    columns = {tool.name: tool.heading for tool in measured_tools(rows)}
    lines = [
        [
            name,
            milliseconds(row["native"]["cpu"]),
            *(times(ratio(row, tool)) for tool in columns),
            times(ratio(row, "valgrind", "detect")),
            yes_or_no(all(figures["same_output"] for figures in row.values())),
        ]
        for name, row in rows.items()
    ]
    means = [times(mean_ratio(rows, tool)) for tool in columns]
    lines.append([MEAN, "", *means, times(mean_ratio(rows, "valgrind", "detect")), ""])
    spent = [milliseconds(startup[tool]["cpu"]) for tool in ("native", *columns)]
    lines.append(["start-up, taken out above", *spent, "", ""])
    headings = ["CPU time", "native", *columns.values(), "Valgrind / detect", "same output"]
    return table(headings, lines)


def _floor_table(rows):
    columns = {
        "the calls alone / native": ("floor", "native"),
        "detect / the calls alone": ("detect", "floor"),
        "Valgrind / the calls alone": ("valgrind", "floor"),
    }
    lines = [
        [name, *(times(ratio(row, *pair)) for pair in columns.values())]
        for name, row in rows.items()
    ]
    lines.append([MEAN, *(times(mean_ratio(rows, *pair)) for pair in columns.values())])
    return table(["CPU time", *columns], lines)


def _coverage_table(rows):
    partial = [tool for tool in measured_tools(rows) if tool.name in ("mprotect", "sample")]
    lines = [
        [
            name,
            f"{row['detect']['allocations']:,}",
            coverage(protected_share(row["detect"])),
            *(coverage(protected_share(row[tool.name])) for tool in partial),
            row["detect"]["scans"],
            percent(_scan_share(row["detect"])),
            milliseconds(row["detect"]["longest_pause"]),
        ]
        for name, row in rows.items()
    ]
    headings = ["Workload", "allocations", "protected", *(tool.heading for tool in partial)]
    return table([*headings, "scans", "their share of CPU", "longest pause"], lines)
