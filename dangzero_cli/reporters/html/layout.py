"""Where the parts of the object's picture go, in percentages of its width."""

from typing import NamedTuple

from dangzero_cli.model.finding import Finding

_LEFT, _RIGHT = 2.0, 98.0
# An offset outside the object is drawn in a margin, not to scale: it may be pages away.
_MARGIN = 22.0
_NARROWEST_MARK = 1.5
_MOST_BYTES_DRAWN = 64
_WORD = 8


class Box(NamedTuple):
    """A stretch of the picture."""

    x: float
    width: float

    @property
    def centre(self) -> float:
        """Its middle."""
        return self.x + self.width / 2


class Layout(NamedTuple):
    """The picture."""

    body: Box
    cells: list[float]  # the lines between bytes
    ticks: dict[int, float]  # the offsets that are written out
    touched: Box | None
    outside: Box | None  # the margin, if the touched byte is not in the object
    pointers: list[float]  # where holders point
    caption: str


def draw(finding: Finding) -> Layout | None:
    """Lay out the finding's object, if it has one."""
    if finding.object is None:
        return None
    size = finding.object.size
    offset = None if finding.kind == "leak" else finding.object.offset
    is_outside = offset is not None and not 0 <= offset < size and finding.kind != "double-free"
    body, outside = _split(offset if is_outside else None)

    def position(byte: int) -> float:
        return body.x + body.width * min(max(byte, 0), size) / max(size, 1)

    drawn = range(1, size) if size <= _MOST_BYTES_DRAWN else range(0)
    words = [byte for byte in drawn if byte % _WORD == 0 and size - byte >= _WORD / 2]
    targets = {holder.points_to for holder in finding.holders if holder.points_to is not None}
    return Layout(
        body=body,
        cells=[position(byte) for byte in drawn],
        ticks={byte: position(byte) for byte in (0, *words, size)},
        touched=None if offset is None else _touched(offset, size, body, outside),
        outside=outside,
        pointers=[position(target) for target in sorted(targets)],
        caption=_caption(offset, size) if is_outside and offset is not None else "",
    )


def _split(outside_offset: int | None) -> tuple[Box, Box | None]:
    width = _RIGHT - _LEFT
    if outside_offset is None:
        return Box(_LEFT, width), None
    if outside_offset < 0:
        return Box(_LEFT + _MARGIN, width - _MARGIN), Box(_LEFT, _MARGIN)
    return Box(_LEFT, width - _MARGIN), Box(_RIGHT - _MARGIN, _MARGIN)


def _touched(offset: int, size: int, body: Box, outside: Box | None) -> Box:
    byte_width = body.width / max(size, 1)
    width = max(byte_width, _NARROWEST_MARK)
    if outside is None:
        return Box(min(body.x + offset * byte_width, _RIGHT - width), width)
    width = min(width, _MARGIN / 4)
    if offset == size:
        return Box(outside.x, width)
    return Box(body.x - width if offset == -1 else outside.centre - width / 2, width)


def _caption(offset: int, size: int) -> str:
    if offset < 0:
        return (
            "the byte before its start" if offset == -1 else f"{-offset:,} bytes before its start"
        )
    if offset == size:
        return "the first byte past its end"
    return f"{offset - size + 1:,} bytes past its last"
