"""The type of a heap object, which nothing records: it is told from the pointers to it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import gdb
from dangzero_gdb.program import members
from dangzero_gdb.program.members import Member
from dangzero_gdb.program.variables import Pointer


class Shape(NamedTuple):
    """One value of a type, or an array of them."""

    element: gdb.Type
    length: int | None = None

    def __str__(self) -> str:
        name = members.name_of(self.element)
        return f"`{name}`" if self.length is None else f"`{name}[{self.length}]`"

    @property
    def whole(self) -> gdb.Type:
        return self.element if self.length is None else self.element.array(self.length - 1)

    def member(self, offset: int, *, pointer: bool = False) -> Member | None:
        return members.at(self.whole, offset, pointer=pointer)


def shape_of(size: int, made_as: gdb.Type | None, to_start: Iterable[Pointer]) -> Shape | None:
    """None unless the evidence agrees with the size and with itself."""
    targets = [each.target for each in to_start if each.target]
    if made_as and members.fills(made_as, size):
        return Shape(made_as)
    filling = {_key(kind): kind for kind in targets if members.fills(kind, size)}
    # A struct is more telling than its only member.
    records = [kind for kind in filling.values() if members.is_record(kind)]
    if filling:
        candidates = records or list(filling.values())
        return Shape(candidates[0]) if len(candidates) == 1 else None
    # A pointer to a struct that is too small may be a pointer to a base, and proves no array.
    plain = {_key(kind): kind for kind in targets if _is_scalar(kind)}
    element = made_as or (plain.popitem()[1] if len(plain) == 1 else None)
    if element and size and size % element.sizeof == 0:
        return Shape(element, size // element.sizeof)
    return None


def is_same(one: gdb.Type, other: gdb.Type) -> bool:
    return _key(one) == _key(other)


def _key(kind: gdb.Type) -> str:
    return members.name_of(kind.strip_typedefs())


def _is_scalar(kind: gdb.Type) -> bool:
    return not members.is_opaque(kind) and not members.is_record(kind)
