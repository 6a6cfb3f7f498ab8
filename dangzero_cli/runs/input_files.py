"""The sizes of the files that a process was given, taken while they are still there."""

import os
import stat
from contextlib import suppress

from msgspec.structs import replace

from dangzero_cli.model import InputFile, Process

# With more, no one file is the input.
_MOST_FILES = 8


def with_input_files(process: Process) -> Process:
    """Add the regular files among its arguments, and the one on its standard input."""
    start = process.start
    names = [*process.command[1:], *([start.stdin_path] if start and start.stdin_path else [])]
    files = []
    for name in dict.fromkeys(names):
        with suppress(OSError, ValueError):
            status = os.stat(os.path.join(start.cwd if start else process.cwd, name))
            if stat.S_ISREG(status.st_mode):
                files.append(InputFile(name, status.st_size))
        if len(files) > _MOST_FILES:
            return process
    return replace(process, files=tuple(files))
