"""Whose a register or a word of a stack is: a variable of which frame."""

from collections.abc import Iterator
from typing import NamedTuple

from dangzero_cli.symbols.dwarf import functions, locations
from dangzero_cli.symbols.dwarf.codes import ADDRESS_SIZE, Attribute
from dangzero_cli.symbols.dwarf.data_types import DataType, Member
from dangzero_cli.symbols.dwarf.locations import Place
from dangzero_cli.symbols.dwarf.unit import Entry
from dangzero_cli.symbols.dwarf.variables import Scope

# In the order of DWARF's numbers, which the x86-64 psABI gives.
REGISTERS = (
    "rax",
    "rdx",
    "rcx",
    "rbx",
    "rsi",
    "rdi",
    "rbp",
    "rsp",
    *(f"r{n}" for n in range(8, 16)),
)
KEPT_ACROSS_CALLS = frozenset({"rbx", "rbp", "r12", "r13", "r14", "r15"})

# A register's name, or an address.
Slot = str | int


class FramePointers(NamedTuple):
    """`cfa` is the caller's stack pointer."""

    sp: int
    fp: int
    cfa: int


def variable_in(scope: Scope, frame: FramePointers, slot: Slot) -> Member | None:
    """The variable, or the member of one, that this function keeps there."""
    for variable in scope.variables():
        kind = DataType.of(variable)
        for offset in _offsets(scope, frame, slot, kind, variable):
            member = kind.member_at(offset, pointer=True) or Member("", kind)
            if name := functions.plain_name(variable):
                return Member(name + member.path, member.type)
    return None


def _offsets(
    scope: Scope, frame: FramePointers, slot: Slot, kind: DataType, variable: Entry
) -> Iterator[int]:
    for place, start, size in locations.pieces(variable, Attribute.LOCATION, scope.address):
        if place.base == "register":
            # A narrower variable may share a register's number with what is left in it.
            if slot == _name(place.number) and (size or kind.size) >= ADDRESS_SIZE:
                yield start
        elif isinstance(slot, int):
            offset = slot - (_address(scope, frame, place) or 0)
            if 0 <= offset < (size or kind.size):
                yield start + offset


def _address(scope: Scope, frame: FramePointers, place: Place) -> int | None:
    base = place
    if place.base == "frame":
        found = locations.pieces(scope.outermost, Attribute.FRAME_BASE, scope.address)
        if not found:
            return None
        base = found[0].place
    bases = {"rsp": frame.sp, "rbp": frame.fp}
    starts = {
        "cfa": frame.cfa,
        "register": bases.get(_name(base.number)),
        "via": bases.get(_name(base.via)),
    }
    start = starts.get(base.base)
    further = base.number if base is not place and base.base == "via" else 0
    return start + further + place.number if start else None


def _name(number: int) -> str:
    return REGISTERS[number] if 0 <= number < len(REGISTERS) else ""
