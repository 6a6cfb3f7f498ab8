"""Naming what a finding touched. A name is given only if its address is the one that faulted."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

import gdb
from dangzero_cli.common import source_lines
from dangzero_gdb.program import expressions, frames, members, places, variables
from dangzero_gdb.program.expressions import Expression
from dangzero_gdb.program.members import Member
from dangzero_gdb.program.runtime import Runtime
from dangzero_gdb.program.variables import Pointer, Variable
from dangzero_gdb.story import origin, shapes
from dangzero_gdb.story.shapes import Shape
from dangzero_gdb.tables.objects import HeapObject

# How many callers may lend a typed pointer.
_CALLERS = 8


class Name(NamedTuple):
    """`expression` is what was touched, or with `is_pointer` the pointer that was used."""

    shape: Shape | None
    expression: str | None = None
    member: Member | None = None
    is_pointer: bool = False


def name_access(runtime: Runtime, target: HeapObject, address: int, *, passed: bool) -> Name:
    """In the selected frame. `passed` means that it gave the address to a function."""
    frame = gdb.selected_frame()
    line = source_lines.code(places.of_frame(frame, {}).source_line)
    written = expressions.on_line(line)
    on_line = [
        pointer
        for each in written
        if (pointer := variables.as_pointer(each.text, each.value))
        and target.reaches(pointer.address)
    ]
    own = _pointers_into(target, frame)
    shape = shape_of(runtime, target, on_line + own) or _indexed(target, on_line, written)
    member = shape.member(address - target.address) if shape and target.holds(address) else None

    exact = [each for each in on_line if each.address == address and not each.is_reference]
    if passed and exact:
        return Name(shape, exact[-1].text, member, is_pointer=True)
    if text := _as_written(written, target, address, passed):
        return Name(shape, text, member)
    if passed and on_line:
        return Name(shape, on_line[-1].text, member, is_pointer=True)
    # A local that the line does not mention may only happen to point there.
    pointers = on_line + [each for each in own if not line.strip()]
    found = (_through(each, target, address, shape) for each in pointers if each.is_public)
    return Name(
        shape, next(filter(None, found), None) or _by_type(frame, line, shape, member), member
    )


def shape_of(runtime: Runtime, target: HeapObject, known: list[Pointer]) -> Shape | None:
    """Going by where it was made, these pointers, and those of the selected frame's callers."""
    stack = origin.places_of(runtime, target.allocation and target.allocation.stack)
    made_as = origin.element_type(stack)
    pointers = [each for each in known if each.address == target.address]
    freed_as = origin.freed_type(origin.places_of(runtime, target.release and target.release.stack))
    if not made_as and freed_as and members.fills(freed_as, target.size):
        return Shape(freed_as)
    for frame in itertools.islice(frames.outwards(gdb.selected_frame()), _CALLERS):
        if shape := shapes.shape_of(target.size, made_as, pointers):
            return shape
        if not frames.in_runtime(frame):
            pointers += [p for p in _pointers_into(target, frame) if p.address == target.address]
    return shapes.shape_of(target.size, made_as, pointers)


def _indexed(
    target: HeapObject, pointers: list[Pointer], written: list[Expression]
) -> Shape | None:
    """A pointer to the start that the line indexes is a pointer to an array."""
    for pointer in pointers:
        is_indexed = any(each.text.startswith(f"{pointer.text}[") for each in written)
        if is_indexed and pointer.address == target.address and pointer.target:
            return (
                shapes.shape_of(target.size, pointer.target, []) if pointer.target.sizeof else None
            )
    return None


def _pointers_into(target: HeapObject, frame: gdb.Frame) -> list[Pointer]:
    return [
        pointer
        for variable in variables.of_frame(frame)
        for pointer in variables.pointers_in(*variable)
        if target.reaches(pointer.address)
    ]


def _as_written(
    written: list[Expression], target: HeapObject, address: int, passed: bool
) -> str | None:
    """The smallest thing on the line that has the address, and then the member of that."""
    covering = [
        (extent, each)
        for each in written
        if address in (extent := Variable(each.text, each.value).extent)
        and (target.reaches(extent.start) or not target.holds(address))
    ]
    if not covering:
        return None
    extent, expression = min(covering, key=lambda pair: (len(pair[0]), -len(pair[1].text)))
    member = members.at(expression.value.type, address - extent.start)
    path = member.public_path if member else ""
    return expression.text + (path.removesuffix("[0]") if passed else path)


def _through(pointer: Pointer, target: HeapObject, address: int, shape: Shape | None) -> str | None:
    kind = pointer.target
    if not kind or kind.strip_typedefs().code in (gdb.TYPE_CODE_VOID, gdb.TYPE_CODE_FUNC):
        return None
    is_single = shape and shape.length is None and pointer.address == target.address
    if not kind.sizeof or (is_single and members.is_opaque(kind)):
        return None
    index, offset = divmod(address - pointer.address, kind.sizeof)
    if index > 0 and members.is_open_ended(kind):
        index, offset = 0, address - pointer.address
    is_array = shape and shape.length and shapes.is_same(shape.element, kind)
    if index and (pointer.is_reference or not (is_array or members.is_opaque(kind))):
        return None
    member = members.at(kind, offset)
    return member and pointer.follow(index, member.public_path)


def _by_type(frame: gdb.Frame, line: str, shape: Shape | None, member: Member | None) -> str | None:
    """The optimiser has dropped the pointer, but the line has only one that fits."""
    if not (shape and member and member.public_path.startswith(".")):
        return None
    texts = {text for text in _lost_pointers(frame, shape, member) if _mentions(line, text)}
    return texts.pop() if len(texts) == 1 else None


def _lost_pointers(frame: gdb.Frame, shape: Shape, member: Member) -> Iterator[str]:
    for name, value in variables.of_frame(frame):
        is_lost = members.is_pointer(value.type) and value.is_optimized_out
        if is_lost and shapes.is_same(value.type.strip_typedefs().target(), shape.element):
            yield f"{name}->{member.public_path[1:]}"


def _mentions(line: str, text: str) -> bool:
    return re.search(rf"(?<![\w.>]){re.escape(text)}(?!\w)", line) is not None
