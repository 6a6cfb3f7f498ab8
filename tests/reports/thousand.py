"""A program with a thousand distinct bugs, and how long their HTML report takes to open.

Usage: python -m tests.reports.thousand
"""

import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from tests.reports.browser import DESKTOP, chromium
from tests.support import Dangzero

BUGS = 1000
DEPTH = 13  # with the bug's own calls and main, this fills the default 16 frames
REPEATS = 5

BUG = """
static void use_{n:04}(char *text)
{{
    sink = text[{n} % 24];
}}

static void release_{n:04}(char *text)
{{
    free(text);
}}

static void bug_{n:04}(void)
{{
    char *text = malloc(24);
    release_{n:04}(text);
    use_{n:04}(text);
}}
"""
PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def build_program(directory, *, bugs, depth):
    """Each bug has its own functions and lines, so that none shares an excerpt with another."""
    calls = "".join(f"    bug_{n:04}();\n" for n in range(bugs))
    parts = ["#include <stdlib.h>\nstatic volatile char sink;\n"]
    parts += [BUG.format(n=n) for n in range(bugs)]
    parts += [f"static void level_0(void)\n{{\n{calls}}}\n"]
    parts += [f"static void level_{n}(void) {{ level_{n - 1}(); }}\n" for n in range(1, depth)]
    parts += [f"int main(void) {{ level_{depth - 1}(); }}\n"]
    (directory / "thousand.c").write_text("".join(parts))
    subprocess.run(["gcc", "-g", "-w", "thousand.c", "-o", "thousand"], cwd=directory, check=True)
    return directory / "thousand"


def timed(action, cpu_clock):
    """The seconds that pass, and the CPU seconds, which other load on the machine changes less."""
    start, cpu_start = time.perf_counter(), cpu_clock()
    action()
    return time.perf_counter() - start, cpu_clock() - cpu_start


def children_cpu():
    times = os.times()
    return times.children_user + times.children_system


def visit(browser, file):
    """The time until the page is painted with its first bug, and that of one search."""
    page = browser.new_page(viewport=DESKTOP)
    session = browser.new_browser_cdp_session()

    def browser_cpu():
        processes = session.send("SystemInfo.getProcessInfo")["processInfo"]
        return sum(process["cpuTime"] for process in processes)

    opening = timed(lambda: (page.goto(file.as_uri()), page.evaluate(PAINTED)), browser_cpu)
    assert page.inner_text("h1") == f"{BUGS:,} distinct bugs"
    searching = timed(lambda: (page.fill("#search", "use_09"), page.evaluate(PAINTED)), browser_cpu)
    page.close()
    return opening, searching


def main():
    with tempfile.TemporaryDirectory() as name, chromium() as browser:
        dangzero = Dangzero(name)
        dangzero.run("--keep-going", build_program(Path(name), bugs=BUGS, depth=DEPTH))
        writing = [timed(lambda: dangzero("report", "html"), children_cpu)]
        file = Path(name, "dangzero-report.html")
        opening, searching = zip(*(visit(browser, file) for _ in range(REPEATS)), strict=True)
        print(f"{file.stat().st_size / 1e6:.1f} MB, load average {os.getloadavg()[0]:.1f}")
        for step, samples in (("write", writing), ("open", opening), ("search", searching)):
            wall, cpu = map(statistics.median, zip(*samples, strict=True))
            print(f"{step:6} {wall:5.2f} s, {cpu:5.2f} s of CPU")


if __name__ == "__main__":
    main()
