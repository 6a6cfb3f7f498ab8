"""DWARF's encodings of numbers, strings and attribute values."""

import os
from typing import NamedTuple

from dangzero_cli.symbols.dwarf.codes import ADDRESS_SIZE, Form
from dangzero_cli.symbols.elf import Section, UnreadableError

LEB_MORE = 0x80
LEB_SIGN = 0x40
LEB_SHIFTS = range(7, 140, 7)  # enough for a 128-bit constant
DWARF64_MARK = 0xFFFFFFFF
LONGEST_LENGTH_FIELD = 12

_FORMS_BY_SIZE = {
    0: [Form.FLAG_PRESENT, Form.IMPLICIT_CONST],
    1: [Form.DATA1, Form.FLAG, Form.REF1, Form.STRX1, Form.ADDRX1],
    2: [Form.DATA2, Form.REF2, Form.STRX2, Form.ADDRX2],
    3: [Form.STRX3, Form.ADDRX3],
    4: [Form.DATA4, Form.REF4, Form.REF_SUP4, Form.STRX4, Form.ADDRX4],
    8: [Form.ADDR, Form.DATA8, Form.REF8, Form.REF_SIG8, Form.REF_SUP8],
    16: [Form.DATA16],
}
_OFFSET_FORMS = [
    *(Form.STRP, Form.LINE_STRP, Form.STRP_SUP, Form.GNU_STRP_ALT),
    *(Form.SEC_OFFSET, Form.REF_ADDR, Form.GNU_REF_ALT),
]
# The forms of fixed size, in 32-bit and in 64-bit DWARF.
FORM_SIZES: dict[int, dict[int, int]] = {
    offset_size: {form: size for size, forms in _FORMS_BY_SIZE.items() for form in forms}
    | dict.fromkeys(_OFFSET_FORMS, offset_size)
    for offset_size in (4, 8)
}
LEB_FORMS = frozenset(
    {Form.UDATA, Form.SDATA, Form.REF_UDATA, Form.STRX, Form.ADDRX, Form.LOCLISTX, Form.RNGLISTX}
    | {Form.GNU_ADDR_INDEX, Form.GNU_STR_INDEX}
)
_BLOCK_LENGTHS: dict[int, int] = {
    Form.BLOCK1: Form.DATA1,
    Form.BLOCK2: Form.DATA2,
    Form.BLOCK4: Form.DATA4,
    Form.BLOCK: Form.UDATA,
    Form.EXPRLOC: Form.UDATA,
}


class TruncatedError(UnreadableError):
    """The data ends within a value."""


class Value(NamedTuple):
    """An attribute as it is stored. For a string in place, `number` is where it starts."""

    form: int
    number: int


class Cursor:
    """A position in some bytes. Reading past their end raises."""

    __slots__ = ("at", "data", "offset_size")

    def __init__(self, data: bytes, at: int = 0, offset_size: int = 4) -> None:
        self.data = data
        self.at = at
        self.offset_size = offset_size

    def fixed(self, size: int, *, signed: bool = False) -> int:
        start = self.at
        self.at += size
        if self.at > len(self.data):
            raise TruncatedError
        return int.from_bytes(self.data[start : self.at], "little", signed=signed)

    def address(self) -> int:
        return self.fixed(ADDRESS_SIZE)

    def offset(self) -> int:
        return self.fixed(self.offset_size)

    def length(self) -> int:
        """The length that opens a unit or a table, which also tells the size of its offsets."""
        length = self.fixed(4)
        self.offset_size = 8 if length == DWARF64_MARK else 4
        return self.fixed(8) if length == DWARF64_MARK else length

    def uleb(self) -> int:
        try:
            number = self.data[self.at]
            self.at += 1
            if number < LEB_MORE:
                return number
            number -= LEB_MORE
            for shift in LEB_SHIFTS:
                byte = self.data[self.at]
                self.at += 1
                if byte < LEB_MORE:
                    return number | byte << shift
                number |= (byte - LEB_MORE) << shift
        except IndexError:
            raise TruncatedError from None
        raise UnreadableError("overlong number")

    def sleb(self) -> int:
        start = self.at
        number = self.uleb()
        negative = self.data[self.at - 1] & LEB_SIGN
        return number - (1 << 7 * (self.at - start)) if negative else number

    def string(self) -> str:
        start = self.at
        self._skip_string()
        return os.fsdecode(self.data[start : self.at - 1])

    def take(self, size: int) -> bytes:
        self.at += size
        if self.at > len(self.data):
            raise TruncatedError
        return self.data[self.at - size : self.at]

    def block(self, form: int) -> bytes | None:
        """None if the form is no block's."""
        return self.take(self.number(_BLOCK_LENGTHS[form])) if form in _BLOCK_LENGTHS else None

    def _skip_string(self) -> None:
        self.at = self.data.find(0, self.at) + 1
        if not self.at:
            raise TruncatedError

    def number(self, form: int) -> int:
        """Reads a value of any form. Strings and blocks yield their position."""
        size = FORM_SIZES[self.offset_size].get(form)
        if size is not None:
            return self.fixed(size)
        if form in LEB_FORMS:
            return self.uleb()
        start = self.at
        if form == Form.STRING:
            self._skip_string()
        elif form == Form.INDIRECT and (form := self.uleb()) != Form.INDIRECT:
            return self.number(form)
        elif form in _BLOCK_LENGTHS:
            length = self.number(_BLOCK_LENGTHS[form])
            self.at += length
        else:
            raise UnreadableError(f"form {form}")
        return start


def end_of_table(section: Section, offset: int) -> int:
    """Where the unit or table at `offset` ends, by the length that opens it."""
    cursor = Cursor(section.read(offset, LONGEST_LENGTH_FIELD))
    length = cursor.length()
    return offset + cursor.at + length


def table_offsets(section: Section) -> list[int]:
    """Where each unit or table of a section starts."""
    offsets = []
    offset = 0
    while offset + LONGEST_LENGTH_FIELD <= section.size:
        offsets.append(offset)
        offset = end_of_table(section, offset)
    return offsets


def read_table(section: Section, offset: int, limit: int | None = None) -> Cursor:
    """The unit or table at `offset`, positioned after its length."""
    size = end_of_table(section, offset) - offset
    cursor = Cursor(section.read(offset, min(size, limit or size)))
    cursor.length()
    return cursor
