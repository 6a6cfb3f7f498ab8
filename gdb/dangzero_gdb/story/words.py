"""Printing, and the phrases that several commands share."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

import gdb
from dangzero_cli.common import calls
from dangzero_cli.common.short_names import short_name
from dangzero_cli.common.text import plural, printable, sized
from dangzero_gdb.program.places import Place

__all__ = ["paragraphs", "plural", "printable", "show", "sized", "stack_lines"]

_WIDEST_ALIGNED_NAME = 32
_LONGEST_SOURCE_LINE = 200


def show(lines: Iterable[str]) -> None:
    for line in lines:
        gdb.write(printable(line) + "\n")


def paragraphs(*parts: Iterable[str]) -> Iterator[str]:
    """With a blank line between those that are not empty."""
    for index, lines in enumerate(filter(None, map(list, parts))):
        yield from ["", *lines] if index else lines


def stack_lines(entry: str | None, places: Sequence[Place], first: int = 0) -> Iterator[str]:
    """Frames are numbered from `first`. The user's innermost has its source line."""
    if entry:
        yield f"  #{first} {entry}"
    if not places:
        yield "  (no frames were recorded: see --frames)"
    own = calls.own_index(places, freeing=calls.is_freeing(entry)) or 0
    rows = list(calls.folded(places, [own]))
    names = {
        row: f"#{first + bool(entry) + row} {short_name(places[row].function or '??')}"
        for row in rows
        if isinstance(row, int)
    }
    width = min(max(map(len, names.values()), default=0), _WIDEST_ALIGNED_NAME)
    for row in rows:
        if isinstance(row, range):
            yield f"  {calls.left_out(places, row)}"
            continue
        place = places[row]
        yield f"  {names[row]:{width}}   {place.location}"
        if row == own and place.source_line is not None:
            yield f"{place.line:>9} | {place.source_line[:_LONGEST_SOURCE_LINE].expandtabs(4)}"
