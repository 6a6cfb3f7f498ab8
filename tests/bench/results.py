"""Saved results: one JSON file for each section, so that sections can be measured apart.

Those in `published/` are what the manual's tables are made from.
"""

import json
import os
import platform
import re
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import psutil

from tests.support import ROOT

PUBLISHED = Path(__file__).with_name("published")
CLOCKS = ("cpu", "wall", "scan_seconds")


def circumstances():
    """What a reader needs to know about a measurement that starts now."""
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[1]
    machine = [
        f"{processor}, {os.cpu_count()} cores, {psutil.virtual_memory().total / 2**30:.0f} GiB",
        f"Linux {platform.release().partition('-')[0]}",
        " ".join(platform.libc_ver()),
        _says("valgrind", "--version"),
    ]
    return {
        "date": f"{datetime.now(UTC):%Y-%m-%d}",
        "commit": _says("git", "describe", "--always", "--dirty") or "unknown",
        "machine": ", ".join(machine),
        "load": os.getloadavg()[0],
    }


def save(folder, section, figures, measured, *, merge=False):
    """With `merge`, the workloads and tools that were not measured keep their saved figures."""
    result = {"measured": [measured], "figures": figures}
    earlier = load(folder).get(section)
    if merge and earlier and "workloads" in figures:
        kept = {
            name: row
            for name, row in earlier["figures"]["workloads"].items()
            if name not in figures["failures"]
        }
        fresh = {name: _merged(kept.get(name), row) for name, row in figures["workloads"].items()}
        result["figures"] = figures | {"workloads": kept | fresh}
        if "startup" in figures:
            result["figures"]["startup"] = earlier["figures"]["startup"] | figures["startup"]
        result["measured"] = [*earlier["measured"], measured]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{section}.json").write_text(json.dumps(result) + "\n")


def _merged(earlier, row):
    """A ratio holds only within one run, so new times are scaled to the earlier native one."""
    if not earlier or earlier.keys() <= row.keys():
        return row
    factor = earlier["native"].get("cpu", 1) / row["native"].get("cpu", 1)
    return earlier | {
        tool: its | {clock: factor * its[clock] for clock in CLOCKS if clock in its}
        for tool, its in row.items()
        if tool != "native"
    }


def load(folder):
    return {path.stem: json.loads(path.read_text()) for path in folder.glob("*.json")}


def outputs_agree(figures):
    """Whether every comparison of output in these figures, at any depth, came out equal."""
    if not isinstance(figures, dict):
        return True
    return figures.get("same_output", True) and all(map(outputs_agree, figures.values()))


def _says(*command):
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    return done.stdout.strip()
