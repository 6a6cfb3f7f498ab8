"""Measures the time to the first finding in a program with 100 MB of debug information.

Run it as `python -m tests.symbols.first_finding`. It is a benchmark, not a test.
"""

import os
import re
import statistics
import subprocess
import tempfile
from pathlib import Path

from tests.support import DANGZERO
from tests.symbols.helpers import PROGRAMS, tool

WANTED_BYTES = 100_000_000
STACK_DEPTH = 12  # each frame in a unit of its own
REPEATS = 5


def debug_bytes(binary):
    return sum(map(int, re.findall(r"^\.debug_\S+\s+(\d+)", tool("size", "-A", binary), re.M)))


def build(folder, compiler):
    """Links as many renamed copies of one heavy unit as it takes."""
    unit = folder / "stage.o"
    tool(compiler, "-g", "-O2", "-c", PROGRAMS / "stage.cpp", "-o", unit)
    tool(compiler, "-g", "-c", PROGRAMS / "stages_main.cpp", "-o", folder / "main.o")

    def link(copies):
        for number in range(copies):
            callee = f"stage{number + 1}" if number + 1 < STACK_DEPTH else "last_stage"
            renames = [f"--redefine-sym=stage=stage{number}", f"--redefine-sym=next_stage={callee}"]
            tool("objcopy", *renames, unit, folder / f"{number}.o")
        objects = [f"{number}.o" for number in reversed(range(copies))]
        tool(compiler, *objects, "main.o", "-o", "app", cwd=folder)
        return debug_bytes(folder / "app")

    small, larger = link(STACK_DEPTH), link(2 * STACK_DEPTH)
    link(STACK_DEPTH + 1 + (WANTED_BYTES - small) * STACK_DEPTH // (larger - small))
    return folder / "app"


def cpu_of_children():
    """The work has one thread, so this is the wait on an idle machine, measured on any."""
    times = os.times()
    return times.children_user + times.children_system


def seconds_to_finding(app):
    with tempfile.TemporaryDirectory() as state:
        start = cpu_of_children()
        done = subprocess.run([DANGZERO, "run", "--out", f"{state}/run", app], capture_output=True)
        assert done.stderr.count(b"stage.cpp:") >= STACK_DEPTH, done.stderr
        return cpu_of_children() - start


def main():
    for compiler in ("g++", "clang++"):
        with tempfile.TemporaryDirectory() as folder:
            app = build(Path(folder), compiler)
            megabytes = debug_bytes(app) / 1e6
            for form in ("none", "zlib"):
                tool("objcopy", f"--compress-debug-sections={form}", app)
                seconds = statistics.median(seconds_to_finding(app) for _ in range(REPEATS))
                print(f"{compiler}, {megabytes:.0f} MB, compression {form}: {seconds:.1f} s")


if __name__ == "__main__":
    main()
