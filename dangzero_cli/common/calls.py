"""A frame of a stack: how it is written, and which of a stack's is the user's own."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from typing import Protocol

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


def location(call: Call) -> str:
    """`server.c:41`, or `libc.so.6+0x2724a` without line numbers."""
    if call.file and call.line:
        return f"{os.path.basename(call.file)}:{call.line}"
    if call.offset is None:
        return ""
    module = f"{os.path.basename(call.module)}+" if call.module else ""
    return f"{module}{call.offset:#x}"


def own_index(calls: Iterable[Call], *, freeing: bool = False) -> int | None:
    """The innermost of the user's own frames.

    The compiler frees an object with a virtual destructor on that destructor's line, and the user
    wants the `delete`."""
    for index, call in enumerate(calls):
        if call.is_user and not (freeing and _is_implicit_delete(call)):
            return index
    return None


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
