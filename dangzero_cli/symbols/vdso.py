"""The kernel's own library, where `clock_gettime` and `getrandom` run. It has no file."""

import os
import re
from contextlib import suppress
from pathlib import Path

from dangzero_cli.symbols.elf import ElfFile, UnreadableError

NAME = "linux-vdso.so.1"


def open_ours() -> ElfFile | None:
    """This process's copy. It is the program's too if the build ids agree."""
    with suppress(OSError, UnreadableError), open("/proc/self/mem", "rb") as memory:
        if found := re.search(
            rb"(?m)^(\w+)-(\w+) .*\[vdso\]$", Path("/proc/self/maps").read_bytes()
        ):
            start, end = (int(address, 16) for address in found.groups())
            copy = os.fdopen(os.memfd_create(NAME), "w+b")
            copy.write(os.pread(memory.fileno(), end - start, start))
            return ElfFile(NAME, copy)
    return None
