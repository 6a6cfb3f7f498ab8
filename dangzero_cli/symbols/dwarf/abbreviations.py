"""The layouts of a unit's entries, and how to step over an entry without decoding it."""

from typing import NamedTuple

from dangzero_cli.symbols.dwarf.codes import Attribute, Form
from dangzero_cli.symbols.dwarf.cursor import FORM_SIZES, Cursor
from dangzero_cli.symbols.elf import UnreadableError


class Field(NamedTuple):
    attribute: int
    form: int
    constant: int | None


class Step(NamedTuple):
    """Bytes to skip, and then one value that has to be read."""

    skip: int
    form: int
    is_sibling: bool


class Abbreviation(NamedTuple):
    tag: int
    has_children: bool
    has_code: bool
    fields: list[Field]
    steps: list[Step]
    tail: int  # bytes to skip after the last step


class Abbreviations(dict[int, Abbreviation]):
    """Abbreviations by code, parsed only as far as the code that is asked for."""

    def __init__(self, cursor: Cursor) -> None:
        super().__init__()
        self._cursor = cursor

    def __missing__(self, wanted: int) -> Abbreviation:
        while code := self._cursor.uleb():
            self[code] = _read_abbreviation(self._cursor)
            if code == wanted:
                return self[code]
        self._cursor.at -= 1  # what follows is another unit's table
        raise UnreadableError(f"no abbreviation {wanted}")


def _read_abbreviation(cursor: Cursor) -> Abbreviation:
    tag, has_children = cursor.uleb(), bool(cursor.fixed(1))
    sizes = FORM_SIZES[cursor.offset_size]
    fields, steps, skip = [], [], 0
    while True:
        attribute, form = cursor.uleb(), cursor.uleb()
        if not attribute:
            break
        fields.append(
            Field(attribute, form, cursor.sleb() if form == Form.IMPLICIT_CONST else None)
        )
        is_sibling = attribute == Attribute.SIBLING
        if form in sizes and not is_sibling:
            skip += sizes[form]
        else:
            steps.append(Step(skip, form, is_sibling))
            skip = 0
    has_code = any(field.attribute in {Attribute.LOW_PC, Attribute.RANGES} for field in fields)
    return Abbreviation(tag, has_children, has_code, fields, steps, skip)
