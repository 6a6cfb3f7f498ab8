"""Objects and their records, in whichever heap they are. It mirrors native/src/heap/heap.h."""

from __future__ import annotations

import bisect
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from dangzero_gdb.tables import sparse
from dangzero_gdb.tables.layout import PAGE, WORD, Struct, Tables, number
from dangzero_gdb.tables.objects import HeapObject, Live, Moment

_HEAPS = ("aliases", "large", "plain", "sparse")
_UNIT_BYTES = 4  # an entry in the table of large units
_STATE_BYTES = 2  # a plain slot's state


class View(NamedTuple):
    """A mapped view, the span that it mirrors, and how many of its pages were ever used."""

    base: int
    span: int
    reach: int


class Heap:
    """All the heaps: aliased objects, large ones, plain ones and those of --mode survive."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._layout = tables.layout
        self._stack_ids = 1 << self._layout["moment_stack_bits"]
        self._spans, self._view_bytes = tables.region("spans"), self._layout["view_bytes"]
        self._by_span: dict[int, tuple[list[int], list[Live]]] = {}

    def find(self, address: int) -> HeapObject | None:
        """The object, live or freed, whose page or slot has `address`. It may lie outside it."""
        if address in self._tables.region("aliases"):
            return self._find_aliased(address - address % PAGE)
        if address in self._tables.region("large"):
            return self._find_large(address)
        if address in self._tables.region("plain"):
            return self._find_plain(address)
        if address in self._tables.region("sparse"):
            return sparse.find(self._tables, address)
        return None

    def manages(self, address: int) -> bool:
        return any(address in self._tables.region(name) for name in _HEAPS)

    def live(self) -> Iterator[Live]:
        for view in self.views:
            yield from self.live_in(view)
        yield from self._live_large()
        yield from self._live_plain()
        yield from sparse.live(self._tables)

    @cached_property
    def views(self) -> list[View]:
        aliases, step = self._tables.region("aliases"), self._view_bytes
        rows = self._tables.array("view", self._tables.region("views").start, len(aliases) // step)
        mapped = (self._layout["view:owned"], self._layout["view:idle"])
        return [
            View(base, row["span"], row["reach"])
            for base, row in zip(aliases[::step], rows)
            if row["state"] in mapped and row["reach"]
        ]

    def live_in(self, view: View) -> list[Live]:
        layout = self._layout
        data = self._tables.read(
            self._record_address(view.base), view.reach * layout.size("record")
        )
        words, stride = memoryview(data).cast("Q"), layout.size("record") // WORD
        shapes = words[layout["record.shape"] // WORD :: stride].tolist()
        moments = words[layout["record.allocated"] // WORD :: stride].tolist()
        state_shift, states = self._bits("state")
        granule_shift, granules = self._bits("start")
        size_shift, sizes = self._bits("size")
        live, granule = layout["record:live"], layout["granule"]
        return [
            Live(
                view.base + page * PAGE + (shape >> granule_shift & granules) * granule,
                shape >> size_shift & sizes,
                moments[page] % self._stack_ids,
            )
            for page, shape in enumerate(shapes)
            if shape >> state_shift & states == live
        ]

    def owner(self, address: int) -> tuple[Live, int] | None:
        """The live object whose bytes are stored at `address`, and the offset in it."""
        if address in self._spans:
            return self._canonical_owner(address)
        found = self.find(address)
        if not found or found.freed or not found.holds(address):
            return None
        stack = found.allocation.stack if found.allocation else None
        return Live(found.address, found.size, stack), address - found.address

    def storage(self, address: int) -> int:
        """Where the byte at this address of a live object really is."""
        span = self._spans_by_view.get(address - address % self._view_bytes)
        return span + address % self._view_bytes if span else address

    def other_aliases(self, target: HeapObject, address: int) -> list[int]:
        """The same byte in the pages of the objects that lived beside it, the nearest first."""
        place, born = address % self._view_bytes, target.allocation
        found = []
        for view in self._views_by_span.get(self.storage(address) - place, ()):
            alias = view.base + place
            other = self.find(alias) if place < view.reach * PAGE and alias != address else None
            if other and not (born and other.release and other.release.serial < born.serial):
                distance = max(other.address - alias, alias - other.address - other.size)
                found.append((distance, alias))
        return [alias for _, alias in sorted(found)]

    @cached_property
    def _spans_by_view(self) -> dict[int, int]:
        return {view.base: view.span for view in self.views}

    def _canonical_owner(self, address: int) -> tuple[Live, int] | None:
        step = self._view_bytes
        place = address % step
        span = address - place
        if span not in self._by_span:
            found = [each for view in self._views_by_span[span] for each in self.live_in(view)]
            found.sort(key=lambda each: each.address % step)
            self._by_span[span] = [each.address % step for each in found], found
        places, found = self._by_span[span]
        index = bisect.bisect_right(places, place) - 1
        if index < 0 or place - places[index] >= found[index].size:
            return None
        return found[index], place - places[index]

    @cached_property
    def _views_by_span(self) -> dict[int, list[View]]:
        views = defaultdict(list)
        for view in self.views:
            views[view.span].append(view)
        return views

    def _bits(self, field: str) -> tuple[int, int]:
        return self._layout[f"shape:{field}"], (1 << self._layout.size(f"shape:{field}")) - 1

    def _shape(self, record: Struct, field: str) -> int:
        shift, mask = self._bits(field)
        return record["shape"] >> shift & mask

    def _record_address(self, page: int) -> int:
        index = (page - self._tables.region("aliases").start) // PAGE
        return self._tables.region("records").start + index * self._layout.size("record")

    def _with_history(self, address: int, size: int, record: Struct) -> HeapObject | None:
        def moment(word: str, thread: str) -> Moment:
            serial, stack = divmod(record[word], self._stack_ids)
            return Moment(stack, self._shape(record, thread), serial)

        state = self._shape(record, "state")
        freed = state == self._layout["record:freed"]
        if not freed and state != self._layout["record:live"]:
            return None
        release = moment("freed", "free_thread") if freed else None
        return HeapObject(address, size, freed, moment("allocated", "alloc_thread"), release)

    def _find_aliased(self, page: int) -> HeapObject | None:
        record = self._tables.struct("record", self._record_address(page))
        if self._shape(record, "state") == self._layout["record:tail"]:
            page -= self._shape(record, "size") * PAGE
            record = self._tables.struct("record", self._record_address(page))
        address = page + self._shape(record, "start") * self._layout["granule"]
        return self._with_history(address, self._shape(record, "size"), record)

    def _large(self, row: Struct) -> HeapObject | None:
        return self._with_history(row["address"], row["size"], row.part("record", "record"))

    def _find_large(self, address: int) -> HeapObject | None:
        unit = (address - self._tables.region("large").start) // self._layout["large_unit"]
        units = self._tables.region("large_units").start
        index = number(self._tables.read(units + unit * _UNIT_BYTES, _UNIT_BYTES))
        return self._large(self._tables.row("large_objects", "large", index)) if index else None

    def _live_large(self) -> Iterator[Live]:
        table = self._tables.region("large_objects")
        count = self._tables.variable("large_count") if table else 0
        for found in map(self._large, self._tables.array("large", table.start, count)):
            if found and found.allocation and not found.freed:
                yield Live(found.address, found.size, found.allocation.stack)

    def _plain_span(self, index: int) -> tuple[int, int, int]:
        """The size of its slots, how many were ever used, and where their states are."""
        span = self._tables.row("plain_spans", "plain_span", index)
        first = index * self._layout["plain_max_slots"]
        states = self._tables.region("plain_states").start + first * _STATE_BYTES
        return span["slot_size"], span["frontier"], states

    def _find_plain(self, address: int) -> HeapObject | None:
        start = self._tables.region("plain").start
        index, offset = divmod(address - start, self._layout["plain_span_bytes"])
        slot_size, used, states = self._plain_span(index)
        if offset >= used * slot_size:
            return None
        slot, within = divmod(offset, slot_size)
        state = number(self._tables.read(states + slot * _STATE_BYTES, _STATE_BYTES))
        if state in (self._layout["slot:freed"], self._layout["slot:quarantined"]):
            return HeapObject(address - within, slot_size - 1, freed=True)
        if 0 < state <= self._layout["slot:max_slack"]:
            return HeapObject(address - within, slot_size - state)
        return None

    def _live_plain(self) -> Iterator[Live]:
        bases = self._tables.region("plain")[:: self._layout["plain_span_bytes"]]
        max_slack = self._layout["slot:max_slack"]
        for index, base in enumerate(bases):
            slot_size, used, states = self._plain_span(index)
            data = self._tables.read(states, used * _STATE_BYTES) if used else b""
            for slot, slack in enumerate(memoryview(data).cast("H")):
                if 0 < slack <= max_slack:
                    yield Live(base + slot * slot_size, slot_size - slack, None)
