"""What changes when an IDE drives GDB, over GDB/MI or the Debug Adapter Protocol."""

from __future__ import annotations

import contextlib
import functools
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import gdb
from dangzero_cli.common.gdb_options import interpreter
from dangzero_gdb.guard import guarded
from dangzero_gdb.program import backtrace, frames
from dangzero_gdb.story import words


class _State:
    is_relayed = False
    put_off: Callable[[], None] | None = None


def set_relayed() -> None:
    """dangzero_cli/launch/mi_relay.py stands between, and says where the program has stopped."""
    _State.is_relayed = True


def is_driving() -> bool:
    return _interpreter().startswith(("mi", "dap"))


def stops_silently() -> bool:
    """Whether our breakpoints can keep their frame, which is the runtime's, to themselves."""
    return _State.is_relayed or not _interpreter().startswith("mi")


def tell(lines: Iterable[str]) -> None:
    """From an event. GDB's DAP drops what `run` prints, but shows all on its standard output."""
    if _interpreter() == "dap":
        os.write(1, "".join(f"{words.printable(line)}\n" for line in lines).encode())
    else:
        words.show(lines)


def go_on(resume: Callable[[], None]) -> None:
    """From a stop. Under an IDE, GDB cannot run the program before it has finished stopping."""
    if _State.is_relayed:
        _State.put_off = resume
    elif is_driving():
        gdb.post_event(guarded(resume))
    else:
        resume()


@guarded
def after_stop() -> None:
    """The relay calls this before it tells the IDE of a stop."""
    action, _State.put_off = _State.put_off, None
    if action:
        action()


def show_selected_frame() -> None:
    """At a stop of ours. A DAP client shows the first frame that the filters leave."""
    if _interpreter() == "dap":
        backtrace.start_at_selected_frame()
    elif _State.is_relayed:
        # After a command with --thread, GDB goes back to what was selected before.
        shown = gdb.selected_thread(), gdb.selected_frame().level()
        _State.put_off = functools.partial(frames.select, *shown)
    gdb.execute("frame")


@contextlib.contextmanager
def session_kept() -> Iterator[None]:
    """A DAP client leaves when it hears that the process has ended, so it must not hear it."""
    tell_client = getattr(sys.modules.get("gdb.dap.events"), "_on_exit", None)
    if tell_client:
        gdb.events.exited.disconnect(tell_client)
    try:
        yield
    finally:
        if tell_client:
            gdb.events.exited.connect(tell_client)


@functools.cache
def _interpreter() -> str:
    return interpreter(Path("/proc/self/cmdline").read_text("latin-1").split("\0"))
