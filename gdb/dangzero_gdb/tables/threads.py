"""The runtime's table of threads, by their numbers in order of creation."""

from __future__ import annotations

from typing import NamedTuple

from dangzero_gdb.tables.layout import Struct, Tables


class Thread(NamedTuple):
    """As `struct thread_entry` in native/src/os/thread_table.h."""

    tid: int
    inherited_name: str
    own_name: str
    signal_stack: range


def numbered(tables: Tables, number: int) -> Thread | None:
    if not 0 < number < _count(tables):
        return None
    return _thread(tables.row("threads", "thread_entry", number))


def running(tables: Tables) -> dict[int, Thread]:
    count = _count(tables)
    rows = tables.array("thread_entry", tables.region("threads").start, count) if count else []
    return {number: _thread(row) for number, row in enumerate(rows) if row["tid"]}


def _count(tables: Tables) -> int:
    if not tables.has_region("threads"):
        return 0
    return len(tables.region("threads")) // tables.layout.size("thread_entry")


def _thread(row: Struct) -> Thread:
    stack = range(row["signal_stack"], row["signal_stack"] + row["signal_stack_size"])
    return Thread(row["tid"], row.text("inherited"), row.text("own"), stack)
