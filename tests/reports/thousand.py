"""A program with a thousand distinct bugs, and how long their HTML report takes to open.

Usage: python -m tests.reports.thousand
"""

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


def seconds(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def visit(browser, file):
    """The seconds until the page is painted with its first bug, and those for one search."""
    page = browser.new_page(viewport=DESKTOP)
    opening = seconds(lambda: (page.goto(file.as_uri()), page.evaluate(PAINTED)))
    assert page.inner_text("h1") == f"{BUGS:,} distinct bugs"
    searching = seconds(lambda: (page.fill("#search", "use_09"), page.evaluate(PAINTED)))
    page.close()
    return opening, searching


def main():
    with tempfile.TemporaryDirectory() as name, chromium() as browser:
        dangzero = Dangzero(name)
        dangzero.run("--keep-going", build_program(Path(name), bugs=BUGS, depth=DEPTH))
        writing = seconds(lambda: dangzero("report", "html"))
        file = Path(name, "dangzero-report.html")
        opening, searching = zip(*(visit(browser, file) for _ in range(REPEATS)), strict=True)
        print(f"write  {writing:.2f} s, {file.stat().st_size / 1e6:.1f} MB")
        print(f"open   {statistics.median(opening):.2f} s")
        print(f"search {statistics.median(searching):.2f} s")


if __name__ == "__main__":
    main()
