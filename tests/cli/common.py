"""What several of the CLI's test files use."""

import os
import shutil
import signal
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support import ROOT

PROGRAMS = Path(__file__).with_name("programs")
BUGS = PROGRAMS / "bugs.c"
FORMAT_1 = Path(__file__).with_name("fixtures") / "format-1"
LIBRARY_FLAGS = ("-shared", "-fPIC", "-D_GNU_SOURCE")


def kinds(findings):
    return [(finding["kind"], finding["access"]) for finding in findings]


def state_of(pid):
    """The letter that `ps` shows, or None once the process has ended."""
    try:
        state = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return None
    return None if state == "Z" else state


@contextmanager
def started(dangzero, *arguments, **options):
    """The CLI as a job in a process group of its own, which does not outlast the block."""
    with dangzero.start(*arguments, process_group=0, **options) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)


def copy_of_the_cli(folder):
    """Copy the CLI and its runtime, and return the command that runs the copy."""
    for name in "dangzero_cli", "native":
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("*.[od]"))
    return ["env", "--chdir", folder, sys.executable, "-B", "-m", "dangzero_cli"]
