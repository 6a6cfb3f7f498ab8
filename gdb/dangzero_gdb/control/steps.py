"""Steps that end where the user has no business: in the runtime, or after one of its own.

--keep-going gets past a stale access by a single step. Its SIGTRAP stops GDB, which cannot be told
to pass that signal without passing those of its own breakpoints too. So we hand each one back.
gdbserver would swallow that trap unless it comes at a breakpoint, so there we put one in its way.
"""

import re

import gdb
from dangzero_gdb.control import ide
from dangzero_gdb.errors import UnreadableError
from dangzero_gdb.program import frames
from dangzero_gdb.program import runtime as runtimes
from dangzero_gdb.story import words

_TRAP_FLAG = 1 << 8
_JUMP_THROUGH_MEMORY = re.compile(r"(\w+ +)*(call|jmp|ret)")


class _Landing(gdb.Breakpoint):
    """Where a step of the runtime's may end."""

    def __init__(self, address: int) -> None:
        super().__init__(f"*{address:#x}", internal=True)
        self.silent = True

    def stop(self) -> bool:
        return is_runtimes()


class _State:
    is_handing_back = False
    trapped_again = False
    is_quiet = False


_landings: dict[int, _Landing] = {}


def leave_runtime() -> None:
    """GDB steps the innermost frame, but the user was shown their own."""
    if frames.in_runtime(gdb.newest_frame()):
        callee = frames.user_frame(frames.caller_of_runtime(), freeing=True).newer()
        if callee:
            callee.select()
            gdb.execute("finish")


def keep_quiet() -> None:
    """The user has chosen other bugs, and need not hear of the steps past these."""
    _State.is_quiet = True


def expect(pc: int, word: int) -> None:
    """The runtime is about to step the instruction at `pc`, which will meet `word` in memory."""
    (instruction,) = gdb.newest_frame().architecture().disassemble(pc)
    places = {pc + int(instruction["length"])}
    if _JUMP_THROUGH_MEMORY.match(str(instruction["asm"])) and _is_readable(word):
        places.add(word)
    _landings.update({place: _Landing(place) for place in places - _landings.keys()})


def _is_readable(address: int) -> bool:
    try:
        return bool(runtimes.read(address, 1))
    except UnreadableError:
        return False


def has_landed(event: gdb.StopEvent) -> bool:
    """Whether only the end of the runtime's step has stopped the program."""
    hit = event.breakpoints if isinstance(event, gdb.BreakpointEvent) else ()
    return bool(hit) and all(isinstance(each, _Landing) for each in hit)


def is_runtimes() -> bool:
    """At a stop that has no other reason. GDB's own steps do not show in the flags."""
    if runtimes.connection() == "core" or not runtimes.find():
        return False
    return bool(runtimes.register(gdb.newest_frame(), "eflags") & _TRAP_FLAG)


def hand_back() -> None:
    """Go on to the next real stop. A loop, as each stop calls this again from within."""
    while _landings:
        _landings.popitem()[1].delete()
    if _State.is_handing_back:
        _State.trapped_again = True
    else:
        ide.go_on(_hand_back_all)


def _hand_back_all() -> None:
    if not _State.is_quiet:
        words.show(["dangzero: that was --keep-going's step past the access; continuing."])
    _State.is_handing_back = _State.trapped_again = True
    try:
        while _State.trapped_again:
            _State.trapped_again = False
            printed = runtimes.ask("signal SIGTRAP")
        for line in printed.splitlines(keepends=True):
            gdb.write(line)
    finally:
        _State.is_handing_back = False
