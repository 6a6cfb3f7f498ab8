"""Correct use of the types and the operations that the Python bugs misuse."""

from collections import OrderedDict, deque


class Chore:
    def __eq__(self, other):
        return other == "sweep"


class Mark:
    def __index__(self):
        return ord(";")


def work(rounds):
    chores, cache = deque(), OrderedDict()
    for number in range(rounds):
        chores.append(Chore())
        chores.index("sweep")
        chores.pop()
        cache[f"key{number}"] = number
        if len(cache) > 3:
            del cache[next(iter(cache))]
        cache.copy()
        frame = bytearray(b"header;" * 40)
        frame.count(Mark())
        frame.extend(bytes(4000))


work(8000)
