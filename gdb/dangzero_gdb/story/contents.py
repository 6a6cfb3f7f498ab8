"""What a freed object held: a paragraph about it, and a mark on whatever GDB prints from it."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator
from typing import Any

import gdb
from dangzero_gdb.errors import RefusalError
from dangzero_gdb.program import members
from dangzero_gdb.program import runtime as runtimes
from dangzero_gdb.program.runtime import Runtime, unsigned
from dangzero_gdb.story import words
from dangzero_gdb.story.shapes import Shape
from dangzero_gdb.tables import contents
from dangzero_gdb.tables.layout import PAGE
from dangzero_gdb.tables.objects import HeapObject

_MARK = "<freed>"
_GONE = "<freed, and what it held is gone>"
_SHOWN_BYTES, _BYTES_PER_ROW = 64, 16
_LARGEST_VALUE = 1 << 16  # GDB's max-value-size
_SHOWN_ELEMENTS, _LONGEST_VALUE = 32, 600


class _State:
    is_formatting = False
    # An IDE unfolds a struct by its members.
    lists_members = False


def paragraph(runtime: Runtime, target: HeapObject, shape: Shape | None) -> Iterator[str]:
    if not (target.freed and target.size and target.release and runtime.mode == "detect"):
        return
    if (place := contents.saved_place(runtime, target)) is None:
        yield f"What it held is gone: {_why_gone(runtime)}."
        return
    yield "When it was freed, it held"
    if shape and shape.length and shape.length > _SHOWN_ELEMENTS:
        # One more than is shown, so that GDB writes its `...`.
        shape = shape._replace(length=_SHOWN_ELEMENTS + 1)
    if shape and shape.whole.sizeof <= min(len(place), _LARGEST_VALUE):
        yield f"  {_as_value(runtime, place[: shape.whole.sizeof], shape)}"
    else:
        yield from _rows(runtime.read(place.start, min(len(place), _SHOWN_BYTES)))
        if target.size > _SHOWN_BYTES:
            yield f"  and {words.plural(target.size - _SHOWN_BYTES, 'more byte')}"


def _why_gone(runtime: Runtime) -> str:
    if contents.are_kept(runtime):
        return "it was freed too long ago, or before GDB came"
    return "contents are kept only in GDB, and with --core or --keep-going"


def _as_value(runtime: Runtime, place: range, shape: Shape) -> str:
    value = gdb.Value(runtime.read(place.start, len(place)), shape.whole)
    # The C++ library's printers would follow what the destructor has left behind.
    text = value.format_string(
        raw=True,
        pretty_structs=False,
        static_members=False,
        max_elements=_SHOWN_ELEMENTS,
        max_depth=3,
    )
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}..."


def _rows(data: bytes) -> Iterator[str]:
    for at in range(0, len(data), _BYTES_PER_ROW):
        row = data[at : at + _BYTES_PER_ROW]
        text = "".join(chr(byte) if 32 <= byte < 127 else "." for byte in row)
        yield f"  {row.hex(' '):{3 * _BYTES_PER_ROW}} {text}"


def mark_freed_values(*, with_members: bool) -> None:
    """From a finding on. GDB asks the executable's printers before any library's."""
    _State.lists_members = with_members
    progspace = gdb.current_progspace()
    for objfile in progspace.objfiles()[:1] if progspace else ():
        if _printer_for not in objfile.pretty_printers:
            objfile.pretty_printers.insert(0, _printer_for)


def forget(*_event: object) -> None:
    """When the program runs, or another is loaded."""
    _freed_on.cache_clear()


class _Marked:
    def __init__(self, value: gdb.Value, is_known: bool) -> None:
        self._value, self._is_known = value, is_known

    def to_string(self) -> str:
        if not self._is_known:
            return _GONE
        _State.is_formatting = True
        try:
            return f"{self._value.format_string()} {_MARK}"
        finally:
            _State.is_formatting = False


class _MarkedMembers:
    def __init__(self, value: gdb.Value) -> None:
        self._value = value

    def to_string(self) -> str:
        return _MARK

    def children(self) -> Iterator[tuple[str, gdb.Value]]:
        for field in members.fields(self._value.type.strip_typedefs()):
            yield field.name or "", self._value[field]


def _printer_for(value: gdb.Value) -> Any:
    if _State.is_formatting:
        return None
    with contextlib.suppress(gdb.error, RefusalError):
        kind = value.type.strip_typedefs()
        # GDB prints the text that a `char *` points to.
        is_text = kind.code == gdb.TYPE_CODE_PTR and kind.target().strip_typedefs().sizeof == 1
        is_text = is_text and kind.target().strip_typedefs().code == gdb.TYPE_CODE_INT
        for address in (value.address, value if is_text else None):
            known = None if address is None else _is_known(unsigned(address))
            if known and _State.lists_members and members.is_record(kind):
                return _MarkedMembers(value)
            if known or (known is not None and address is not value):
                return _Marked(value, known)
    return None


def _is_known(address: int) -> bool | None:
    """None unless it is in a freed object."""
    found = _freed_on(gdb.selected_inferior().num, address - address % PAGE)
    if not (found and found[0].holds(address)):
        return None
    target, saved = found
    return address - target.address < saved


@functools.cache
def _freed_on(_inferior: int, page: int) -> tuple[HeapObject, int] | None:
    runtime = runtimes.find()
    target = runtime.heap.find(page) if runtime and runtime.mode == "detect" else None
    if not (runtime and target and target.release):
        return None
    return target, len(contents.saved_place(runtime, target) or ())
