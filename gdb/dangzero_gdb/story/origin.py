"""What an object's stacks say about it: where it was made, and as what type."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence

import gdb
from dangzero_cli.common import data_names, source_lines
from dangzero_gdb.errors import UnreadableError
from dangzero_gdb.program import expressions, members, places
from dangzero_gdb.program.places import Place
from dangzero_gdb.program.runtime import Runtime, read, setting


def places_of(runtime: Runtime, stack: int | None) -> list[Place]:
    return places.of_stack(runtime.depot.stack(stack)) if stack else []


def site(stack: Sequence[Place]) -> Place | None:
    """The user's call, outside wrappers such as `xmalloc`."""
    own = [place for place in stack if place.is_user]
    return next(iter([place for place in own if not _is_wrapper(place)] or own or stack), None)


def element_type(stack: Sequence[Place]) -> gdb.Type | None:
    """What the pointer was taken as where it was made. The caller checks the size."""
    for index, place in enumerate(stack):
        if data_names.is_standard_allocator(place.function):
            return _pointee(_result_type(place))
        if place.is_user and not _is_wrapper(place):
            callee = stack[index - 1] if index else None
            is_new = not callee or (callee.function or "").startswith("operator new")
            if is_new and source_lines.constructed(place.source_line):
                return _constructed(place)
            return _pointee(_receiver(place)) if not callee or _is_wrapper(callee) else None
    return None


def freed_type(stack: Sequence[Place]) -> gdb.Type | None:
    """By a virtual destructor, or by the pointer that the freeing line is given."""
    callers = _beyond_delete(stack)
    if callers and callers[0].block and deleted_class(stack):
        return _pointee(expressions.static_type("this", callers[0].block))
    for place in callers[: data_names.FREEING_CALLERS]:
        chain = source_lines.released(place.source_line)
        kind = expressions.static_type(chain, place.block) if chain and place.block else None
        if not (chain and chain.isidentifier() and kind and _is_void_pointer(kind)):
            return _pointee(kind)
    return None


def deleted_class(stack: Sequence[Place]) -> str | None:
    """Its name, which needs no debug information."""
    place = next(iter(_beyond_delete(stack)), None)
    if not (place and place.returns_to and "::~" in (place.function or "")):
        return None
    with setting("print demangle", "off"), contextlib.suppress(UnreadableError):
        symbol = (places.symbol_at(place.returns_to - 1) or ("", 0))[0]
        code = read(place.returns_to, data_names.EPILOGUE_BYTES)
        return data_names.deleted_class(symbol, place.function, code)
    return None


def _beyond_delete(stack: Sequence[Place]) -> list[Place]:
    return [each for each in stack if not (each.function or "").startswith("operator delete")]


def _result_type(place: Place) -> gdb.Type | None:
    function = place.function_symbol
    return function.type.target() if function and function.type else None


def _is_wrapper(place: Place) -> bool:
    result = _result_type(place)
    return result is not None and _is_void_pointer(result)


def _is_void_pointer(kind: gdb.Type) -> bool:
    if not members.is_pointer(kind):
        return False
    return kind.strip_typedefs().target().strip_typedefs().code == gdb.TYPE_CODE_VOID


def _pointee(pointer: gdb.Type | None) -> gdb.Type | None:
    if not pointer or not members.is_pointer(pointer):
        return None
    target = pointer.strip_typedefs().target()
    return None if members.is_opaque(target) else target


def _constructed(place: Place) -> gdb.Type | None:
    name = source_lines.constructed(place.source_line)
    with contextlib.suppress(gdb.error):
        if name and place.block:
            return gdb.lookup_type(name, place.block)
    return None


def _receiver(place: Place) -> gdb.Type | None:
    if source_lines.returns_call(place.source_line):
        return _result_type(place)
    chain = source_lines.receiver(place.source_line)
    return expressions.static_type(chain, place.block) if chain and place.block else None
