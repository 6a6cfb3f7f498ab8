"""Building binaries in a folder of the test's own, and asking for their frames."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

from dangzero_cli.model import Module
from dangzero_cli.symbols import Symbolizer

PROGRAMS = Path(__file__).parent / "programs"
LIBC = "/lib/x86_64-linux-gnu/libc.so.6"


def tool(*command, cwd=None, input=None):
    done = subprocess.run(
        list(map(str, command)), cwd=cwd, input=input, capture_output=True, errors="replace"
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def build(folder, name, *commands):
    """Copies a program into `folder`, runs the commands there, and returns the binary `app`."""
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(PROGRAMS / name, folder)
    for command in commands:
        tool(*shlex.split(command), cwd=folder)
    return folder / "app"


def module_of(binary):
    """The module as the runtime would record it."""
    build_id = re.search(r"Build ID: (\w+)", tool("readelf", "--notes", binary))
    return Module(str(binary), build_id and build_id[1])


def symbols_of(binary):
    """The address and size of each symbol, by name."""
    rows = map(str.split, tool("nm", "--print-size", "--defined-only", binary).splitlines())
    return {row[3]: (int(row[0], 16), int(row[1], 16)) for row in rows if len(row) == 4}


def inside(binary, symbol):
    start, size = symbols_of(binary)[symbol]
    return start + size // 2


def frame_at(module, address, source_map=()):
    """The frame of the function that holds the address, from a fresh symbolizer."""
    return Symbolizer(source_map).frames(module, address)[-1]


def debug_file_of(module, root="/usr/lib/debug"):
    return Path(root, ".build-id", module.build_id[:2], f"{module.build_id[2:]}.debug")
