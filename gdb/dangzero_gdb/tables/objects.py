"""An object, whichever heap it is in."""

from __future__ import annotations

from typing import NamedTuple


class Moment(NamedTuple):
    """When something happened to an object. What is not known is 0."""

    stack: int
    thread: int
    serial: int


class HeapObject(NamedTuple):
    """An object without an alias has no history, and once freed no size either."""

    address: int
    size: int
    freed: bool = False
    allocation: Moment | None = None
    release: Moment | None = None

    def holds(self, address: int) -> bool:
        return 0 <= address - self.address < self.size

    def reaches(self, address: int) -> bool:
        """Counts the address just past the end, as C does."""
        return 0 <= address - self.address <= self.size


class Live(NamedTuple):
    """A live object in brief, as there may be millions."""

    address: int
    size: int
    stack: int | None
