"""The script through which GDB starts the program, so that its shell stays unchecked."""

import os
import shlex
from pathlib import Path

_ADDED_BY_GDB = ("LINES", "COLUMNS")


def write_wrapper(path: Path, variables: dict[str, str], *last_lines: str) -> None:
    """It becomes the program, with the runtime loaded."""
    unset = [f"unset {name}" for name in _ADDED_BY_GDB if name not in os.environ]
    exports = [f"export {name}={shlex.quote(value)}" for name, value in variables.items()]
    inherited = shlex.quote(os.environ.get("LD_PRELOAD", ""))
    runtime = shlex.quote(variables["LD_PRELOAD"].partition(":")[0])
    # What `set environment` or a launch configuration preloads comes after the runtime.
    kept = f'[ "$preloads" = {inherited} ] || LD_PRELOAD={runtime}${{preloads:+:$preloads}}'
    lines = [*unset, "preloads=$LD_PRELOAD", *exports, kept, *last_lines, 'exec "$@"\n']
    path.write_bytes(os.fsencode("\n".join(lines)))
