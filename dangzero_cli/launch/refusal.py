"""Refusing a program that the runtime cannot check, before it has done anything."""

import os
import stat
from pathlib import Path

from dangzero_cli.errors import NotExecutableError, NotFoundError, UncheckableError
from dangzero_cli.launch.elf import Elf
from dangzero_cli.launch.program import Program

_SANITIZERS = {
    "asan": "AddressSanitizer",
    "tsan": "ThreadSanitizer",
    "msan": "MemorySanitizer",
    "lsan": "LeakSanitizer",
}
_GLIBC_LOADER = ("ld-linux", "ld-2.", "ld.so")

# Why a program cannot be checked, and the cure.
Obstacle = tuple[str, str]


def refuse_uncheckable(program: Program) -> None:
    """Raises UncheckableError with the reason and the cure."""
    obstacle = _privilege(program.binary)
    if program.elf and not obstacle:
        obstacle = _linking(program.binary, program.elf) or _allocator(program.binary, program.elf)
    if obstacle:
        reason, cure = obstacle
        subject = (
            "it" if program.binary == program.executable else f"its interpreter {program.binary}"
        )
        raise UncheckableError(f"cannot check {program.executable}: {subject} {reason}", cure)


def _privilege(path: str) -> Obstacle | None:
    """The loader ignores LD_PRELOAD in a program that gains privilege."""
    status = os.stat(path)
    if os.statvfs(path).f_flag & os.ST_NOSUID:
        return None
    if status.st_mode & stat.S_ISUID and status.st_uid != os.getuid():
        return "is setuid", "Run it as its owner, or run a copy without the setuid bit."
    if status.st_mode & stat.S_ISGID and status.st_gid != os.getgid():
        return "is setgid", "Run it in its group, or run a copy without the setgid bit."
    if os.getuid() != 0 and _has_capabilities(path):
        return "has file capabilities", "Run it as root, or run a copy, which has none."
    return None


def _has_capabilities(path: str) -> bool:
    try:
        return bool(os.getxattr(path, "security.capability"))
    except OSError:
        return False


def _linking(path: str, elf: Elf) -> Obstacle | None:
    if not elf.is_native:
        what = "built for another architecture" if elf.is_64_bit else "32-bit, another architecture"
        return f"is {what}", "Build it for x86-64."
    if elf.loader is None:
        if os.path.basename(path).startswith(_GLIBC_LOADER):
            return None
        if not elf.is_loadable:
            raise NotExecutableError(f"{path}: an object file, not a program", "Link it first.")
        return "is statically linked", "Link it without -static, so that it loads glibc's malloc."
    if os.path.basename(elf.loader).startswith("ld-musl"):
        return "uses musl, not glibc", "Build it against glibc."
    if not os.path.exists(elf.loader):
        raise NotFoundError(f"{path}: its loader {elf.loader} was not found")
    return None


def _allocator(path: str, elf: Elf) -> Obstacle | None:
    own_malloc = elf.defines("malloc")
    # A sanitizer that is linked in statically need not export its name.
    contents = Path(path).read_bytes() if own_malloc else b""
    for short, name in _SANITIZERS.items():
        needed = elf.mentions(f"lib{short}.so") or elf.mentions(f"libclang_rt.{short}")
        if needed or f"__{short}_init".encode() in contents:
            return f"is built with {name}, which has its own malloc", "Build it without -fsanitize."
    if own_malloc:
        cure = "Build it with the system's malloc, or link its allocator as a shared library."
        return "has its own malloc", cure
    return None
