"""The address that the user means by an expression."""

from __future__ import annotations

import gdb
from dangzero_gdb.errors import RefusalError
from dangzero_gdb.program import members, variables
from dangzero_gdb.program.runtime import Runtime, no_calls, unsigned
from dangzero_gdb.program.variables import Pointer, Variable
from dangzero_gdb.tables.layout import WORD


def pointer_for(runtime: Runtime, what: str, value: gdb.Value) -> Pointer:
    """Its value if that is an address, or else where it is: `p`, `p->name` and `*p` all do."""
    with no_calls():
        extent = Variable(what, value).extent
        home = runtime.heap.find(extent.start) if extent else None
        # Nothing in a freed object can be read.
        held = None if home and home.freed else _held_address(what, value, bool(extent))
    is_mere_number = held and not held.target and not runtime.heap.manages(held.address)
    if held and not (home and is_mere_number):
        return held
    if not extent:
        raise RefusalError(f"{what} is not a pointer, and is not in memory")
    return Pointer(what, extent.start, value.type)


def _held_address(what: str, value: gdb.Value, in_memory: bool) -> Pointer | None:
    kind = value.type.strip_typedefs()
    if members.is_record(kind):
        # A smart pointer, an iterator or a vector stands for what its first pointer points to.
        first = next(variables.pointers_in(what, value), None)
        return (
            first
            if first and str(kind.unqualified()).startswith(("std::", "__gnu_cxx::"))
            else None
        )
    is_number = kind.code == gdb.TYPE_CODE_INT and (kind.sizeof == WORD or not in_memory)
    if not (is_number or members.is_pointer(kind)):
        return None
    if value.is_optimized_out:
        raise RefusalError(f"{what} is optimised out here; try another frame")
    return Pointer(what, unsigned(value), None) if is_number else variables.as_pointer(what, value)
