"""How an interpreter's frames, and the test that was running, are told."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from dangzero_cli.common import calls
from dangzero_cli.common.calls import Call

HEADING = "In the script"
_LONGEST_SOURCE_LINE = 200


def lines(frames: Sequence[Call]) -> Iterator[str]:
    """To go under a native stack. The innermost frame and the user's own have their source."""
    if frames:
        yield f"  {HEADING}"
    for row in calls.folded(frames):
        if isinstance(row, range):
            yield f"    {calls.left_out(frames, row)}"
            continue
        frame = frames[row]
        yield f"    {frame.function}   {calls.location(frame)}"
        if (frame.is_user or not row) and frame.source_line is not None:
            yield f"{frame.line:>9} | {frame.source_line[:_LONGEST_SOURCE_LINE].expandtabs(4)}"


def site(frames: Sequence[Call]) -> Call:
    """The innermost that is the user's own, or else the innermost."""
    return frames[calls.own_index(frames) or 0]


def part_earlier(using: Sequence[Call], freeing: Sequence[Call]) -> bool:
    """Whether the script had left the line that freed, so that the interpreter only dispatched."""
    return bool(using and freeing) and calls.location(using[0]) not in map(calls.location, freeing)


def where_to_look(using: Sequence[Call], freeing: Sequence[Call], *, frees_again: bool) -> str:
    """The script's two lines."""
    use, free = (
        f"{each.function} ({calls.location(each)})" for each in map(site, (using, freeing))
    )
    again = "freed it again" if frees_again else "used it"
    return f"{HEADING}, {free} freed the object, and {use} {again}."


def test_line(test: str) -> str:
    """Goes under the headline."""
    return f"in the test {test}"
