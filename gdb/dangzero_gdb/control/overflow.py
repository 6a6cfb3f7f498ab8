"""`dangzero rerun overflow`: hardware watchpoints on a canary, from its object's allocation on."""

from __future__ import annotations

import contextlib
import re

import gdb
from dangzero_gdb.errors import UnreadableError
from dangzero_gdb.program import frames, places
from dangzero_gdb.program.runtime import Runtime, ask, read, register
from dangzero_gdb.story import thread_names, words
from dangzero_gdb.tables.findings import Finding
from dangzero_gdb.tables.layout import WORD
from dangzero_gdb.tables.objects import HeapObject, Moment

_DEBUG_REGISTERS = 4
_WATCHED_TYPES = {1: "char", 2: "short", 4: "int", 8: "long long"}
# A store that does the same when it runs again, as either of GDB's two flavours spells it.
_PLAIN_STORE = re.compile(
    r"v?mov(?!s[bwlq]?\s+(%ds|\w+ PTR es))\w*\s+(.*,(%\w+:)?[-\w]*\(.*|\w+ PTR .*,.*)"
)


def places_to_watch(runtime: Runtime, target: HeapObject, damaged: int) -> tuple[int, ...]:
    """A watchpoint sees one virtual address, and a neighbour's pointer has another for the byte."""
    return (damaged, *runtime.heap.other_aliases(target, damaged))[:_DEBUG_REGISTERS]


class _Watchpoint(gdb.Breakpoint):
    def __init__(self, trap: Trap, address: int) -> None:
        # As many bytes as one register can watch. The first alone may be given its own value.
        self.address, self._trap = address, trap
        with_c = f"*({_WATCHED_TYPES[min(address & -address, WORD)]} *){address:#x}"
        super().__init__(with_c, gdb.BP_WATCHPOINT, gdb.WP_WRITE, internal=True)
        self.silent = trap.is_silent

    def stop(self) -> bool:
        return self._trap.judge(self.address)


class Trap:
    """The watchpoints of one rerun. `sprung_at` is the address that the program wrote through."""

    def __init__(self, addresses: tuple[int, ...], *, silent: bool) -> None:
        self.damaged, self.is_silent = addresses[0], silent
        self.sprung_at: int | None = None
        self._intact = self._canary()
        self._watchpoints: list[_Watchpoint] = []
        taken = sum(each.enabled for each in gdb.breakpoints() if _takes_a_register(each))
        language = gdb.parameter("language")
        ask("set language c")
        try:
            for address in addresses[: max(_DEBUG_REGISTERS - taken, 1)]:
                self._watchpoints.append(_Watchpoint(self, address))
        finally:
            ask(f"set language {language}")
        if self._watchpoints[0].type != gdb.BP_HARDWARE_WATCHPOINT:
            words.show(
                ["dangzero: without hardware watchpoints, GDB steps the program: it is slow."]
            )

    def judge(self, address: int) -> bool:
        """A neighbour's alias also changes as it comes and goes, which is no write."""
        now = self._canary()
        if not (now and self._intact) or now == self._intact:
            return False
        self.sprung_at = address + [a == b for a, b in zip(now, self._intact)].index(False)
        return True

    def remove(self) -> None:
        for each in self._watchpoints:
            if each.is_valid():
                each.delete()

    def _canary(self) -> bytes | None:
        with contextlib.suppress(UnreadableError):
            return read(self.damaged, min(self.damaged & -self.damaged, WORD))
        return None


def caught(runtime: Runtime, address: int) -> tuple[Finding, list[str]]:
    """The write at which a trap has stopped the program, and what has to be added about it."""
    notes = ["This is the write that broke the canary."]
    if not _back_to_the_store():
        pc = gdb.newest_frame().pc()
        if (line := gdb.find_pc_line(pc - 1).line) != gdb.find_pc_line(pc).line:
            notes.append(f"GDB stops after the instruction, which is on line {line}.")
    frame = gdb.newest_frame()
    now = Moment(0, thread_names.selected_number(runtime), runtime.variable("allocation_serial"))
    guilty = (frames.control_block(), frame.pc(), register(frame, "rsp"))
    return Finding(
        "heap-overflow", "write", address, runtime.heap.find(address), now, *guilty
    ), notes


def _back_to_the_store() -> bool:
    """A watchpoint stops after the instruction, often on the next line. True if we went back."""
    frame = gdb.newest_frame()
    after = frame.pc()
    symbol = places.symbol_at(after - 1)
    start = gdb.find_pc_line(after - 1).pc or (symbol and after - 1 - symbol[1])
    if not start:
        return False
    *_, last, following = [None, *frame.architecture().disassemble(start, after)]
    if not (last and following) or following["addr"] != after:
        return False
    # A string instruction stops between two of its rounds, and so is itself the guilty one.
    if str(following["asm"]).startswith("rep") or not _PLAIN_STORE.fullmatch(str(last["asm"])):
        return False
    gdb.newest_frame().select()
    ask(f"set var $pc = {last['addr']:#x}")
    return True


def _takes_a_register(point: gdb.Breakpoint) -> bool:
    return point.type not in (gdb.BP_BREAKPOINT, gdb.BP_WATCHPOINT, gdb.BP_CATCHPOINT)
