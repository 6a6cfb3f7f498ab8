"""Where debug information lies when it is not in the binary. Nothing is taken unverified."""

import os
from collections.abc import Iterator
from contextlib import suppress

from dangzero_cli import xdg
from dangzero_cli.symbols.elf import ElfFile, UnreadableError, open_elf

DIRECTORIES_VARIABLE = "DANGZERO_DEBUG_DIRS"
SYSTEM_DIRECTORY = "/usr/lib/debug"
CRC_SIZE = 4


def has_dwarf(elf: ElfFile) -> bool:
    return elf.has(".debug_info")


def by_build_id(build_id: str | None) -> ElfFile | None:
    """The installed debug file of a build, even if its binary is gone."""
    if not build_id:
        return None
    in_directory = f".build-id/{build_id[:2]}/{build_id[2:]}.debug"
    paths = [os.path.join(directory, in_directory) for directory in _directories()]
    paths.append(os.path.join(_debuginfod_cache(), build_id, "debuginfo"))
    return next((elf for elf in _existing(paths) if elf.build_id == build_id), None)


def by_link(binary: ElfFile) -> ElfFile | None:
    """The file that .gnu_debuglink names, looked for where GDB looks."""
    with suppress(UnreadableError):
        link = binary.section(".gnu_debuglink")
        name, crc = link.string(0), int.from_bytes(link.read()[-CRC_SIZE:], "little")
        home = os.path.dirname(os.path.realpath(binary.path))
        places = [home, f"{home}/.debug"]
        places += [root + below for root in _directories() for below in (home, "")]
        for elf in _existing([os.path.join(place, name) for place in places]):
            same = elf.build_id == binary.build_id if binary.build_id else elf.checksum() == crc
            if same and (has_dwarf(elf) or elf.has(".symtab")):
                return elf
    return None


def shared_part(debug: ElfFile) -> ElfFile | None:
    """The file into which dwz moved what several debug files have in common."""
    with suppress(UnreadableError):
        name, _, raw_id = debug.section(".gnu_debugaltlink").read().partition(b"\0")
        if not raw_id:
            return None
        path = os.path.join(os.path.dirname(os.path.realpath(debug.path)), os.fsdecode(name))
        moved = [path.replace(SYSTEM_DIRECTORY, root, 1) for root in _directories()]
        matches = (elf for elf in _existing(moved) if elf.build_id == raw_id.hex())
        return next(matches, None) or by_build_id(raw_id.hex())
    return None


def _directories() -> list[str]:
    return [*filter(None, os.environ.get(DIRECTORIES_VARIABLE, "").split(":")), SYSTEM_DIRECTORY]


def _debuginfod_cache() -> str:
    return os.environ.get("DEBUGINFOD_CACHE_PATH") or str(xdg.cache_home() / "debuginfod_client")


def _existing(paths: list[str]) -> Iterator[ElfFile]:
    return filter(None, map(open_elf, paths))
