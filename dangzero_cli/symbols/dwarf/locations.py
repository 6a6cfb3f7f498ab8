"""Where a variable is kept, as far as that is a register or a fixed place."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from dangzero_cli.symbols.dwarf.codes import (
    ADDRESS_SIZE,
    DWARF_5,
    Attribute,
    Form,
    LocationEntry,
    Operation,
)
from dangzero_cli.symbols.dwarf.cursor import Cursor
from dangzero_cli.symbols.dwarf.ranges import NEW_BASE_MARK
from dangzero_cli.symbols.dwarf.unit import Entry, Unit

_LONGEST_LIST = 1 << 16  # bytes; a list does not state its length
_REGISTERS = range(32)


class Place(NamedTuple):
    """`number` is a register's, or an offset from the base; with `via`, from that register."""

    base: Literal["register", "via", "frame", "cfa", "module", "thread"]
    number: int
    via: int = 0


class Piece(NamedTuple):
    """The bytes of a variable from `start` on. `size` is None for all of them."""

    place: Place
    start: int = 0
    size: int | None = None


def pieces(entry: Entry, attribute: Attribute, address: int = 0) -> list[Piece]:
    """While the code is at `address`. What has to be computed is left out."""
    expression = entry.block(attribute)
    if expression is None and attribute in entry.values:
        found = (each for low, high, each in _listed(entry, attribute) if low <= address < high)
        expression = next(found, None)
    cursor, kept, start = Cursor(expression or b""), [], 0
    while cursor.at < len(cursor.data):
        is_lost = cursor.data[cursor.at] == Operation.PIECE
        place = None if is_lost else _place(cursor, entry.unit)
        if place and cursor.at == len(cursor.data):
            return [Piece(place)]
        if not (is_lost or place) or cursor.fixed(1) != Operation.PIECE:
            break
        size = cursor.uleb()
        kept += [Piece(place, start, size)] if place else []
        start += size
    return kept


def _place(cursor: Cursor, unit: Unit) -> Place | None:
    operation = cursor.fixed(1)
    if operation - Operation.REG0 in _REGISTERS:
        return Place("register", operation - Operation.REG0)
    if operation - Operation.BREG0 in _REGISTERS:
        return Place("via", cursor.sleb(), operation - Operation.BREG0)
    if operation == Operation.FBREG:
        return Place("frame", cursor.sleb())
    if operation == Operation.CALL_FRAME_CFA:
        return Place("cfa", 0)
    if operation == Operation.ADDR:
        return Place("module", cursor.address())
    if operation in (Operation.ADDRX, Operation.GNU_ADDR_INDEX):
        return Place("module", unit.address_at(cursor.uleb()))
    if operation == Operation.CONST8U:
        return _thread_local(cursor, cursor.address())
    if operation in (Operation.CONSTX, Operation.GNU_CONST_INDEX):
        return _thread_local(cursor, unit.address_at(cursor.uleb()))
    return None


def _thread_local(cursor: Cursor, offset: int) -> Place | None:
    following = cursor.fixed(1) if cursor.at < len(cursor.data) else None
    is_local = following in (Operation.FORM_TLS_ADDRESS, Operation.GNU_PUSH_TLS)
    return Place("thread", offset) if is_local else None


def _listed(entry: Entry, attribute: Attribute) -> Iterator[tuple[int, int, bytes]]:
    unit, (form, offset) = entry.unit, entry.values[attribute]
    if unit.version < DWARF_5:
        data = unit.file.section("loc").read(offset, _LONGEST_LIST)
        return _old_list(Cursor(data), unit) if data else iter(())
    if form == Form.LOCLISTX:
        base = unit.root.number(Attribute.LOCLISTS_BASE) or 2 * unit.offset_size + 4
        offset = base + unit.indexed("loclists", base, offset, unit.offset_size)
    return _list(Cursor(unit.file.section("loclists").read(offset, _LONGEST_LIST)), unit)


def _old_list(cursor: Cursor, unit: Unit) -> Iterator[tuple[int, int, bytes]]:
    base = unit.main_root.address(Attribute.LOW_PC) or 0
    while (pair := (cursor.fixed(ADDRESS_SIZE), cursor.fixed(ADDRESS_SIZE))) != (0, 0):
        if pair[0] == NEW_BASE_MARK:
            base = pair[1]
        else:
            yield base + pair[0], base + pair[1], cursor.take(cursor.fixed(2))


def _list(cursor: Cursor, unit: Unit) -> Iterator[tuple[int, int, bytes]]:
    def address() -> int:
        is_indexed = kind < LocationEntry.OFFSET_PAIR
        return unit.address_at(cursor.uleb()) if is_indexed else cursor.address()

    base = unit.main_root.address(Attribute.LOW_PC) or 0
    while (kind := cursor.fixed(1)) != LocationEntry.END_OF_LIST:
        if kind in (LocationEntry.BASE_ADDRESS, LocationEntry.BASE_ADDRESSX):
            base = address()
            continue
        if kind == LocationEntry.OFFSET_PAIR:
            low, high = base + cursor.uleb(), base + cursor.uleb()
        elif kind in (LocationEntry.START_LENGTH, LocationEntry.STARTX_LENGTH):
            high = (low := address()) + cursor.uleb()
        elif kind in (LocationEntry.START_END, LocationEntry.STARTX_ENDX):
            low, high = address(), address()
        else:
            return
        yield low, high, cursor.take(cursor.uleb())
