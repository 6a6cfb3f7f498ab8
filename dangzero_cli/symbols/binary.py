"""One build of an executable or a library, with whatever describes that very build."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import Enum, auto
from functools import cached_property
from typing import TypeVar

from dangzero_cli.model import Module
from dangzero_cli.symbols import debug_files, vdso
from dangzero_cli.symbols.dwarf.debug_info import Call, DebugInfo
from dangzero_cli.symbols.elf import ElfFile, UnreadableError, open_elf
from dangzero_cli.symbols.sources import SourceMap
from dangzero_cli.symbols.symbol_table import SymbolTable
from dangzero_cli.symbols.variants import unwind_entry

Answer = TypeVar("Answer")


class Lack(Enum):
    """Why a binary's frames have no lines."""

    FILE = auto()
    PERMISSION = auto()
    SAME_BUILD = auto()
    DEBUG_INFO = auto()
    SOUND_DEBUG_INFO = auto()
    SOUND_READER = auto()  # our own bug


class Binary:
    def __init__(self, module: Module, source_map: SourceMap) -> None:
        self._path = module.path
        self._source_map = source_map
        found = vdso.open_ours() if module.path == vdso.NAME else open_elf(module.path)
        own = found if found and found.build_id == module.build_id else None
        debug = own
        if not (own and debug_files.has_dwarf(own)):
            debug = debug_files.by_build_id(module.build_id) or (own and debug_files.by_link(own))
        self._debug = debug if debug and debug_files.has_dwarf(debug) else None
        self._shared = self._debug and debug_files.shared_part(self._debug)
        self._own = own
        self._files = list(dict.fromkeys(filter(None, (own, debug))))
        owners = {os.path.realpath(module.path), module.path, *(elf.path for elf in self._files)}
        self._packages = list(filter(None, (open_elf(f"{owner}.dwp") for owner in sorted(owners))))
        self._versions = self._current_versions()
        self.symbols = SymbolTable([*self._files, *_embedded_symbols(own)])
        self.lack: Lack | None = None
        if not self._debug:
            self.lack = Lack.DEBUG_INFO if own else Lack.SAME_BUILD if found else Lack.FILE

    def calls(self, address: int) -> list[Call]:
        """What the debug information says of the address, innermost first."""
        return self.ask(lambda debug_info: debug_info.calls(address)) or []

    def ask(self, question: Callable[[DebugInfo], Answer]) -> Answer | None:
        """None without debug information, or if it cannot be read."""
        try:
            return question(self._debug_info) if self._debug_info else None
        except (RecursionError, UnreadableError):
            self.lack = self.lack or Lack.SOUND_DEBUG_INFO
        except Exception:  # It must not cost the user a finding.
            self.lack = Lack.SOUND_READER
        return None

    def saved_registers(self, address: int) -> dict[int, int] | None:
        """As `ElfFile.saved_registers`; None if that is not known."""
        with suppress(UnreadableError):
            if self._own and (entry := unwind_entry(self._own, address)):
                return self._own.saved_registers(entry, address)
        return None

    def thread_local_offset(self, from_thread_pointer: int) -> int | None:
        """In the storage of an executable."""
        with suppress(UnreadableError):
            return self._own.thread_block_size + from_thread_pointer if self._own else None
        return None

    def code_up_to(self, end: int, size: int) -> bytes:
        """The machine code that ends just before this address."""
        with suppress(UnreadableError):
            return self._own.at_address(end - size, size) if self._own else b""
        return b""

    def was_overwritten(self) -> bool:
        """Whether an open file was written in place, as `cp` does, so that reads mean nothing."""
        return self._current_versions() != self._versions

    def close(self) -> None:
        for elf in self._open_files():
            elf.close()

    def _open_files(self) -> Iterator[ElfFile]:
        return filter(None, (*self._files, self._shared, *self._packages))

    def _current_versions(self) -> list[tuple[int, int]]:
        statuses = map(ElfFile.status, self._open_files())
        return [(status.st_size, status.st_mtime_ns) for status in statuses]

    @cached_property
    def _debug_info(self) -> DebugInfo | None:
        if self._debug is None:
            return None
        return DebugInfo(self._debug, self._shared, self._split_files)

    def _split_files(self, recorded: str) -> Iterator[ElfFile]:
        yield from self._packages
        home = os.path.dirname(os.path.realpath(self._path))
        paths = [self._source_map.apply(recorded), recorded, os.path.join(home, recorded)]
        paths.append(os.path.join(home, os.path.basename(recorded)))
        yield from filter(None, map(open_elf, dict.fromkeys(paths)))


def _embedded_symbols(elf: ElfFile | None) -> Iterator[ElfFile]:
    with suppress(UnreadableError):
        if elf and (embedded := elf.embedded_symbols()):
            yield embedded
