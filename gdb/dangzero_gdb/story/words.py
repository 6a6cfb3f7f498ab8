"""Printing, and the phrases that several commands share."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence

import gdb
from dangzero_gdb.program.places import Place, user_index

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_WIDEST_ALIGNED_NAME = 32
_LONGEST_SOURCE_LINE = 200


def show(lines: Iterable[str]) -> None:
    for line in lines:
        gdb.write(printable(line) + "\n")


def printable(line: str) -> str:
    """Names, paths and source are the program's, so control characters are spelt out."""
    return _UNPRINTABLE.sub(_spelt_out, line)


def paragraphs(*parts: Iterable[str]) -> Iterator[str]:
    """With a blank line between those that are not empty."""
    for index, lines in enumerate(filter(None, map(list, parts))):
        yield from ["", *lines] if index else lines


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def sized(size: int, noun: str = "object") -> str:
    """`a 24-byte object`, `an 80-byte object`."""
    spoken_first = f"{size:,}".split(",")[0]
    return f"{'an' if re.fullmatch('8.*|1[18]', spoken_first) else 'a'} {size}-byte {noun}"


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
    shown = user_index(places, freeing=entry == "free")
    for index, (name, place) in enumerate(zip(names, places, strict=True)):
        yield f"  {name:{width}}   {place.location}"
        if index == shown and place.source is not None:
            yield f"{place.line:>9} | {place.source[:_LONGEST_SOURCE_LINE].expandtabs(4)}"


def _spelt_out(found: re.Match[str]) -> str:
    return "".join(f"\\x{byte:02x}" for byte in os.fsencode(found[0]))
