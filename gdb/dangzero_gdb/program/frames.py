"""Threads and their frames."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator

import gdb
from dangzero_cli.common.calls import own_index
from dangzero_gdb.program import places
from dangzero_gdb.program.runtime import is_runtime, register

# Deeper than this is runaway recursion, and GDB takes minutes over it.
MAX_FRAMES = 2000
# How many frames of the runtime and of libc can lie above the guilty one.
_MAX_OWN_FRAMES = 64

KEPT_ACROSS_CALLS = ("rbx", "rbp", "r12", "r13", "r14", "r15")
REGISTERS = ("rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", *KEPT_ACROSS_CALLS)


def outwards(frame: gdb.Frame | None) -> Iterator[gdb.Frame]:
    """This frame and its callers, as far as GDB can tell."""
    with contextlib.suppress(gdb.error):
        for _ in range(MAX_FRAMES):
            if not frame:
                return
            yield frame
            frame = frame.older()


def in_runtime(frame: gdb.Frame) -> bool:
    return is_runtime(gdb.solib_name(frame.pc()))


def find(pc: int, sp: int) -> gdb.Frame | None:
    """The selected thread's frame that has these registers, or the tail call that it made."""
    for frame in itertools.islice(outwards(gdb.newest_frame()), _MAX_OWN_FRAMES):
        if frame.type() != gdb.TAILCALL_FRAME and (frame.pc(), register(frame, "rsp")) == (pc, sp):
            while (newer := frame.newer()) and _is_tail_call(newer):
                frame = newer
            return frame
    return None


def caller_of_runtime() -> gdb.Frame:
    """The innermost frame of the selected thread that is not the runtime's."""
    outside = (frame for frame in outwards(gdb.newest_frame()) if not in_runtime(frame))
    return next(outside, gdb.newest_frame())


def user_frame(innermost: gdb.Frame, *, freeing: bool) -> gdb.Frame:
    """The first of the user's own frames from here on, or else this one."""
    candidates = list(itertools.islice(outwards(innermost), _MAX_OWN_FRAMES))
    found = (places.of_frame(each, {}) for each in candidates)
    return candidates[own_index(found, freeing=freeing) or 0]


def each_thread() -> Iterator[gdb.InferiorThread]:
    """Selects each stopped thread in turn, the selected one first."""
    selected = gdb.selected_thread()
    threads = gdb.selected_inferior().threads()
    for thread in sorted(threads, key=lambda each: (each != selected, each.num)):
        if thread.is_stopped():
            thread.switch()
            yield thread


def control_block() -> int:
    """The selected thread's, which names it whatever namespace its id is from."""
    return register(gdb.newest_frame(), "fs_base")


@contextlib.contextmanager
def selection_kept() -> Iterator[None]:
    """Go back to the thread and the frame that are selected now."""
    thread, level = gdb.selected_thread(), gdb.selected_frame().level()
    try:
        yield
    finally:
        select(thread, level)


def select(thread: gdb.InferiorThread, level: int) -> None:
    thread.switch()
    frame = gdb.newest_frame()
    while frame.level() < level and (older := frame.older()):
        frame = older
    frame.select()


def _is_tail_call(frame: gdb.Frame) -> bool:
    while frame.type() == gdb.INLINE_FRAME and (older := frame.older()):
        frame = older
    return frame.type() == gdb.TAILCALL_FRAME and not in_runtime(frame)
