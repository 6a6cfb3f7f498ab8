"""What an object's allocation stack says about it: where it was made, and as what type."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Sequence

import gdb
from dangzero_gdb.program import expressions, members, places
from dangzero_gdb.program.expressions import NAME, STEP
from dangzero_gdb.program.places import Place
from dangzero_gdb.program.runtime import Runtime

_CALL = rf"\s*(?:\([^()]*\*\s*\)|\w+_cast<[^()]*>\s*\()?\s*{NAME}(?:::{NAME})*\s*\("
_ASSIGNMENT = re.compile(rf"(?P<left>(?:(?<=[(;{{])\*|^\s*\*)?{NAME}(?:{STEP})*)\s*={_CALL}")
_RETURN = re.compile(rf"\breturn\b{_CALL}")
_NEW = re.compile(rf"\bnew\s+((?:{NAME}::)*{NAME}(?:<[^()]*>)?)")
_STANDARD_ALLOCATOR = re.compile(r"allocator<.*>::allocate\b")


def places_of(runtime: Runtime, stack: int | None) -> list[Place]:
    return places.of_stack(runtime.depot.stack(stack)) if stack else []


def site(stack: Sequence[Place]) -> Place | None:
    """The user's call, outside wrappers such as `xmalloc`."""
    own = [place for place in stack if place.is_user]
    return next(iter([place for place in own if not _is_wrapper(place)] or own or stack), None)


def element_type(stack: Sequence[Place]) -> gdb.Type | None:
    """What the pointer was taken as where it was made. The caller checks the size."""
    for index, place in enumerate(stack):
        if _STANDARD_ALLOCATOR.search(place.function or ""):
            return _pointee(_result_type(place))
        if place.is_user and not _is_wrapper(place):
            callee = stack[index - 1] if index else None
            if callee and (callee.function or "").startswith("operator new"):
                return _constructed(place)
            return _pointee(_receiver(place)) if not callee or _is_wrapper(callee) else None
    return None


def _result_type(place: Place) -> gdb.Type | None:
    function = place.function_symbol
    return function.type.target() if function and function.type else None


def _is_wrapper(place: Place) -> bool:
    result = _result_type(place)
    if not result or not members.is_pointer(result):
        return False
    return result.strip_typedefs().target().strip_typedefs().code == gdb.TYPE_CODE_VOID


def _pointee(pointer: gdb.Type | None) -> gdb.Type | None:
    if not pointer or not members.is_pointer(pointer):
        return None
    target = pointer.strip_typedefs().target()
    return None if members.is_opaque(target) else target


def _constructed(place: Place) -> gdb.Type | None:
    names = set(_NEW.findall(expressions.code(place.source_line)))
    with contextlib.suppress(gdb.error):
        if len(names) == 1 and place.block:
            return gdb.lookup_type(names.pop(), place.block)
    return None


def _receiver(place: Place) -> gdb.Type | None:
    line = expressions.code(place.source_line)
    assigned = _ASSIGNMENT.findall(line)
    if not assigned and _RETURN.search(line):
        return _result_type(place)
    if len(assigned) != 1 or not place.block:
        return None
    chain = assigned[0].strip()
    return expressions.static_type(f"{chain[1:]}[0]" if chain[0] == "*" else chain, place.block)
