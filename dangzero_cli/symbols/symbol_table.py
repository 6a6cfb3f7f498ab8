"""The functions and variables that ELF symbol tables list."""

import struct
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import repeat
from typing import NamedTuple

from dangzero_cli.symbols.elf import ElfFile, Section, UnreadableError, unpack_rows
from dangzero_cli.symbols.range_map import RangeMap
from dangzero_cli.symbols.variants import function_sizes, variants

# pyelftools takes seconds over the symbols of a large program, and struct a fiftieth of that.
SYMBOL = struct.Struct("<IBxHQQ")
VERSION = struct.Struct("<H")
TYPE_MASK = 0x0F  # of st_info; the rest is the binding, 0 for a local symbol
WEAK = 2 << 4
FUNCTION_TYPES = frozenset({2, 10})  # STT_FUNC, STT_GNU_IFUNC
RESOLVER_TYPES = frozenset({10})
VARIABLE_TYPES = frozenset({1})  # STT_OBJECT
THREAD_LOCAL_TYPES = frozenset({6})  # STT_TLS
OLD_VERSION = 0x8000  # in .gnu.version: kept only for programs that were linked long ago


class Symbol(NamedTuple):
    name: str
    start: int
    is_global: bool
    is_weak: bool
    is_obsolete: bool


_Stored = tuple[int, Section, int, int, int]  # start, strings, name's offset, st_info, version


class SymbolTable:
    """A symbol names only what is inside its size, never what merely follows it."""

    def __init__(self, files: Sequence[ElfFile]) -> None:
        self._files = files

    def functions(self, address: int) -> list[Symbol]:
        """Every name of the function that holds the address."""
        return _innermost(self._functions, address) or _innermost(self._variants, address)

    def variables(self, address: int) -> list[Symbol]:
        """Every name of the variable that holds the address."""
        return _innermost(self._variables, address)

    def thread_locals(self, offset: int) -> list[Symbol]:
        """The same for an offset in the module's thread-local storage."""
        return _innermost(self._thread_locals, offset)

    @cached_property
    def _thread_locals(self) -> RangeMap[_Stored]:
        return RangeMap(found for elf in self._files for found in _read(elf, THREAD_LOCAL_TYPES))

    @cached_property
    def _functions(self) -> RangeMap[_Stored]:
        return RangeMap(found for elf in self._files for found in _read(elf, FUNCTION_TYPES))

    @cached_property
    def _variants(self) -> RangeMap[_Stored]:
        return RangeMap(found for elf in self._files for found in _read_variants(elf))

    @cached_property
    def _variables(self) -> RangeMap[_Stored]:
        return RangeMap(found for elf in self._files for found in _read(elf, VARIABLE_TYPES))


def _read(elf: ElfFile, types: frozenset[int]) -> Iterator[tuple[int, int, _Stored]]:
    for read_table in (_full_table, _dynamic_table):
        with suppress(UnreadableError):
            table, strings, versions = read_table(elf)
            for (name, info, section, start, size), version in zip(
                unpack_rows(SYMBOL, table), versions, strict=False
            ):
                if size and section and info & TYPE_MASK in types:
                    yield start, start + size, (start, strings, name, info, version)


def _read_variants(elf: ElfFile) -> Iterator[tuple[int, int, _Stored]]:
    """Each variant goes by the names of the resolvers that may choose it."""
    with suppress(UnreadableError):
        chosen = [
            (start, stored)
            for low, high, stored in _read(elf, RESOLVER_TYPES)
            for start in variants(elf, low, high - low)
        ]
        sizes = function_sizes(elf, {start for start, _ in chosen}) if chosen else {}
        for start, (_, strings, name, info, version) in chosen:
            yield start, start + sizes.get(start, 0), (start, strings, name, info, version)


def _full_table(elf: ElfFile) -> tuple[bytes, Section, Iterator[int]]:
    return elf.section(".symtab").read(), elf.section(".strtab"), repeat(0)


def _dynamic_table(elf: ElfFile) -> tuple[bytes, Section, Iterator[int]]:
    table, strings = elf.dynamic_symbols()
    versions = [version for (version,) in unpack_rows(VERSION, elf.section(".gnu.version").read())]
    return table.read(), strings, iter(versions) if versions else repeat(0)


def _innermost(table: RangeMap[_Stored], address: int) -> list[Symbol]:
    symbols = []
    for start, strings, name_at, info, version in table.holding(address):
        with suppress(UnreadableError):
            name, _, suffix = strings.string(name_at).partition("@")
            obsolete = bool(version & OLD_VERSION) or suffix[:1] not in ("", "@")
            symbols.append(Symbol(name, start, info > TYPE_MASK, bool(info & WEAK), obsolete))
    return [symbol for symbol in symbols if symbol.name and symbol.start == symbols[0].start]
