"""The frame in which the freeing and the using stacks part."""

from collections.abc import Sequence
from itertools import takewhile

from dangzero_cli.model.finding import Parting, Stacks
from dangzero_cli.model.stack import Frame

# Stacks that were cut at the depth limit end at different calls. One shared call could then be
# chance, as in an interpreter's loop.
_CALLS_TO_ALIGN_CUT_STACKS = 3


def find_parting(stacks: Stacks) -> Parting | None:
    """The innermost call that both stacks are in, or None if they share none."""
    access, free = stacks.access, stacks.free
    if not (access and free and access.callers and free.callers) or access.thread != free.thread:
        return None
    using, freeing = access.callers, free.callers
    ends = [(len(using), length) for length in range(len(freeing), 0, -1)]
    ends += [(length, len(freeing)) for length in range(len(using) - 1, 0, -1)]
    use_end, free_end = max(ends, key=lambda end: _shared(using[: end[0]], freeing[: end[1]]))
    shared = _shared(using[:use_end], freeing[:free_end])
    if shared < (1 if (use_end, free_end) == ends[0] else _CALLS_TO_ALIGN_CUT_STACKS):
        return None
    use_index, free_index = use_end - shared, free_end - shared
    if use_index and free_index and _same_function(using[use_index - 1], freeing[free_index - 1]):
        use_index, free_index = use_index - 1, free_index - 1
    elif not use_index and not free_index:
        return None
    return Parting(use_index + bool(access.entry), free_index + bool(free.entry))


def _shared(first: Sequence[Frame], second: Sequence[Frame]) -> int:
    """How many of their outermost calls are the same."""
    return sum(takewhile(bool, map(_same_call, reversed(first), reversed(second))))


def _same_call(one: Frame, other: Frame) -> bool:
    # By line where it is known: the callers of an inlined function have its address.
    return _same_function(one, other) and (one.line or one.offset) == (other.line or other.offset)


def _same_function(one: Frame, other: Frame) -> bool:
    return (one.module, one.file, one.function) == (other.module, other.file, other.function)
