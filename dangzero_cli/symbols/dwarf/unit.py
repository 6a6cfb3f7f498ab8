"""A compilation unit: its tree of entries and the meaning of their attributes."""

from bisect import bisect_right
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from functools import cached_property

from dangzero_cli.symbols.dwarf.abbreviations import Abbreviation, Abbreviations
from dangzero_cli.symbols.dwarf.codes import ADDRESS_SIZE, DWARF_5, Attribute, Form, Tag, UnitType
from dangzero_cli.symbols.dwarf.cursor import (
    LEB_MORE,
    Cursor,
    TruncatedError,
    Value,
    read_table,
    table_offsets,
)
from dangzero_cli.symbols.elf import Section, UnreadableError

OLDEST_VERSION = 2
SCOPE_TAGS = frozenset(map(int, Tag))
ALL_TAGS = range(1 << 16)
CONSTANT_FORMS = frozenset(
    {Form.DATA1, Form.DATA2, Form.DATA4, Form.DATA8, Form.UDATA, Form.SDATA, Form.IMPLICIT_CONST}
)
STRING_INDEX_FORMS = frozenset(
    {Form.STRX, Form.STRX1, Form.STRX2, Form.STRX3, Form.STRX4, Form.GNU_STR_INDEX}
)
ADDRESS_INDEX_FORMS = frozenset(
    {Form.ADDRX, Form.ADDRX1, Form.ADDRX2, Form.ADDRX3, Form.ADDRX4, Form.GNU_ADDR_INDEX}
)
LOCAL_REFERENCE_FORMS = frozenset({Form.REF1, Form.REF2, Form.REF4, Form.REF8, Form.REF_UDATA})
SHARED_REFERENCE_FORMS = frozenset({Form.GNU_REF_ALT, Form.REF_SUP4, Form.REF_SUP8})

Child = tuple[int, Abbreviation]  # an entry's offset in its unit, and its layout


class DwarfFile:
    """The DWARF sections of a binary, a debug file or one split unit."""

    def __init__(
        self,
        section: Callable[[str], Section],
        *,
        shared: "DwarfFile | None" = None,
        skeleton: "Unit | None" = None,
    ) -> None:
        """`section` takes a name such as "info". `shared` is the file that dwz factored out."""
        self.section = section
        self.skeleton = skeleton
        self._shared = shared
        self._units: dict[int, Unit] = {}

    @property
    def shared(self) -> "DwarfFile":
        if self._shared is None:
            raise UnreadableError("the file named by .gnu_debugaltlink is missing")
        return self._shared

    @cached_property
    def unit_offsets(self) -> list[int]:
        return table_offsets(self.section("info"))

    @cached_property
    def abbreviation_data(self) -> bytes:
        return self.section("abbrev").read()

    def unit(self, offset: int) -> "Unit":
        if offset not in self._units:
            self._units[offset] = Unit(self, offset)
        return self._units[offset]

    def entry(self, offset: int) -> "Entry":
        if not (index := bisect_right(self.unit_offsets, offset)):
            raise UnreadableError("a reference to no unit")
        start = self.unit_offsets[index - 1]
        return self.unit(start).entry(offset - start)


