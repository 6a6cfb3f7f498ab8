"""Headless Chromium, for the tests, the measurement and the README's screenshot."""

import os
import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

DESKTOP = {"width": 1400, "height": 900}
PHONE = {"width": 390, "height": 800}


@contextmanager
def chromium():
    executable = shutil.which("chromium")
    assert executable, "chromium is not on PATH: apt-get install chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=executable,
            args=["--disable-gpu", "--disable-quic"],
            # Chromium refuses to start its sandbox as root.
            chromium_sandbox=os.geteuid() != 0,
        )
