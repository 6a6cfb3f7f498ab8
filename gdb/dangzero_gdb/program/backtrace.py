"""Keeping the runtime's inner frames out of `backtrace`. `backtrace -no-filters` shows them."""

import contextlib
import itertools
from collections.abc import Iterator
from typing import Any

import gdb
from dangzero_gdb.program import frames


class _EntryPointOnly:
    """A frame filter that acts only at a stop inside the runtime."""

    name = "dangzero"
    priority = 1

    def __init__(self) -> None:
        self._wanted = True

    @property
    def enabled(self) -> bool:
        # Any filter changes how GDB prints frames, so it stays off for all other stops.
        with contextlib.suppress(gdb.error):
            return self._wanted and frames.in_runtime(gdb.newest_frame())
        return False

    @enabled.setter
    def enabled(self, wanted: bool) -> None:
        self._wanted = wanted

    def filter(self, decorators: Iterator[Any]) -> Iterator[Any]:
        return itertools.dropwhile(lambda each: _is_inner(each.inferior_frame()), decorators)


def install() -> None:
    gdb.frame_filters[_EntryPointOnly.name] = _EntryPointOnly()


def _is_inner(frame: gdb.Frame) -> bool:
    caller = frame.older()
    return frames.in_runtime(frame) and caller is not None and frames.in_runtime(caller)
