"""Where the parts of the timeline go: a lane for each thread, and an event in each column.

Horizontal positions are percentages, so that the drawing stretches and its text does not.
"""

from itertools import pairwise
from typing import NamedTuple

from dangzero_cli import schema
from dangzero_cli.model import explain
from dangzero_cli.model.finding import Finding
from dangzero_cli.model.stack import Stack
from dangzero_cli.model.text import plural

_FIRST_LANE_Y = 30
_LANE_HEIGHT = 34
_BOTTOM_MARGIN = 14

_USES = {"read": "Read", "write": "Written", "execute": "Called", "syscall": "Given to the kernel"}


class Event(NamedTuple):
    """A moment in the object's life."""

    role: str
    title: str
    stack: Stack | None
    x: float
    y: int


class Span(NamedTuple):
    """The time between two events."""

    state: str
    label: str
    start: Event
    end: Event


class Timeline(NamedTuple):
    """The drawing."""

    lanes: dict[str, int]  # the height of each, by its name
    events: list[Event]
    spans: list[Span]
    height: int


def draw(finding: Finding) -> Timeline:
    """Lay out the life of the finding's object."""
    story = _story(finding)
    untimed = "access" if finding.noticed else "exit"
    names = dict.fromkeys(_lane(stack) for role, _, stack in story if role != untimed)
    lanes = {name: _FIRST_LANE_Y + index * _LANE_HEIGHT for index, name in enumerate(names)}
    events = [
        Event(
            role, title, stack, _centre(index, len(story)), lanes.get(_lane(stack), _FIRST_LANE_Y)
        )
        for index, (role, title, stack) in enumerate(story)
    ]
    roles = [event.role for event in events]
    spans = [
        _span(start, end, "free" in roles[: index + 1])
        for index, (start, end) in enumerate(pairwise(events))
    ]
    return Timeline(lanes, events, spans, max(lanes.values()) + _BOTTOM_MARGIN)


def _story(finding: Finding) -> list[tuple[str, str, Stack | None]]:
    """What must have happened, in order, whether or not its stack was recorded."""
    stacks = finding.stacks
    story = []
    if finding.object or finding.kind != "invalid-free":
        story.append(("alloc", "Allocated", stacks.alloc))
    if finding.kind == "leak":
        return [*story, ("exit", "Unreachable at exit", None)]
    if stacks.free or finding.kind in ("use-after-free", "double-free"):
        story.append(("free", "Freed", stacks.free))
    if finding.noticed:
        # A canary shows the damage later, so the stack is not the culprit's.
        verb = "Read" if finding.access == "read" else "Written"
        return [*story, ("access", verb, None), ("noticed", "Damage noticed", stacks.access)]
    return [*story, ("access", _last_title(finding), stacks.access)]


def _last_title(finding: Finding) -> str:
    if finding.kind == "double-free":
        return "Freed again"
    if finding.releases:
        return schema.KINDS[finding.kind].title
    return _USES.get(finding.access or "", "Used")


def _lane(stack: Stack | None) -> str:
    return (stack and explain.thread(stack)) or "thread ?"


def _centre(column: int, columns: int) -> float:
    return (column + 0.5) * 100 / columns


def _span(start: Event, end: Event, has_been_freed: bool) -> Span:
    state = "freed" if has_been_freed else "live"
    first, last = (event.stack.serial if event.stack else None for event in (start, end))
    passed = last - first if first and last else 0
    return Span(state, plural(passed, "allocation") if passed > 0 else "", start, end)
