"""From a type and an offset to the member that is there."""

from __future__ import annotations

from typing import NamedTuple

import gdb
from dangzero_cli.common.data_names import without_insides

POINTERS = (gdb.TYPE_CODE_PTR, gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF)
RECORDS = (gdb.TYPE_CODE_STRUCT, gdb.TYPE_CODE_UNION)


class Member(NamedTuple):
    """`path` follows an expression of the outer type: `.peers[2].name`."""

    path: str
    type: gdb.Type

    @property
    def public_path(self) -> str:
        """As far as the user could have written it."""
        return without_insides(self.path)


def at(outer: gdb.Type, offset: int, *, pointer: bool = False) -> Member | None:
    """The innermost member that is certain, or None in padding. `pointer` may settle a union."""
    bare = outer.strip_typedefs()
    if bare.code == gdb.TYPE_CODE_ARRAY and bare.target().sizeof:
        index, offset = divmod(offset, bare.target().sizeof)
        inner = at(bare.target(), offset, pointer=pointer)
        return inner and Member(f"[{index}]{inner.path}", inner.type)
    if bare.code not in RECORDS:
        return Member("", outer)
    found = [each for field in fields(bare) if (each := _in_field(bare, field, offset, pointer))]
    if pointer and len(found) > 1:
        found = [each for each in found if is_pointer(each.type)] or found
    return found[0] if len(found) == 1 else Member("", outer) if found else None


def fields(record: gdb.Type) -> list[gdb.Field]:
    """Those at a fixed place: no static members, no virtual bases."""
    return [field for field in record.fields() if getattr(field, "bitpos", None) is not None]


def named(record: gdb.Type, name: str) -> gdb.Type | None:
    """The type of a member, which may be a base class's or an anonymous member's."""
    bare = record.strip_typedefs()
    for field in fields(bare) if bare.code in RECORDS else ():
        if field.name == name:
            return field.type
        if field.type and not step(field) and (inner := named(field.type, name)):
            return inner
    return None


def step(field: gdb.Field) -> str:
    return f".{field.name}" if field.name and not field.is_base_class else ""


def is_pointer(kind: gdb.Type) -> bool:
    return kind.strip_typedefs().code in POINTERS


def is_record(kind: gdb.Type) -> bool:
    return kind.strip_typedefs().code in RECORDS


def is_opaque(kind: gdb.Type) -> bool:
    """Whether a pointer to this type says nothing about what it points to."""
    bare = kind.strip_typedefs()
    return bare.code in (gdb.TYPE_CODE_VOID, gdb.TYPE_CODE_FUNC) or bare.sizeof <= 1


def is_open_ended(kind: gdb.Type) -> bool:
    """Whether it ends in a flexible array member."""
    last = fields(kind.strip_typedefs())[-1:] if is_record(kind) else []
    return any(field.type and _is_flexible(field.type) for field in last)


def fills(kind: gdb.Type, size: int) -> bool:
    """Whether an object of this size is just one of these."""
    return not is_opaque(kind) and (
        kind.sizeof == size or (kind.sizeof < size and is_open_ended(kind))
    )


def name_of(kind: gdb.Type) -> str:
    return str(kind.unqualified())


def _is_flexible(kind: gdb.Type) -> bool:
    return kind.strip_typedefs().code == gdb.TYPE_CODE_ARRAY and kind.sizeof == 0


def _in_field(record: gdb.Type, field: gdb.Field, offset: int, pointer: bool) -> Member | None:
    kind, first_bit = field.type, field.bitpos or 0
    if not kind:
        return None
    start, end = first_bit // 8, (first_bit + (field.bitsize or kind.sizeof * 8) + 7) // 8
    if offset < start or (offset >= end and not (_is_flexible(kind) and is_open_ended(record))):
        return None
    inner = at(kind, offset - start, pointer=pointer)
    return inner and Member(step(field) + inner.path, inner.type)
