"""Which of many address ranges hold an address."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from operator import itemgetter
from typing import Generic, TypeVar

T = TypeVar("T")


class RangeMap(Generic[T]):
    """Half-open ranges with a value each. They may nest and overlap."""

    def __init__(self, ranges: Iterable[tuple[int, int, T]]) -> None:
        self._ranges = sorted(ranges, key=itemgetter(0))
        self._furthest_end = list(accumulate(map(itemgetter(1), self._ranges), max))

    def holding(self, address: int) -> Iterator[T]:
        """The values of the ranges that hold the address, the latest start first."""
        index = bisect_right(self._ranges, address, key=itemgetter(0)) - 1
        while index >= 0 and self._furthest_end[index] > address:
            _, end, value = self._ranges[index]
            if end > address:
                yield value
            index -= 1

    def get(self, address: int) -> T | None:
        return next(self.holding(address), None)
