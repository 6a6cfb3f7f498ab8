"""Other systems' programs, and copies of the sources to install from."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support import ROOT
from tests.support.conda import conda_environment

TOOLS = Path(sys.executable).parent
NOT_SOURCE = shutil.ignore_patterns(
    ".git", ".venv", ".*_cache", "build", "dist", "__pycache__", "*.egg-info"
)


def call(*command, env=None, status=0, **options):
    """What the command printed, on both streams. `env` adds variables."""
    done = subprocess.run(
        list(map(str, command)),
        env=os.environ | {name: str(value) for name, value in (env or {}).items()},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        **options,
    )
    assert done.returncode == status, done.stdout[-8000:]
    return done.stdout


def old_gdb():
    """The folder of a GDB whose Python is 3.9, as on RHEL 9, and of that Python."""
    return conda_environment("gdb=16.3", "python=3.9") / "bin"


def copy_of_the_sources(folder):
    return Path(shutil.copytree(ROOT, folder, ignore=NOT_SOURCE))
