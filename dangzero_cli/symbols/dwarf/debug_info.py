"""The DWARF of one binary: which unit holds an address, and what that unit says of it."""

import os
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from operator import itemgetter
from typing import NamedTuple

from dangzero_cli.symbols.dwarf import functions
from dangzero_cli.symbols.dwarf.codes import ADDRESS_SIZE, Attribute, Operation
from dangzero_cli.symbols.dwarf.data_types import DataType
from dangzero_cli.symbols.dwarf.functions import Functions
from dangzero_cli.symbols.dwarf.lines import LineTable, Position
from dangzero_cli.symbols.dwarf.locations import Place
from dangzero_cli.symbols.dwarf.ranges import code_ranges, unit_ranges
from dangzero_cli.symbols.dwarf.split import split_unit
from dangzero_cli.symbols.dwarf.unit import DwarfFile, Entry, Unit
from dangzero_cli.symbols.dwarf.variables import Scope, static_variable
from dangzero_cli.symbols.elf import ElfFile, UnreadableError
from dangzero_cli.symbols.range_map import RangeMap

ROOT_SIZE = 16384  # holds a unit's first entry, even with its paths and flags written in place

# Takes the recorded path of a .dwo file, and gives the files that may hold its unit.
SplitFinder = Callable[[str], Iterable[ElfFile]]


class Call(NamedTuple):
    """A function, inlined or not, and the position that it has reached."""

    position: Position
    name: str | None = None
    linkage_name: str | None = None
    qualifier: str = ""  # only where there is no linkage name


class DebugInfo:
    def __init__(self, elf: ElfFile, shared: ElfFile | None, find_split: SplitFinder) -> None:
        self._file = _dwarf_of(elf, _dwarf_of(shared, None) if shared else None)
        self._code_start = elf.code_start
        self._find_split = find_split
        self._units: dict[int, tuple[LineTable, Functions]] = {}

    def calls(self, address: int) -> list[Call]:
        """Innermost first; empty if no unit covers the address."""
        if not (unit := self._unit_with(address)):
            return []
        lines, scopes = unit
        chain = scopes.around(address)
        positions = [lines.find(address), *map(lines.call_site, chain[:-1])]
        return list(map(_call, positions, chain)) or [Call(positions[0])]

    def scopes(self, address: int) -> list[Scope]:
        """One for each of `calls`, or none."""
        unit = self._unit_with(address)
        chain = unit[1].around(address) if unit else []
        return [Scope(function, chain[-1], address) for function in chain]

    def static_type(self, place: Place) -> DataType | None:
        """Of the global that starts there."""
        tried = set()
        for offset in self._units_that_mention(place):
            if offset in tried:
                continue
            tried.add(offset)
            unit = self._file.unit(offset)
            if variable := static_variable(self._other_half(unit) or unit, place):
                return DataType.of(variable)
        return None

    def _units_that_mention(self, place: Place) -> Iterator[int]:
        """No index lists variables, but their addresses stand out among the bytes."""
        address, offsets = place.number.to_bytes(ADDRESS_SIZE, "little"), self._file.unit_offsets
        for at in self._file.section("addr").positions(address):
            if after := bisect_right(self._address_bases, at, key=itemgetter(0)):
                yield self._address_bases[after - 1][1]
        operation = Operation.ADDR if place.base == "module" else Operation.CONST8U
        found = self._file.section("info").positions(bytes([operation]) + address)
        yield from (offsets[bisect_right(offsets, at) - 1] for at in found)

    @cached_property
    def _address_bases(self) -> list[tuple[int, int]]:
        roots = {at: Unit(self._file, at, ROOT_SIZE).root for at in self._file.unit_offsets}
        return sorted(
            (base, offset)
            for offset, root in roots.items()
            for base in map(root.number, (Attribute.ADDR_BASE, Attribute.GNU_ADDR_BASE))
            if base is not None
        )

    def _unit_with(self, address: int) -> tuple[LineTable, Functions] | None:
        offset = self._listed_units.get(address)
        if offset is None:
            offset = self._unlisted_units.get(address)
        if offset is None:
            return None
        if offset not in self._units:
            self._units[offset] = self._read_unit(self._file.unit(offset))
        return self._units[offset]

    @cached_property
    def _aranges(self) -> list[tuple[int, int, int]]:
        with suppress(UnreadableError):
            return list(unit_ranges(self._file.section("aranges")))
        return []

    @cached_property
    def _listed_units(self) -> RangeMap[int]:
        return RangeMap(found for found in self._aranges if found[0] >= self._code_start)

    @cached_property
    def _unlisted_units(self) -> RangeMap[int]:
        """clang writes no .debug_aranges, so its units have to be asked one by one."""
        listed = {offset for _, _, offset in self._aranges}
        unlisted = (offset for offset in self._file.unit_offsets if offset not in listed)
        return RangeMap(found for offset in unlisted for found in self._own_ranges(offset))

    def _own_ranges(self, offset: int) -> Iterator[tuple[int, int, int]]:
        with suppress(UnreadableError):
            root = Unit(self._file, offset, ROOT_SIZE).root
            yield from ((low, high, offset) for low, high in code_ranges(root, self._code_start))

    def _read_unit(self, unit: Unit) -> tuple[LineTable, Functions]:
        if (table_at := unit.root.number(Attribute.STMT_LIST)) is None:
            raise UnreadableError("a unit without a line table")
        lines = LineTable(unit, table_at, self._code_start)
        return lines, Functions(self._other_half(unit) or unit, self._code_start)

    def _other_half(self, unit: Unit) -> Unit | None:
        root = unit.root
        name = root.string(Attribute.DWO_NAME) or root.string(Attribute.GNU_DWO_NAME)
        if name is None:
            return None
        for elf in self._find_split(os.path.join(root.string(Attribute.COMP_DIR) or "", name)):
            with suppress(UnreadableError):
                if found := split_unit(unit, elf):
                    return found
        return None


def _dwarf_of(elf: ElfFile, shared: DwarfFile | None) -> DwarfFile:
    return DwarfFile(lambda name: elf.section(f".debug_{name}"), shared=shared)


def _call(position: Position, function: Entry) -> Call:
    try:
        linkage_name = functions.linkage_name(function)
        qualifier = "" if linkage_name else functions.qualifier(function)
        return Call(position, functions.plain_name(function), linkage_name, qualifier)
    except UnreadableError:
        return Call(position)  # names may be in a shared file that is not installed
