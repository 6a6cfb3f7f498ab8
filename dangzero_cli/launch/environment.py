"""The program's environment."""

import os
import re
import signal
from pathlib import Path

from dangzero_cli.model.options import Options

# Set by front/dangzero.c.
_NOTES = {"DANGZERO_IGNORED_SIGPIPE": signal.SIGPIPE, "DANGZERO_IGNORED_SIGXFSZ": signal.SIGXFSZ}


def original() -> dict[str, str]:
    """The environment that we were started with. Python adds LC_CTYPE to `os.environ`."""
    entries = os.fsdecode(Path("/proc/self/environ").read_bytes()).split("\0")
    pairs = (entry.partition("=") for entry in entries)
    return {name: value for name, equals, value in pairs if name and equals and name not in _NOTES}


def inherited_dispositions() -> dict[int, signal.Handlers]:
    """What our parent left for the signals that Python ignores."""
    return {
        number: signal.SIG_IGN if variable in os.environ else signal.SIG_DFL
        for variable, number in _NOTES.items()
    }


def runtime_variables(options: Options, library: Path, live: Path) -> dict[str, str]:
    """The variables that load the runtime, in front of whatever else the user preloads."""
    preloads = re.findall(r"[^ :]+", os.environ.get("LD_PRELOAD", ""))
    others = [path for path in preloads if os.path.basename(path) != library.name]
    variables = {
        "LD_PRELOAD": ":".join([str(library), *others]),
        "DANGZERO_JOURNAL": str(live / "journal"),
        **options.variables(),
    }
    if options.core:
        variables["DANGZERO_CORE_DIR"] = str(live / "cores")
    return variables
