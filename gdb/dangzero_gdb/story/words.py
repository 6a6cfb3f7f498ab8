"""Printing, and the phrases that several commands share."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

import gdb
from dangzero_cli.common.calls import own_index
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
    names = [
        f"#{number} {place.function or '??'}"
        for number, place in enumerate(places, first + bool(entry))
    ]
    width = min(max(map(len, names), default=0), _WIDEST_ALIGNED_NAME)
    shown = own_index(places, freeing=entry == "free") or 0
    for index, (name, place) in enumerate(zip(names, places)):
        yield f"  {name:{width}}   {place.location}"
        if index == shown and place.source_line is not None:
            yield f"{place.line:>9} | {place.source_line[:_LONGEST_SOURCE_LINE].expandtabs(4)}"
