"""The single step by which --keep-going gets past a stale access.

Its SIGTRAP stops GDB, which cannot be told to pass that signal without passing those of its own
breakpoints too. So we hand each one back.
"""

import gdb
from dangzero_gdb.program import runtime as runtimes
from dangzero_gdb.story import words

_TRAP_FLAG = 1 << 8


class _State:
    is_handing_back = False
    trapped_again = False


def is_runtimes() -> bool:
    """At a stop that has no other reason. GDB's own steps do not show in the flags."""
    if runtimes.connection() == "core" or not runtimes.find():
        return False
    return bool(runtimes.register(gdb.newest_frame(), "eflags") & _TRAP_FLAG)


def hand_back() -> None:
    """Go on to the next real stop. A loop, as each stop calls this again from within."""
    if _State.is_handing_back:
        _State.trapped_again = True
        return
    words.show(["dangzero: that was --keep-going's step past the access; continuing."])
    _State.is_handing_back = _State.trapped_again = True
    try:
        while _State.trapped_again:
            _State.trapped_again = False
            printed = runtimes.ask("signal SIGTRAP")
        gdb.write(printed)
    finally:
        _State.is_handing_back = False
