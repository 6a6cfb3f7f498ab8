"""Threads by the runtime's numbers, which count in order of creation, and by their names."""

from __future__ import annotations

import contextlib

import gdb
from dangzero_gdb.program.runtime import Runtime, connection
from dangzero_gdb.tables import threads


def name_of(runtime: Runtime, number: int) -> str | None:
    """Its own name. The runtime notes it only at a finding, and when the thread ends."""
    entry = threads.numbered(runtime, number)
    if not entry:
        return None
    for thread in gdb.selected_inferior().threads() if connection() != "core" else ():
        with contextlib.suppress(UnicodeError):
            if thread.ptid[1] == entry.tid and thread.name:
                return thread.name if thread.name != entry.inherited_name else None
    return entry.own_name or None


def selected_number(runtime: Runtime) -> int:
    """0 if it has none."""
    tid = gdb.selected_thread().ptid[1]
    return next((n for n, each in threads.running(runtime).items() if each.tid == tid), 0)
