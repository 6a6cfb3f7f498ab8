"""Refusing a program that the runtime cannot check, before it has done anything."""

import os
import stat
from pathlib import Path

from dangzero_cli.errors import NotExecutableError, NotFoundError, UncheckableError
from dangzero_cli.launch.elf import Elf
from dangzero_cli.launch.program import Program
from dangzero_cli.schema import FOREIGN_LOADERS, OBSTACLES, SANITIZERS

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
        message = f"cannot check {program.executable}: {subject} {reason}"
        raise UncheckableError(message, f"{cure.capitalize()}.")


def _privilege(path: str) -> Obstacle | None:
    """The loader ignores LD_PRELOAD in a program that gains privilege."""
    status = os.stat(path)
    if os.statvfs(path).f_flag & os.ST_NOSUID:
        return None
    if status.st_mode & stat.S_ISUID and status.st_uid != os.getuid():
        return OBSTACLES["SETUID"]
    if status.st_mode & stat.S_ISGID and status.st_gid != os.getgid():
        return OBSTACLES["SETGID"]
    if os.getuid() != 0 and _has_capabilities(path):
        return OBSTACLES["CAPABILITIES"]
    return None


def _has_capabilities(path: str) -> bool:
    try:
        return bool(os.getxattr(path, "security.capability"))
    except OSError:
        return False


def _linking(path: str, elf: Elf) -> Obstacle | None:
    if not elf.is_native:
        return OBSTACLES["FOREIGN"]
    if elf.loader is None:
        if os.path.basename(path).startswith(_GLIBC_LOADER):
            return None
        if not elf.is_loadable:
            raise NotExecutableError(f"{path}: an object file, not a program", "Link it first.")
        return OBSTACLES["STATIC"]
    for part, obstacle in FOREIGN_LOADERS.items():
        if part in elf.loader:
            return OBSTACLES[obstacle]
    if not os.path.exists(elf.loader):
        raise NotFoundError(f"{path}: its loader {elf.loader} was not found")
    return None


def _allocator(path: str, elf: Elf) -> Obstacle | None:
    own_malloc = elf.defines("malloc")
    # A sanitizer that is linked in statically need not export its name.
    contents = Path(path).read_bytes() if own_malloc else b""
    for short, name in SANITIZERS.items():
        needed = elf.mentions(f"lib{short}.so") or elf.mentions(f"libclang_rt.{short}")
        if needed or f"__{short}_init".encode() in contents:
            what, cure = OBSTACLES["SANITIZED"]
            return what % name, cure
    return OBSTACLES["OWN_MALLOC"] if own_malloc else None
