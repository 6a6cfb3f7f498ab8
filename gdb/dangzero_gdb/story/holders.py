"""`dangzero holders`: what still points into an object."""

from __future__ import annotations

from collections.abc import Iterator

import gdb
from dangzero_cli.common import data_names
from dangzero_gdb.program import frames, places
from dangzero_gdb.program.runtime import Runtime
from dangzero_gdb.story import history, origin, shapes, words
from dangzero_gdb.story.search import HeapHolder, Search
from dangzero_gdb.story.shapes import Shape
from dangzero_gdb.tables.objects import HeapObject

LISTED_PER_SITE = 20
_ORDER = ("global", "heap", "local", "memory", "stack", "register")


def describe(runtime: Runtime, target: HeapObject, *, everything: bool) -> Iterator[str]:
    """The likeliest to need clearing come first."""
    search = Search(runtime)
    found = search.holders(target)
    rows = [
        (each.kind, data_names.without_insides(each.name), each.where, _aim(target, each.value))
        for each in found.named
    ]
    for stack, group in found.in_heap.items():
        listed = group if everything else group[:LISTED_PER_SITE]
        rows += _heap_rows(runtime, search, target, stack, listed)
        if more := len(group) - len(listed):
            rows.append(("heap", f"and {more:,} more from there", "which -all lists", ""))

    count = len(found.named) + sum(map(len, found.in_heap.values()))
    what = f"{history.an_object(target).replace('a', 'the', 1)} at {target.address:#x}"
    blind = list(_threads_in_unknown_code())
    if count:
        yield f"{words.plural(count, 'pointer')} to {what}:"
    else:
        yield f"No pointer to {what} was found." if blind else f"Nothing points to {what}."
    for kind, *parts in sorted(rows, key=lambda row: _ORDER.index(row[0])):
        yield f"  {kind:8} {', '.join(filter(None, parts))}"
    if found.spilt:
        yield f"Left out: {words.plural(found.spilt, 'stack slot')} that no variable is in."
    if blind:
        yield (
            f"Could not look at all the frames of thread {', '.join(map(str, blind))}: GDB has no "
            "file for some of their code. If a library has moved, `set solib-search-path DIR`."
        )


def _threads_in_unknown_code() -> Iterator[int]:
    """GDB cannot unwind past such a frame, so it takes the callers' variables for stale words."""
    with frames.selection_kept():
        for thread in frames.each_thread():
            stack = frames.outwards(gdb.newest_frame())
            if any(not (frame.name() or places.module_at(frame.pc())) for frame in stack):
                yield thread.num


def _aim(target: HeapObject, value: int) -> str:
    offset = value - target.address
    if not offset:
        return ""
    return "points just past its end" if offset == target.size else f"points to offset {offset}"


def _heap_rows(
    runtime: Runtime, search: Search, target: HeapObject, stack: int | None, group: list[HeapHolder]
) -> Iterator[tuple[str, str, str, str]]:
    made = origin.places_of(runtime, stack)
    made_as, site = origin.element_type(made), origin.site(made)
    where = f"allocated in {site.label}" if site else ""
    # Objects of one size from one stack are of one type.
    known: dict[int, Shape | None] = {}
    for index, (owner, offset, value) in enumerate(group):
        pointers = search.typed_pointers(owner.address) if index < LISTED_PER_SITE else []
        shape = known.get(owner.size) or shapes.shape_of(owner.size, made_as, pointers)
        known[owner.size] = shape
        member = shape.member(offset, pointer=True) if shape else None
        path = member.public_path if member else ""
        part = f"offset {offset}"
        if shape and path:
            part = data_names.part(path) or part
            through = [
                each
                for each in pointers
                if each.is_public and each.target and shapes.is_same(each.target, shape.element)
            ]
            if through and not (shape.length and through[0].is_reference):
                text = through[0].text + path if shape.length else through[0].follow(0, path)
                part = f"{text}: {part}"
        whole = shape or f"{owner.size}-byte object"
        yield "heap", f"{part} of the {whole} at {owner.address:#x}", where, _aim(target, value)
