"""The addresses that an entry or a unit covers."""

import struct
from collections.abc import Iterator

from dangzero_cli.symbols.dwarf.codes import ADDRESS_SIZE, DWARF_5, Attribute, Form, RangeEntry
from dangzero_cli.symbols.dwarf.cursor import Cursor, TruncatedError, read_table, table_offsets
from dangzero_cli.symbols.dwarf.unit import Entry, Unit
from dangzero_cli.symbols.elf import Section, UnreadableError, unpack_rows

Range = tuple[int, int]

PAIR = struct.Struct("<QQ")
NEW_BASE_MARK = 2**64 - 1
FIRST_READ = 1024  # a list does not state its length; nearly all are shorter than this


def code_ranges(entry: Entry, code_start: int) -> list[Range]:
    """The entry's code, without what the linker discarded and moved below `code_start`."""
    if Attribute.RANGES in entry.values:
        ranges = _read_list(entry, code_start)
    elif (low := entry.address(Attribute.LOW_PC)) is not None:
        high = entry.address(Attribute.HIGH_PC)
        ranges = [(low, low + (entry.number(Attribute.HIGH_PC) or 0) if high is None else high)]
    else:
        ranges = []
    return [(low, high) for low, high in ranges if low >= code_start]


def unit_ranges(aranges: Section) -> Iterator[tuple[int, int, int]]:
    """Start, end and unit offset of each range in .debug_aranges."""
    for offset in table_offsets(aranges):
        cursor = read_table(aranges, offset)
        _version, unit_offset, _sizes = cursor.fixed(2), cursor.offset(), cursor.fixed(2)
        pairs = cursor.data[cursor.at + -cursor.at % PAIR.size :]
        yield from ((low, low + size, unit_offset) for low, size in unpack_rows(PAIR, pairs))


def _read_list(entry: Entry, code_start: int) -> list[Range]:
    section, offset = _locate_list(entry)
    parse = _parse_rnglist if entry.unit.version >= DWARF_5 else _parse_pairs
    size = FIRST_READ
    while True:
        try:
            return list(parse(Cursor(section.read(offset, size)), entry.unit, code_start))
        except TruncatedError:
            if offset + size >= section.size:
                raise
            size *= 16


def _locate_list(entry: Entry) -> tuple[Section, int]:
    unit = entry.unit
    form, number = entry.values[Attribute.RANGES]
    if unit.version < DWARF_5:
        root = unit.main_root
        base = root.number(Attribute.GNU_RANGES_BASE) if unit.file.skeleton else None
        return root.unit.file.section("ranges"), number + (base or 0)
    if form == Form.RNGLISTX:
        header_size = 2 * unit.offset_size + 4
        base = unit.root.number(Attribute.RNGLISTS_BASE) or header_size
        number = base + unit.indexed("rnglists", base, number, unit.offset_size)
    return unit.file.section("rnglists"), number


def _parse_pairs(cursor: Cursor, unit: Unit, code_start: int) -> Iterator[Range]:
    base, discarded = unit.main_root.address(Attribute.LOW_PC) or 0, False
    while (pair := (cursor.fixed(ADDRESS_SIZE), cursor.fixed(ADDRESS_SIZE))) != (0, 0):
        low, high = pair
        if low == NEW_BASE_MARK:
            base, discarded = high, 0 < high < code_start
        elif not discarded:
            yield base + low, base + high


def _parse_rnglist(cursor: Cursor, unit: Unit, code_start: int) -> Iterator[Range]:
    base, discarded = unit.main_root.address(Attribute.LOW_PC) or 0, False
    while (kind := cursor.fixed(1)) != RangeEntry.END_OF_LIST:
        if kind > max(RangeEntry):
            raise UnreadableError(f"range entry {kind}")
        if kind == RangeEntry.OFFSET_PAIR:
            low, high = cursor.uleb(), cursor.uleb()
            if not discarded:
                yield base + low, base + high
            continue
        indexed = kind < RangeEntry.OFFSET_PAIR
        low = unit.address_at(cursor.uleb()) if indexed else cursor.address()
        if kind in {RangeEntry.BASE_ADDRESS, RangeEntry.BASE_ADDRESSX}:
            base, discarded = low, low < code_start
        elif kind in {RangeEntry.START_LENGTH, RangeEntry.STARTX_LENGTH}:
            yield low, low + cursor.uleb()
        else:
            yield low, unit.address_at(cursor.uleb()) if indexed else cursor.address()
