"""Finding the program as a shell would, and the executable that will really run."""

import os
import re
import struct
from collections.abc import Sequence

from msgspec import Struct

from dangzero_cli.errors import NotExecutableError, NotFoundError
from dangzero_cli.launch.elf import MAGIC, Elf

_SHELL = "/bin/sh"
# The kernel's limits for `#!`.
_FIRST_LINE_BYTES = 256
_NESTED_SCRIPTS = 5


class Program(Struct, frozen=True, kw_only=True):
    """What to exec, and the binary behind it: for a script, its interpreter."""

    command: tuple[str, ...]
    executable: str
    binary: str
    elf: Elf | None  # None if we may execute the binary but not read it, or it is no ELF file


def find_program(command: Sequence[str]) -> Program:
    """Raises NotFoundError or NotExecutableError where a shell exits with 127 or 126."""
    executable = _search(command[0])
    head = _head(executable)
    if head is not None and not head.startswith((MAGIC, b"#!")) and b"\0" not in head:
        command, executable = (_SHELL, executable, *command[1:]), _SHELL
    binary = executable
    for _ in range(_NESTED_SCRIPTS):
        binary = _interpreter(binary) or binary
    return Program(
        command=tuple(command), executable=executable, binary=binary, elf=_read_elf(binary)
    )


def _search(name: str) -> str:
    paths = [name] if "/" in name else _in_path(name)
    paths = [path for path in paths if os.path.exists(path)]
    if not paths:
        here = "/" not in name and os.path.isfile(name)
        raise NotFoundError(f"{name}: not found", f"Did you mean ./{name}?" if here else None)
    for path in paths:
        if os.path.isfile(path) and os.access(path, os.X_OK):
            return path
    if os.path.isdir(paths[0]):
        raise NotExecutableError(f"{paths[0]}: is a directory, not an executable")
    raise NotExecutableError(f"{paths[0]}: not executable", "If it is a program, `chmod +x` it.")


def _in_path(name: str) -> list[str]:
    paths = (os.path.join(folder or ".", name) for folder in os.get_exec_path())
    return [path for path in paths if os.path.isfile(path)]


def _interpreter(path: str) -> str | None:
    head = _head(path) or b""
    words: list[str] = re.findall(r"[^ \t\0]+", os.fsdecode(head[2:].partition(b"\n")[0]))
    if not head.startswith(b"#!") or not words:
        return None
    if not os.path.exists(words[0]):
        crlf = "The script has CRLF line ends: save it with LF." if "\r" in words[0] else None
        raise NotFoundError(f"{path}: its interpreter {words[0]} was not found", crlf)
    if os.path.basename(words[0]) == "env":
        # Past options and assignments. If this finds nothing, `env` will say so itself.
        names = [word for word in words[1:] if not word.startswith("-") and "=" not in word]
        return next(iter(_in_path(names[0]) if names else ()), words[0])
    return words[0]


def _head(path: str) -> bytes | None:
    try:
        with open(path, "rb") as file:
            return file.read(_FIRST_LINE_BYTES)
    except (PermissionError, IsADirectoryError):
        return None


def _read_elf(path: str) -> Elf | None:
    if not (_head(path) or b"").startswith(MAGIC):
        return None
    try:
        return Elf(path)
    except (struct.error, OverflowError) as error:
        raise NotExecutableError(f"{path}: a damaged ELF file", "Build it again.") from error
