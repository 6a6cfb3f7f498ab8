"""The saved contents of freed objects. It mirrors native/src/heap/saved_contents.c."""

from __future__ import annotations

from dangzero_gdb.tables.layout import WORD, Tables, number
from dangzero_gdb.tables.objects import HeapObject


def are_kept(tables: Tables) -> bool:
    return tables.has_region("saved_contents")


def saved_place(tables: Tables, target: HeapObject) -> range | None:
    """Where the start of a freed object's last bytes is, or None if they are gone."""
    if not (target.freed and target.allocation and are_kept(tables)):
        return None
    layout, table = tables.layout, tables.region("saved_contents").start
    serial, slots = target.allocation.serial, layout.size("contents.directory") // WORD
    position = number(
        tables.read(table + layout["contents.directory"] + serial % slots * WORD, WORD)
    )
    ring = layout["contents_ring_bytes"]
    address = table + layout["contents.ring"] + position % ring
    saved = tables.struct("saved", address)
    age = tables.variable("contents_next_position") - position
    if saved["serial"] != serial or age > ring - layout["contents_max_saved"]:
        return None
    start = address + layout.size("saved")
    return range(start, start + min(saved["size"], target.size))
