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
        # The thread whose first frames are hidden whosever they are, and how many.
        self.hidden: tuple[gdb.InferiorThread, int] | None = None

    @property
    def enabled(self) -> bool:
        # Any filter changes how GDB prints frames, so it stays off for all other stops.
        with contextlib.suppress(gdb.error):
            return self._wanted and (self._hides() > 0 or frames.in_runtime(gdb.newest_frame()))
        return False

    @enabled.setter
    def enabled(self, wanted: bool) -> None:
        self._wanted = wanted

    def filter(self, decorators: Iterator[Any]) -> Iterator[Any]:
        if count := self._hides():
            return (each for each in decorators if each.inferior_frame().level() >= count)
        return itertools.dropwhile(lambda each: _is_inner(each.inferior_frame()), decorators)

    def _hides(self) -> int:
        return self.hidden[1] if self.hidden and self.hidden[0] == gdb.selected_thread() else 0


_FILTER = _EntryPointOnly()


def install() -> None:
    gdb.frame_filters[_FILTER.name] = _FILTER
    gdb.events.cont.connect(_show_all)


def start_at_selected_frame() -> None:
    """Until the program runs again."""
    _FILTER.hidden = gdb.selected_thread(), gdb.selected_frame().level()


def _show_all(_event: gdb.ContinueEvent) -> None:
    _FILTER.hidden = None


def _is_inner(frame: gdb.Frame) -> bool:
    caller = frame.older()
    return frames.in_runtime(frame) and caller is not None and frames.in_runtime(caller)
