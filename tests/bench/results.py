"""Saved results: one JSON file for each section, so that sections can be measured apart."""

import json
import os
import platform
import re
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import psutil

from tests.support import ROOT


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
    """With `merge`, the workloads that were not measured this time keep their saved figures."""
    result = {"measured": [measured], "figures": figures}
    earlier = load(folder).get(section)
    if merge and earlier and "workloads" in figures:
        kept = {
            name: row
            for name, row in earlier["figures"]["workloads"].items()
            if name not in figures["failures"]
        }
        result["figures"] = figures | {"workloads": kept | figures["workloads"]}
        result["measured"] = [*earlier["measured"], measured]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{section}.json").write_text(json.dumps(result, indent=1) + "\n")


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
