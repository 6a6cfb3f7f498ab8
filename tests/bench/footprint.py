"""Peak memory: Pss plus page tables, since RSS counts an aliased page once for each alias.

Reading Pss walks every page table and holds up the program, so no run here is timed.
"""

import re
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tests.bench.tools import start

SAMPLE_SECONDS = 0.005
# The sampler rests this many times as long as a reading took.
REST_FACTOR = 2


def peak_memory(tool, job):
    """The peaks, in bytes, of the program's processes together and of the CLI's."""
    peaks = {"program": 0, "cli": 0}
    with start(tool, job) as process:
        while not process.has_ended():
            began = time.perf_counter()
            for owner, size in memory_now(process).items():
                peaks[owner] = max(peaks[owner], size)
            time.sleep(max(SAMPLE_SECONDS, REST_FACTOR * (time.perf_counter() - began)))
        process.finish()
    return peaks


def memory_now(process):
    sizes = {"program": 0, "cli": 0}
    root = psutil.Process(process.child.pid)
    for member in (root, *root.children(recursive=True)):
        # It may end, or exec, at any point.
        with suppress(psutil.Error, FileNotFoundError, ProcessLookupError):
            size = _field(member, "smaps_rollup", "Pss") + _field(member, "status", "VmPTE")
            if not process.tool.is_cli or "DANGZERO_JOURNAL" in member.environ():
                sizes["program"] += size
            elif member.environ():
                sizes["cli"] += size
    return sizes


def _field(member, file, name):
    text = Path(f"/proc/{member.pid}/{file}").read_text(errors="replace")
    found = re.search(rf"^{name}:\s*(\d+) kB", text, re.MULTILINE)
    return 1024 * int(found[1]) if found else 0
