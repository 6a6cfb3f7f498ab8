"""Programs from conda-forge, for the versions that Debian lacks."""

import subprocess
from pathlib import Path

from tests.support.programs import ROOT


def conda_environment(*packages):
    """The folder that has these packages, such as "gdb=16.3". They are installed once."""
    return Path(subprocess.check_output([ROOT / ".ci/install-conda", *packages], text=True).strip())
