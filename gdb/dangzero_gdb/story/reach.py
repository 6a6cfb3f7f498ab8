"""Which live objects the program can still reach. It mirrors native/src/scan/leaks.c."""

from __future__ import annotations

import bisect
import contextlib
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import gdb
from dangzero_gdb.program import areas, frames, memory
from dangzero_gdb.program.runtime import Runtime, is_runtime, register
from dangzero_gdb.tables.layout import WORD
from dangzero_gdb.tables.objects import Live

_ALIASED_AND_OTHER_HEAPS = ("aliases", "large", "plain")
_RED_ZONE = 128
# The kernel maps nothing this far below the top of the first thread's stack.
_MAIN_STACK_GAP = 128 << 20
_USER_ADDRESSES = 1 << 47
_ADDRESS_MASK = (1 << 48) - 1
_VECTOR_REGISTERS = 16
# How far out a signal may have interrupted the program, whose registers are then saved.
_HANDLER_FRAMES = 64


class Lost(NamedTuple):
    """An object that nothing reaches, and the bytes that are reached only from it."""

    target: Live
    indirect_bytes: int


def find_lost(runtime: Runtime) -> list[Lost]:
    """Of objects that only point to each other, the first stands for all."""
    mappings = memory.data_ranges()
    registers, dead = _threads(mappings)
    heaps = list(filter(None, map(runtime.region, _ALIASED_AND_OTHER_HEAPS)))
    has_litter = any(runtime.state("finding_count"))
    roots = [each & _ADDRESS_MASK for each in registers]
    in_heap: list[tuple[int, int]] = []
    for area, is_heap in areas.of_program(runtime, mappings):
        for part, heap in itertools.product(areas.without(area, dead), heaps):
            found = memory.pointers_to(heap, part)
            if is_heap:
                in_heap += found
            else:
                roots += (value for place, value in found if _is_root(place, has_litter))
    graph = _Graph(runtime, sorted(in_heap))
    graph.follow(roots + graph.lent_by_pools())
    return graph.lost()


def _is_root(place: int, has_litter: bool) -> bool:
    """The runtime's data has the argument of a starting thread, and what findings left there."""
    return not (has_litter and is_runtime(gdb.solib_name(place)))


def _threads(mappings: list[range]) -> tuple[list[int], list[range]]:
    """The values of all registers, and the parts of the stacks that are no longer in use."""
    top = max(each.stop for each in mappings if each.stop < _USER_ADDRESSES)
    blocks = set(filter(None, map(areas.control_block_in, mappings)))
    registers: list[int] = []
    dead = []
    with frames.selection_kept():
        for _ in frames.each_thread():
            registers += _registers()
            blocks.discard(block := frames.control_block())
            stack = areas.stack_below(block) or range(top - _MAIN_STACK_GAP, top)
            if (sp := register(gdb.newest_frame(), "rsp")) in stack:
                dead.append(range(stack.start, (sp - _RED_ZONE) // WORD * WORD))
    return registers, dead + list(map(areas.stack_below, blocks))


def _registers() -> Iterator[int]:
    stack = list(itertools.islice(frames.outwards(gdb.newest_frame()), _HANDLER_FRAMES))
    interrupted = [b for a, b in zip(stack, stack[1:]) if a.type() == gdb.SIGTRAMP_FRAME]
    for frame in (stack[0], *interrupted):
        yield from (register(frame, name) for name in (*frames.REGISTERS, "rsp"))
    for number, half in itertools.product(range(_VECTOR_REGISTERS), (0, 1)):
        with contextlib.suppress(gdb.error):
            yield int(stack[0].read_register(f"xmm{number}")["v2_int64"][half])


class _Graph:
    """The live objects by their index in address order, and the pointers that they hold."""

    def __init__(self, runtime: Runtime, pointers: list[tuple[int, int]]) -> None:
        self._runtime = runtime
        self._objects = sorted(runtime.heap.live())
        self._starts = [each.address for each in self._objects]
        self._places = [place for place, _ in pointers]
        self._values = [value for _, value in pointers]
        self._seen = bytearray(len(self._objects))
        # The lost objects that no other lost one has led to so far, with their indirect bytes.
        self._leaders: dict[int, int] = {}

    def lent_by_pools(self) -> list[int]:
        """A pool owns the objects that it has out."""
        stacks = {each.stack for each in self._objects if each.stack}
        lent = {each for each in stacks if "pool" in (self._runtime.depot.stack(each).entry or "")}
        return [each.address for each in self._objects if each.stack in lent]

    def follow(self, pending: list[int]) -> int:
        """Mark all that these addresses lead to. Returns how many bytes that adds."""
        objects, seen, storage, total = self._objects, self._seen, self._runtime.heap.storage, 0
        while pending:
            address = pending.pop()
            index = bisect.bisect_right(self._starts, address) - 1
            if index < 0 or address - (target := objects[index]).address > target.size:
                continue
            if index in self._leaders:
                total += target.size + self._leaders.pop(index)
            elif not seen[index]:
                seen[index] = True
                total += target.size
                start = storage(target.address)
                first = bisect.bisect_left(self._places, start)
                last = bisect.bisect_right(self._places, start + target.size - WORD, first)
                pending += self._values[first:last]
        return total

    def lost(self) -> list[Lost]:
        index = -1
        while (index := self._seen.find(0, index + 1)) >= 0:
            target = self._objects[index]
            self._leaders[index] = self.follow([target.address]) - target.size
        return [Lost(self._objects[index], size) for index, size in self._leaders.items()]
