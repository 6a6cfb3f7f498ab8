"""The program's variables, and the pointers in them."""

from __future__ import annotations

import contextlib
import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

import gdb
from dangzero_cli.common.data_names import without_insides
from dangzero_gdb.program import members, places
from dangzero_gdb.program.runtime import ask, unsigned

# How many members of one variable are looked at one by one. Holders in memory need no such walk.
_MAX_PARTS = 64
_THREAD_LOCAL = re.compile(r"^\[ *\d+\] \w 0x\w+ (\S+) section \.t(?:bss|data)\b", re.MULTILINE)


class Variable(NamedTuple):
    name: str
    value: gdb.Value

    @property
    def extent(self) -> range:
        """Where it is in memory; empty in a register."""
        with contextlib.suppress(gdb.error):
            address = None if _is_reference(self.value.type) else self.value.address
            if address is not None:
                return range(unsigned(address), unsigned(address) + self.value.type.sizeof)
        return range(0)

    def pointer_at(self, address: int) -> Pointer:
        """The part of it that holds a pointer at this address."""
        member = members.at(self.value.type, address - self.extent.start, pointer=True)
        member = member or members.Member("", self.value.type)
        target = member.type.strip_typedefs().target() if members.is_pointer(member.type) else None
        return Pointer(self.name + member.path, 0, target)


class Pointer(NamedTuple):
    """An expression whose value is an address. A reference reads as the thing itself."""

    text: str
    address: int
    target: gdb.Type | None
    is_reference: bool = False

    @property
    def is_public(self) -> bool:
        return without_insides(self.text) == self.text

    def follow(self, index: int, path: str) -> str:
        """`p->next`, `p[3].next`, `*p`."""
        if self.is_reference:
            return self.text + path
        if index or path.startswith("["):
            return f"{self.text}[{index}]{path}"
        return f"{self.text}->{path[1:]}" if path else f"*{self.text}"


def of_frame(frame: gdb.Frame) -> Iterator[Variable]:
    """Its arguments and locals, the innermost scope first."""
    block = places.block_of(frame)
    while block and not block.is_static:
        for symbol in block:
            if symbol.is_variable or symbol.is_argument:
                with contextlib.suppress(gdb.error):
                    yield Variable(symbol.name, symbol.value(frame))
        block = None if block.function else block.superblock


def global_at(address: int) -> Variable | None:
    """The global or file-scope variable that is there, if it has debug information."""
    name = (places.symbol_at(address) or ("", 0))[0]
    symbols = [gdb.lookup_global_symbol(name), *gdb.lookup_static_symbols(name)] if name else []
    for symbol in symbols:
        if symbol and symbol.is_variable and not symbol.needs_frame:
            variable = Variable(name, symbol.value())
            if address in variable.extent:
                return variable
    return None


def thread_local_names() -> list[str]:
    """GDB has no other way to list them."""
    return sorted(set(_THREAD_LOCAL.findall(ask("maintenance print msymbols"))))


def thread_local(name: str) -> Variable | None:
    """The selected thread's copy."""
    symbol = gdb.lookup_global_symbol(name) or gdb.lookup_static_symbol(name)
    with contextlib.suppress(gdb.error):
        if symbol and symbol.is_variable:
            return Variable(symbol.print_name, symbol.value(gdb.newest_frame()))
    return None


def pointers_in(text: str, value: gdb.Value) -> Iterator[Pointer]:
    """The value if it is a pointer, or those among its first members."""
    for part_text, part in itertools.islice(_parts(text, value), _MAX_PARTS):
        if pointer := as_pointer(part_text, part):
            yield pointer


def as_pointer(text: str, value: gdb.Value) -> Pointer | None:
    bare = value.type.strip_typedefs()
    with contextlib.suppress(gdb.error):
        if bare.code in members.POINTERS and not value.is_optimized_out:
            address = value.referenced_value().address if _is_reference(bare) else value
            if address is not None:
                return Pointer(text, unsigned(address), bare.target(), _is_reference(bare))
    return None


def _is_reference(kind: gdb.Type) -> bool:
    return members.is_pointer(kind) and kind.strip_typedefs().code != gdb.TYPE_CODE_PTR


def _parts(text: str, value: gdb.Value) -> Iterator[tuple[str, gdb.Value]]:
    bare = value.type.strip_typedefs()
    with contextlib.suppress(gdb.error):
        if bare.code in members.RECORDS:
            for field in members.fields(bare):
                yield from _parts(text + members.step(field), value[field])
        elif bare.code == gdb.TYPE_CODE_ARRAY and not members.is_opaque(bare.target()):
            for index in range(min(bare.sizeof // bare.target().sizeof, _MAX_PARTS)):
                yield from _parts(f"{text}[{index}]", value[index])
        else:
            yield text, value
