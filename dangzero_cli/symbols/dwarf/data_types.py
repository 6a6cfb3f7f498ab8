"""The program's types: their names and sizes, and the member that is at an offset."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from dangzero_cli.symbols.dwarf import functions
from dangzero_cli.symbols.dwarf.codes import ADDRESS_SIZE, Attribute, DataTag, Operation, Tag
from dangzero_cli.symbols.dwarf.cursor import Cursor
from dangzero_cli.symbols.dwarf.unit import Entry, Unit

_KEYWORDS: dict[int, str] = {
    Tag.STRUCTURE: "struct ",
    Tag.UNION: "union ",
    Tag.ENUMERATION: "enum ",
}
_RECORDS = frozenset({Tag.CLASS, Tag.STRUCTURE, Tag.UNION})
_POINTERS = frozenset({DataTag.POINTER, DataTag.REFERENCE, DataTag.RVALUE_REFERENCE})
_QUALIFIERS = frozenset({DataTag.CONST, DataTag.VOLATILE, DataTag.RESTRICT, DataTag.ATOMIC})


class Member(NamedTuple):
    """`path` follows an expression of the outer type: `.peers[2].name`."""

    path: str
    type: "DataType"


class _Field(NamedTuple):
    step: str  # empty for a base class or an anonymous member
    bits: range
    type: "DataType"


@dataclass(frozen=True)
class DataType:
    """`entry` is None for void. An array of arrays is one entry, of which `indexed` are used up."""

    entry: Entry | None
    indexed: int = 0

    @classmethod
    def of(cls, typed: Entry) -> "DataType":
        """The type of a variable or a member, or of a function's result."""
        found = (each.follow(Attribute.TYPE) for each in functions.descriptions(typed))
        return cls(next(filter(None, found), None))

    @property
    def name(self) -> str | None:
        """As GDB writes it, without `const`. None for one that has no simple name."""
        plain = self._without(_QUALIFIERS)
        if plain.entry is None:
            return "void"
        if plain.entry.tag == DataTag.POINTER:
            target = plain.target.name
            return target and target + ("*" if target.endswith("*") else " *")
        if (name := plain.entry.string(Attribute.NAME)) is None:
            return None
        if functions.is_cpp(plain.entry):
            return functions.qualifier(plain.entry) + name
        return _KEYWORDS.get(plain.entry.tag, "") + name

    @property
    def size(self) -> int:
        """0 if it is not known."""
        bare = self.bare
        if bare.is_array:
            return math.prod(bare._lengths[bare.indexed :]) * bare._innermost_element.size
        if bare.is_pointer:
            return ADDRESS_SIZE
        return (bare.entry and bare.entry.number(Attribute.BYTE_SIZE)) or 0

    @property
    def bare(self) -> "DataType":
        return self._without(_QUALIFIERS | {DataTag.TYPEDEF})

    @property
    def is_array(self) -> bool:
        return self.bare._tag == DataTag.ARRAY

    @property
    def is_pointer(self) -> bool:
        return self.bare._tag in _POINTERS

    @property
    def is_record(self) -> bool:
        return self.bare._tag in _RECORDS

    @property
    def is_void_pointer(self) -> bool:
        return self.is_pointer and self.target.bare.entry is None

    @property
    def target(self) -> "DataType":
        """What a pointer points to, or an array's element."""
        bare = self.bare
        if bare.is_array and bare.indexed + 1 < len(bare._lengths):
            return replace(bare, indexed=bare.indexed + 1)
        return bare._innermost_element

    def fills(self, size: int) -> bool:
        """Whether an object of this size is just one of these. A `char` says nothing."""
        last = list(self._fields())[-1:]
        is_open_ended = any(each.type.is_array and not each.type.size for each in last)
        return self.size > 1 and (self.size == size or (self.size < size and is_open_ended))

    def member_at(self, offset: int, *, pointer: bool = False) -> Member | None:
        """The innermost member that is certain, or None in padding. `pointer` settles a union."""
        if self.is_array and self.target.size:
            index, offset = divmod(offset, self.target.size)
            inner = self.target.member_at(offset, pointer=pointer)
            return inner and Member(f"[{index}]{inner.path}", inner.type)
        if not (self.is_record and self.size):
            return Member("", self)
        found = [
            Member(field.step + inner.path, inner.type)
            for field in self._fields()
            if field.bits.start // 8 <= offset
            and (offset * 8 < field.bits.stop or (field.type.is_array and not field.bits))
            and (inner := field.type.member_at(offset - field.bits.start // 8, pointer=pointer))
        ]
        if pointer and len(found) > 1:
            found = [each for each in found if each.type.is_pointer] or found
        return found[0] if len(found) == 1 else Member("", self) if found else None

    def member(self, name: str) -> "DataType | None":
        """The type of a member, which may be a base class's or an anonymous member's."""
        for field in self._fields():
            if field.step == f".{name}":
                return field.type
            if not field.step and (inner := field.type.member(name)):
                return inner
        return None

    @property
    def _tag(self) -> int | None:
        return self.entry.tag if self.entry else None

    @property
    def _innermost_element(self) -> "DataType":
        return DataType.of(self.entry) if self.entry else self

    @property
    def _lengths(self) -> list[int]:
        ranges = self.entry.inside(DataTag.SUBRANGE) if self.entry else ()
        return [_length(each) for each in ranges] or [0]

    def _without(self, tags: frozenset[int]) -> "DataType":
        found = self
        for _ in range(functions.LONGEST_CHAIN):
            if found._tag not in tags:
                return found
            found = found._innermost_element
        return DataType(None)

    def _fields(self) -> Iterator[_Field]:
        """Those at a fixed place: no static members, no virtual bases."""
        record = self.bare.entry if self.is_record else None
        for each in record.inside(DataTag.MEMBER, DataTag.INHERITANCE) if record else ():
            if (first := _first_bit(each)) is not None:
                kind, name = DataType.of(each), each.string(Attribute.NAME)
                bits = each.number(Attribute.BIT_SIZE) or kind.size * 8
                yield _Field(f".{name}" if name else "", range(first, first + bits), kind)


def classes_named(unit: Unit, written: str) -> Iterator[DataType]:
    """The unit's classes that `new WRITTEN` may mean, going by the last part of the name."""
    wanted = written.partition("<")[0].rpartition("::")[2]
    pending = [unit.root.offset]
    while pending:
        for offset, layout in unit.children(pending.pop()):
            if layout.tag in _RECORDS or layout.tag == Tag.NAMESPACE:
                entry = unit.entry(offset)
                name = (entry.string(Attribute.NAME) or "").partition("<")[0]
                if name == wanted and layout.tag != Tag.NAMESPACE:
                    yield DataType(entry)
                # Looking into all of the library's classes would take most of the time.
                elif layout.has_children and (name not in ("std", "__gnu_cxx") or name in written):
                    pending.append(offset)


def _length(subrange: Entry) -> int:
    last = subrange.constant(Attribute.UPPER_BOUND)
    return subrange.constant(Attribute.COUNT) or (0 if last is None else last + 1)


def _first_bit(member: Entry) -> int | None:
    if Attribute.DECLARATION in member.values:
        return None
    if expression := member.block(Attribute.DATA_MEMBER_LOCATION):
        is_fixed = expression[0] == Operation.PLUS_UCONST
        return Cursor(expression, 1).uleb() * 8 if is_fixed else None
    offset = member.number(Attribute.DATA_MEMBER_LOCATION) or 0
    return member.number(Attribute.DATA_BIT_OFFSET) or offset * 8
