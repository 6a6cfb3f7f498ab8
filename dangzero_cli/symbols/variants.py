"""Naming the CPU-specific variants of `strlen` and its kin, in a libc without symbols.

A stale string is often first touched there. The variants are not exported, but the resolver
that chooses among them is, and its code loads the address of each.
"""

import re
import struct
from bisect import bisect_right
from collections.abc import Iterator
from functools import partial

from dangzero_cli.symbols.elf import ElfFile, unpack_rows

LEA_RIP_RELATIVE = re.compile(rb"[\x48\x4c]\x8d[\x05\x0d\x15\x1d\x25\x2d\x35\x3d](....)", re.DOTALL)
# Version 1, with the encodings that every x86-64 linker writes: signed 32-bit offsets.
UNWIND_INDEX_MARK = b"\x01\x1b\x03\x3b"
UNWIND_INDEX_HEADER_SIZE = 12
UNWIND_INDEX_ROW = struct.Struct("<ii")
FDE_SIZE_AT = 12  # after the length, the CIE pointer and the start


def variants(elf: ElfFile, resolver_start: int, resolver_size: int) -> Iterator[int]:
    """The addresses that a resolver may return."""
    for load in LEA_RIP_RELATIVE.finditer(elf.at_address(resolver_start, resolver_size)):
        yield resolver_start + load.end() + int.from_bytes(load[1], "little", signed=True)


def unwind_entry(elf: ElfFile, address: int) -> int | None:
    """The address of the entry for the last function that starts at or before this one."""
    base, index = elf.unwind_index()
    if not index.startswith(UNWIND_INDEX_MARK):
        return None
    rows = range(UNWIND_INDEX_HEADER_SIZE, len(index) - 7, UNWIND_INDEX_ROW.size)
    row = partial(UNWIND_INDEX_ROW.unpack_from, index)
    after = bisect_right(rows, address - base, key=lambda at: row(at)[0])
    return base + row(rows[after - 1])[1] if after else None


def function_sizes(elf: ElfFile, starts: set[int]) -> dict[int, int]:
    """The size of each function that starts at one of these addresses, by its unwind entry."""
    base, index = elf.unwind_index()
    if not index.startswith(UNWIND_INDEX_MARK):
        return {}
    return {
        base + start: int.from_bytes(elf.at_address(base + entry + FDE_SIZE_AT, 4), "little")
        for start, entry in unpack_rows(UNWIND_INDEX_ROW, index[UNWIND_INDEX_HEADER_SIZE:])
        if base + start in starts
    }
