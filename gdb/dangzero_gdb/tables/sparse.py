"""The objects of --mode survive. It mirrors native/src/heap/sparse/cell.h."""

from __future__ import annotations

from collections.abc import Iterator

from dangzero_gdb.tables.layout import Struct, Tables
from dangzero_gdb.tables.objects import HeapObject, Live, Moment


def find(tables: Tables, address: int) -> HeapObject | None:
    """The object whose run of cells has `address`."""
    per_tract = tables.layout["tract_cells"]
    index = (address - tables.region("sparse").start) // tables.layout["cell_bytes"]
    tract = tables.row("tracts", "tract", index // per_tract)
    run = tract["run_cells"] or 1
    first = tract["first"] * per_tract if run > per_tract else index - index % run
    return _object(tables, first, tables.row("cells", "cell", first))


def live(tables: Tables) -> Iterator[Live]:
    count = len(tables.region("sparse")) // tables.layout["cell_bytes"]
    for index, cell in enumerate(tables.array("cell", tables.region("cells").start, count)):
        found = _object(tables, index, cell)
        if found and found.allocation and not found.freed:
            yield Live(found.address, found.size, found.allocation.stack)


def _object(tables: Tables, index: int, cell: Struct) -> HeapObject | None:
    def moment(word: str, thread: str) -> Moment:
        serial, stack = divmod(cell[word], 1 << layout["moment_stack_bits"])
        return Moment(stack, cell[thread], serial)

    layout = tables.layout
    freed = cell["state"] == layout["cell:freed"]
    if not freed and cell["state"] != layout["cell:live"]:
        return None
    start = tables.region("sparse").start + index * layout["cell_bytes"]
    address = start + cell["granules"] * layout["granule"]
    release = moment("freed", "free_thread") if freed else None
    return HeapObject(address, cell["size"], freed, moment("allocated", "alloc_thread"), release)
