"""The kml backend against native in the same guest, and what emulation does to that."""

import json
import subprocess
import sys
import tempfile
from statistics import geometric_mean

from dangzero_cli.launch.vm import accelerator, settings
from tests.bench import timing
from tests.bench.figures import (
    MEAN,
    Target,
    amount,
    coverage,
    doubt_about,
    in_order,
    mean_ratio,
    milliseconds,
    protected_share,
    ratio,
    table,
    times,
    yes_or_no,
)
from tests.bench.plan import prepared
from tests.bench.sections import nginx
from tests.bench.tools import NATIVE, own_program, run
from tests.support import DANGZERO, ROOT

PAIRS = 300_000
# Of load on nginx: long enough for the emulator's translating not to count.
SECONDS = 5
HEADINGS = {"kml": "kml", "no-frames": "kml `--frames 0`"}
OPERATIONS = {
    "instruction": "an ordinary instruction",
    "tlb_miss": "a TLB miss",
    "invlpg": "`invlpg`",
}


def measure(plan):
    subprocess.run([DANGZERO, "vm", "build"], check=True, stdout=subprocess.DEVNULL)
    return {
        "accelerator": "tcg" if accelerator.why_not_kvm(settings.accelerator()) else "kvm",
        "host_costs": run(NATIVE, own_program("costs")).printed,
        **_operations(plan),
        "nginx": _in_guest("server", {"repeats": plan.repeats, "seconds": plan.scaled(SECONDS)}),
        # Each workload has a guest of its own, so each ratio comes from one.
        **plan.each_workload(lambda name: _workload(name, plan.repeats)),
    }


def tables(figures):
    return {
        "kml": _workloads_table(figures),
        "kml-costs": _costs_table(figures),
        "kml-pair": _pair_table(figures),
        "kml-nginx": nginx.served_table(
            f"nginx and wrk in the guest ({_label(figures)})",
            figures["nginx"],
            {"native": "native", "kml": "kml"},
        ),
    }


def targets(figures):
    rows = figures["workloads"]
    doubt = doubt_about(rows)
    if any(protected_share(row[tool]) < 1 for row in rows.values() for tool in HEADINGS):
        doubt = "objects went unprotected"
    where = f"against native in the same guest ({_label(figures)})"
    return [
        Target(f"{HEADINGS[tool]} {where}", mean_ratio(rows, tool), "at most", limit, doubt=doubt)
        for tool, limit in (("kml", 1.3), ("no-frames", 1.14))
    ]


def _operations(plan):
    programs = {
        "costs": own_program("costs", "ring0"),
        "steps": own_program("steps"),
        "pairs": own_program("pairs", plan.scaled(PAIRS), 0, 1),
    }
    return _in_guest("operations", {name: job.argv for name, job in programs.items()})


def _workload(name, repeats):
    job = prepared(name)
    request = {"argv": job.argv, "inputs": str(job.cwd), "variables": job.variables}
    on_host = timing.compare(timing.under([NATIVE], job), 1, timing.startups([NATIVE]))
    return _in_guest("workload", request | {"repeats": repeats}) | {"host": on_host["native"]}


def _in_guest(task, request):
    driver = [sys.executable, "-B", "-m", "tests.bench.in_guest", task, json.dumps(request)]
    shell = [DANGZERO, "vm", "shell", "--", "env", f"PYTHONPATH={ROOT}", *driver]
    # The working directory becomes a share, which is slower to read than the host's other files.
    with tempfile.TemporaryDirectory() as empty:
        return json.loads(subprocess.check_output(shell, cwd=empty, stdin=subprocess.DEVNULL))


def _label(figures):
    return "emulated" if figures["accelerator"] == "tcg" else "KVM"


def _without_tlb(row, costs):
    """An estimate: the ratio if each object's one TLB miss and one invlpg were free."""
    spent = row["kml"]["protected"] * (costs["tlb_miss"] + costs["invlpg"]) / 1e9
    return (row["kml"]["cpu"] - spent) / row["native"]["cpu"]


def _workloads_table(figures):
    rows = in_order(figures["workloads"])
    estimates = {name: _without_tlb(row, figures["costs"]) for name, row in rows.items()}
    lines = [
        [
            name,
            milliseconds(row["native"]["cpu"]),
            times(ratio(row, "native", "host")),
            *(times(ratio(row, tool)) for tool in HEADINGS),
            times(estimates[name]),
            coverage(min(protected_share(row[tool]) for tool in HEADINGS)),
            yes_or_no(all(its["same_output"] for its in row.values())),
        ]
        for name, row in rows.items()
    ]
    means = [
        mean_ratio(rows, "native", "host"),
        *(mean_ratio(rows, tool) for tool in HEADINGS),
        geometric_mean(estimates.values()),
    ]
    lines.append([MEAN, "", *map(times, means), "", ""])
    headings = [f"CPU time in the guest ({_label(figures)})", "native", "against the host's"]
    estimate = "kml less a TLB miss and `invlpg` per object"
    return table([*headings, *HEADINGS.values(), estimate, "protected", "same output"], lines)


def _costs_table(figures):
    host, guest = figures["host_costs"], figures["costs"]

    def cost(costs, name):
        if name not in costs:
            return ["needs ring 0", ""]
        return [f"{amount(costs[name])} ns", amount(costs[name] / costs["instruction"])]

    lines = [
        [
            label,
            *cost(host, name),
            *cost(guest, name),
            times(guest[name] / host[name]) if name in host else "",
        ]
        for name, label in OPERATIONS.items()
    ]
    headings = ["host", "in instructions", f"guest ({_label(figures)})", "in instructions"]
    return table(["Cost of", *headings, "guest / host"], lines)


def _pair_table(figures):
    lines = [
        [
            label,
            f"{figures['steps'][tool]['shallow']:,.0f}",
            f"{figures['steps'][tool]['deep']:,.0f}",
            f"{amount(figures['pairs'][tool]['cpu_ns'])} ns",
        ]
        for tool, label in {"native": "native", **HEADINGS}.items()
    ]
    headings = ["instructions", "on a stack of over 16 frames", f"CPU time ({_label(figures)})"]
    return table(["A `malloc`/`free` pair", *headings], lines)
