"""The user's base directories, as the XDG specification places them.

platformdirs would add a tenth to the start-up time of every run.
"""

import os
from pathlib import Path


def state_home() -> Path:
    return _home("XDG_STATE_HOME", "~/.local/state")


def cache_home() -> Path:
    return _home("XDG_CACHE_HOME", "~/.cache")


def _home(variable: str, default: str) -> Path:
    chosen = os.environ.get(variable, "")
    return Path(chosen if os.path.isabs(chosen) else os.path.expanduser(default))
