"""Programs from conda-forge, for the versions that Debian lacks."""

import fcntl
import shutil
import subprocess
from pathlib import Path

from tests.support.cli import CACHE_HOME


def conda_environment(*packages):
    """The folder that has these packages, such as "gdb=16.3". They are installed once."""
    folder = Path(CACHE_HOME, "dangzero-tests", "-".join(packages).replace("=", ""))
    folder.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / ".installed").exists():
            assert shutil.which("micromamba"), "these tests need micromamba on PATH"
            channel = ("--override-channels", "--channel", "conda-forge")
            create = ("micromamba", "create", "--yes", "--quiet", "--prefix", folder)
            subprocess.run([*create, *channel, *packages], check=True)
            (folder / ".installed").touch()
    return folder
