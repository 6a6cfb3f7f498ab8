"""A frame of a stack: how it is written, and which of a stack's is the user's own."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Protocol

from dangzero_cli.common.short_names import short_name
from dangzero_cli.common.traits import Traits

# A shorter run of library frames is shown whole.
_SHORTEST_FOLDED_RUN = 4
_SHOWN_FRAMES = 16
_LIBC = "libc.so.6"
_START_UP = "__libc_start_"
_FREES = re.compile(r"delete|free|reset|release", re.IGNORECASE)


class Call(Protocol):
    """The CLI's `Frame`, or the GDB extension's `Place`."""

    @property
    def function(self) -> str | None: ...
    @property
    def file(self) -> str | None: ...
    @property
    def line(self) -> int | None: ...
    @property
    def module(self) -> str | None: ...
    @property
    def offset(self) -> int | None: ...
    @property
    def is_user(self) -> bool: ...
    @property
    def source_line(self) -> str | None: ...
    @property
    def indirect(self) -> bool: ...
    @property
    def traits(self) -> Traits | None: ...


def name(call: Call) -> str:
    """Its function's short name, or else its place."""
    return short_name(call.function) if call.function else location(call) or "??"


def location(call: Call) -> str:
    """`server.c:41`, or `libc.so.6+0x2724a` without line numbers."""
    if call.file and call.line:
        return f"{os.path.basename(call.file)}:{call.line}"
    if call.offset is None:
        return ""
    module = f"{os.path.basename(call.module)}+" if call.module else ""
    return f"{module}{call.offset:#x}"


def own_index(calls: Iterable[Call], *, freeing: bool = False) -> int | None:
    """The innermost of the user's own frames, and one with source before one without.

    The compiler frees an object with a virtual destructor on that destructor's line, and the user
    wants the `delete`."""
    without_source = None
    for index, call in enumerate(calls):
        if not call.is_user or (freeing and _is_implicit_delete(call)):
            continue
        if call.source_line is not None:
            return index
        without_source = index if without_source is None else without_source
    return without_source


def is_freeing(entry: str | None) -> bool:
    """Whether a stack that entered the runtime here may have come from a `delete`."""
    return entry is not None and (entry == "free" or entry.startswith("operator delete"))


def _is_implicit_delete(call: Call) -> bool:
    source = call.source_line
    return "::~" in (call.function or "") and source is not None and not _FREES.search(source)


def depth_without_start_up(calls: Sequence[Call]) -> int:
    """How many are left without libc's start-up code, below `main` or a thread's start."""
    names = [call.function or "" for call in calls]
    if "main" in names:
        return names.index("main") + 1
    end = next((at for at, name in enumerate(names) if name.startswith(_START_UP)), len(names))
    while end and os.path.basename(calls[end - 1].module or "") == _LIBC:
        end -= 1
    return end or len(calls)


def folded(calls: Sequence[Call], kept: Collection[int | None] = ()) -> Iterator[int | range]:
    """The index of each frame to show, and a range for each run of frames to leave out.

    Of a run of library frames, the one that the user's code called stays. So does the innermost
    frame of all, and those in `kept`."""
    has_own = any(call.is_user for call in calls)
    shown: list[int] = []
    for is_user, group in itertools.groupby(range(len(calls)), lambda at: calls[at].is_user):
        run = list(group)
        if is_user or not has_own or len(run) < _SHORTEST_FOLDED_RUN:
            shown += run
        else:
            shown += [at for at in run if at in (0, run[-1])]
    wanted = {*shown[:_SHOWN_FRAMES], *kept}
    for is_shown, group in itertools.groupby(range(len(calls)), wanted.__contains__):
        run = list(group)
        yield from run if is_shown or len(run) == 1 else [range(run[0], run[-1] + 1)]


def left_out(calls: Sequence[Call], run: range) -> str:
    """`... 14 library frames`."""
    kind = "more" if any(calls[at].is_user for at in run) else "library"
    return f"... {len(run)} {kind} frames"