class Unit:
    """One unit of .debug_info."""

    def __init__(self, file: DwarfFile, offset: int, limit: int | None = None) -> None:
        """With a `limit`, only so many bytes are read."""
        self.file = file
        cursor = read_table(file.section("info"), offset, limit)
        self.data, self.offset_size = cursor.data, cursor.offset_size
        self.version = cursor.fixed(2)
        if not OLDEST_VERSION <= self.version <= DWARF_5:
            raise UnreadableError(f"DWARF version {self.version}")
        abbreviations_at, self._header_id = self._read_header(cursor)
        self._abbreviations = Abbreviations(
            Cursor(file.abbreviation_data, abbreviations_at, self.offset_size)
        )
        self._root_at = cursor.at
        self._children: dict[int, list[Child]] = {}
        self._all_children: dict[int, list[Child]] = {}

    def _read_header(self, cursor: Cursor) -> tuple[int, int | None]:
        if self.version < DWARF_5:
            abbreviations_at = cursor.offset()
            cursor.fixed(1)
            return abbreviations_at, None
        unit_type, _address_size = cursor.fixed(1), cursor.fixed(1)
        abbreviations_at = cursor.offset()
        if unit_type in {UnitType.SKELETON, UnitType.SPLIT_COMPILE}:
            return abbreviations_at, cursor.fixed(8)
        if unit_type in {UnitType.TYPE, UnitType.SPLIT_TYPE}:
            cursor.at += 8 + self.offset_size
        return abbreviations_at, None

    @cached_property
    def root(self) -> "Entry":
        return self.entry(self._root_at)

    @property
    def main_root(self) -> "Entry":
        """The root entry in the linked file, which holds the bases of a split unit too."""
        return (self.file.skeleton or self).root

    @property
    def split_id(self) -> int | None:
        """What a skeleton and its split unit have in common."""
        return self._header_id or self.root.number(Attribute.GNU_DWO_ID)

    def entry(self, offset: int) -> "Entry":
        cursor = Cursor(self.data, offset, self.offset_size)
        layout = self._abbreviations[cursor.uleb()]
        values = {
            attribute: Value(form, cursor.number(form) if constant is None else constant)
            for attribute, form, constant in layout.fields
        }
        return Entry(self, offset, layout.tag, values)

    def children(self, offset: int) -> list[Child]:
        """The scopes (namespaces, classes, functions, blocks) directly inside an entry."""
        if offset not in self._children:
            self._children |= self._scan(offset, SCOPE_TAGS)
        return self._children[offset]

    def all_children(self, offset: int) -> list[Child]:
        """With the types, variables and members too."""
        if offset not in self._all_children:
            self._all_children |= self._scan(offset, ALL_TAGS)
        return self._all_children[offset]

    def _scan(self, top: int, tags: Container[int]) -> dict[int, list[Child]]:  # noqa: C901
        """Lists the children of `top`, and of any entry below it that cannot be jumped over.

        This loop sets the time to the first finding, hence the calls written out.
        """
        data, layouts, found = self.data, self._abbreviations, dict[int, list[Child]]()
        cursor = Cursor(data, top, self.offset_size)
        parents: list[list[Child]] = []
        siblings: list[Child] = []
        at = top
        while True:
            if at >= len(data):
                raise TruncatedError
            start, code, sibling = at, data[at], 0
            at += 1
            if code >= LEB_MORE:
                cursor.at = start
                code, at = cursor.uleb(), cursor.at
            if code:
                layout = layouts[code]
                for skip, form, is_sibling in layout.steps:
                    cursor.at = at + skip
                    number, at = cursor.number(form), cursor.at
                    sibling = number if is_sibling else sibling
                at += layout.tail
                if layout.tag in tags:
                    siblings.append((start, layout))
                if sibling >= at and parents:
                    at = sibling
                elif layout.has_children:
                    parents.append(siblings)
                    siblings = found[start] = []
            elif parents:
                siblings = parents.pop()
            if not parents or at == len(data):
                break
        return {top: []} | found

    def string(self, value: Value) -> str:
        form, number = value
        if form == Form.STRING:
            return Cursor(self.data, number).string()
        if form == Form.LINE_STRP:
            return self.file.section("line_str").string(number)
        if form in {Form.GNU_STRP_ALT, Form.STRP_SUP}:
            return self.file.shared.section("str").string(number)
        if form in STRING_INDEX_FORMS:
            number = self.indexed("str_offsets", self._strings_base, number, self.offset_size)
        return self.file.section("str").string(number)

    @property
    def _strings_base(self) -> int:
        header_size = 2 * self.offset_size if self.version >= DWARF_5 else 0
        return self.root.number(Attribute.STR_OFFSETS_BASE) or header_size

    def indexed(self, section: str, base: int, index: int, size: int) -> int:
        """An element of an array of offsets or addresses."""
        return Cursor(self.file.section(section).read(base + index * size, size)).fixed(size)

    def address_at(self, index: int) -> int:
        root = self.main_root
        base = root.number(Attribute.ADDR_BASE) or root.number(Attribute.GNU_ADDR_BASE) or 0
        return root.unit.indexed("addr", base, index, ADDRESS_SIZE)


@dataclass(frozen=True, slots=True)
class Entry:
    """A debugging information entry. An attribute that it lacks reads as None."""

    unit: Unit
    offset: int
    tag: int
    values: dict[int, Value]

    def number(self, attribute: Attribute) -> int | None:
        value = self.values.get(attribute)
        return None if value is None else value.number

    def constant(self, attribute: Attribute) -> int | None:
        """None also where the attribute has to be computed."""
        form, number = self.values.get(attribute, (None, 0))
        return number if form in CONSTANT_FORMS else None

    def block(self, attribute: Attribute) -> bytes | None:
        """None also where the attribute is no expression."""
        form, number = self.values.get(attribute, (0, 0))
        return Cursor(self.unit.data, number).block(form)

    def inside(self, *tags: int) -> Iterator["Entry"]:
        """Its children that have one of these tags."""
        for offset, layout in self.unit.all_children(self.offset):
            if layout.tag in tags:
                yield self.unit.entry(offset)

    def string(self, attribute: Attribute) -> str | None:
        value = self.values.get(attribute)
        return None if value is None else self.unit.string(value)

    def address(self, attribute: Attribute) -> int | None:
        """None also where the attribute is a plain number, as a high_pc that is a length."""
        form, number = self.values.get(attribute, (None, 0))
        if form in ADDRESS_INDEX_FORMS:
            return self.unit.address_at(number)
        return number if form == Form.ADDR else None

    def follow(self, attribute: Attribute) -> "Entry | None":
        form, number = self.values.get(attribute, (None, 0))
        if form in LOCAL_REFERENCE_FORMS:
            return self.unit.entry(number)
        if form in SHARED_REFERENCE_FORMS:
            return self.unit.file.shared.entry(number)
        return self.unit.file.entry(number) if form == Form.REF_ADDR else None
