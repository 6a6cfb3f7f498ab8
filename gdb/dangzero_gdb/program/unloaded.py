"""Places in a library that was closed. GDB has dropped its symbols, so we ask another GDB."""

from __future__ import annotations

import contextlib
import os
import re
import subprocess

from dangzero_gdb.tables.stacks import Site

_NOTES_LIE_WITHIN = 64 << 10
_FUNCTION = re.compile(r"^(.+?)(?: \+ \d+)? in section ", re.MULTILINE)
_LINE = re.compile(r"^Line (\d+) of ", re.MULTILINE)
_FILE = re.compile(r"\x1a\x1a(.+):\d+:\d+:\w+:0x")


def look_up(site: Site) -> tuple[str | None, str | None, int]:
    """The function, the file and the line, unless the library has been rebuilt."""
    if not site.module or not _is_same_build(site.module, site.build_id):
        return None, None, 0
    questions = ["-ex", f"info symbol {site.offset:#x}", "-ex", f"info line *{site.offset:#x}"]
    command = ["/proc/self/exe", "-nx", "-batch", "-fullname", *questions, f"--se={site.module}"]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    answer = os.fsdecode(done.stdout)
    function, file, line = (pattern.search(answer) for pattern in (_FUNCTION, _FILE, _LINE))
    return function and function[1], file and file[1], int(line[1]) if line else 0


def _is_same_build(path: str, build_id: str) -> bool:
    with contextlib.suppress(OSError), open(path, "rb") as file:
        return bool(build_id) and bytes.fromhex(build_id) in file.read(_NOTES_LIE_WITHIN)
    return False
