"""Which of the program's memory is heap, which is the runtime's, and which is dead stack."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator

from dangzero_gdb.errors import UnreadableError
from dangzero_gdb.program.runtime import Runtime, read
from dangzero_gdb.tables.layout import PAGE, WORD

_HEAPS = ("spans", "plain", "large", "sparse")
# glibc's thread control block points to itself with its first and third words.
_CONTROL_BLOCK_ALIGNMENT = 64
# Less than any version's `struct pthread`, and more than the offset of its `stackblock_size`.
_CONTROL_BLOCK_BYTES = 2048


def of_program(runtime: Runtime, mappings: Iterable[range]) -> Iterator[tuple[range, bool]]:
    """The mappings without the runtime's tables and views, and whether each is heap."""
    heaps = [runtime.region(name) for name in _HEAPS]
    spare = runtime.region("spare")
    # In the guest, one mapping covers all of it, used or not.
    alias_space = range(runtime.region("aliases").start, runtime.region("spans").start)
    regions = sorted(filter(None, runtime.regions), key=lambda each: each.start)
    for area in mappings:
        start = area.start
        for region in regions:
            if region.start < area.stop and start < region.stop:
                if start < region.start:
                    yield range(start, region.start), False
                start, end = max(start, region.start), min(area.stop, region.stop)
                if region in heaps or region == spare:
                    yield range(start, end), region != spare
                start = end
        if start < area.stop and start not in alias_space:
            yield range(start, area.stop), False


def without(area: range, holes: Iterable[range]) -> Iterator[range]:
    start = area.start
    for hole in sorted(filter(None, holes), key=lambda each: each.start):
        if hole.start < area.stop and start < hole.stop:
            if start < hole.start:
                yield range(start, hole.start)
            start = hole.stop
    if start < area.stop:
        yield range(start, area.stop)


def control_block_in(area: range) -> int | None:
    """Where the area is a thread's stack. glibc keeps those of threads that have ended."""
    with contextlib.suppress(UnreadableError):
        top = area.stop - PAGE
        words = memoryview(read(top, PAGE)).cast("Q")
        for at in range(0, PAGE, _CONTROL_BLOCK_ALIGNMENT):
            if words[at // WORD] == words[at // WORD + 2] == top + at:
                return top + at
    return None


def stack_below(control_block: int) -> range:
    """The block has its stack's start and size side by side. Empty for the first thread."""
    with contextlib.suppress(UnreadableError):
        words = memoryview(read(control_block, _CONTROL_BLOCK_BYTES)).cast("Q")
        for start, size in zip(words, words[1:]):
            if (
                0 < start < control_block < start + size <= control_block + 2 * PAGE
                and size < start
            ):
                return range(start, control_block)
    return range(0)
