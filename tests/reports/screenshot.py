"""Makes the README's screenshots from a run of the examples.

Usage: python -m tests.reports.screenshot
"""

import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.reports.browser import chromium
from tests.support import ROOT, Dangzero

IMAGES = ROOT / "docs/images"
VIEWPORT = {"width": 1240, "height": 860}
EXAMPLES = ("session_timeout.c", "closing_dialog.cpp", "growing_buffer.c", "error_path.c")


def report_of_examples(directory):
    """Run the examples as a project's `make check`, and return the HTML report's path."""
    programs = [Path(source).stem for source in EXAMPLES]
    for source in EXAMPLES:
        shutil.copy(ROOT / "examples" / source, directory)
    recipe = "".join(f"\t-./{program}\n" for program in programs)
    (directory / "Makefile").write_text(f"check:\n{recipe}")
    flags = ["CFLAGS=-g -w", "CXXFLAGS=-g -w"]
    subprocess.run(["make", "-s", *flags, *programs], cwd=directory, check=True)
    dangzero = Dangzero(directory)
    assert dangzero.run("--keep-going", "make", "check").status == 66
    return Path(dangzero("report", "html").stdout.strip())


def main():
    with tempfile.TemporaryDirectory() as directory, chromium() as browser:
        report = report_of_examples(Path(directory))
        for scheme, name in (("light", "report.png"), ("dark", "report-dark.png")):
            page = browser.new_page(viewport=VIEWPORT, color_scheme=scheme, device_scale_factor=1.5)
            page.goto(report.as_uri())
            page.locator(".row", has_text="on_timeout").click()
            page.screenshot(path=IMAGES / name)


if __name__ == "__main__":
    main()
