"""Stopping where an object is allocated or freed: in this run, or in a new one.

A new run finds the object by its serial number, which the runtime compares by itself, so GDB has
nothing to do until then.
"""

from __future__ import annotations

import contextlib
import os
from typing import NamedTuple

import gdb
from dangzero_gdb.control import children, ide, overflow
from dangzero_gdb.errors import RefusalError
from dangzero_gdb.program.runtime import Runtime, ask, connection, quoted, write
from dangzero_gdb.story import history, origin, words
from dangzero_gdb.tables.findings import Finding
from dangzero_gdb.tables.layout import WORD
from dangzero_gdb.tables.objects import HeapObject, Moment

_ANOTHER_PATH = "dangzero: this run took another path"
_CURE = "`rerun` needs a program that allocates in the same order each time."
_NO_WRITE = (
    "dangzero: the watchpoints saw no write to the canary. They miss one by the kernel, by a child "
    "process or from a distant object; try `dangzero gdb --bounds after`, or `before`."
)


class Quarry(NamedTuple):
    """The faulting object, in terms that outlast its process."""

    lineage: bytes
    size: int
    allocation: Moment
    release: Moment | None
    made_by: tuple[object, ...]
    freed_by: tuple[object, ...] | None
    # If a canary showed the finding: the broken byte's addresses, as distances from the object.
    damage: tuple[int, ...]


class _State:
    quarry: Quarry | None = None
    # `free`, `alloc` or `overflow`, from the restart to the stop.
    goal: str | None = None
    trap: overflow.Trap | None = None
    # Whether this process is a rerun.
    is_rerun = False
    # The program that GDB started, which may have become another by exec.
    program: str | None = None
    started_pid = 0
    input_position: int | None = None


def remember_input() -> None:
    """A program that reads a file on its standard input must find it unread again."""
    with contextlib.suppress(OSError):
        _State.input_position = os.lseek(0, 0, os.SEEK_CUR)


def aim_at(runtime: Runtime, finding: Finding) -> None:
    """Make this finding's object the one that `restart` looks for."""
    target = finding.target
    _State.quarry = None
    if runtime.mode == "detect" and target and target.allocation and history.has_history(target):
        made_by = runtime.depot.stack(target.allocation.stack).signature
        freed_by = target.release and runtime.depot.stack(target.release.stack).signature
        is_overrun = finding.noticed and finding.kind == "heap-overflow"
        watched = overflow.places_to_watch(runtime, target, finding.address) if is_overrun else ()
        _State.quarry = Quarry(
            runtime.state("lineage"),
            target.size,
            target.allocation,
            target.release,
            made_by,
            freed_by,
            tuple(each - target.address for each in watched),
        )


def has_quarry() -> bool:
    return _State.quarry is not None


def restart(goal: str) -> None:
    """Run the program again, to the `free`, the `alloc` or the `overflow`."""
    assert _State.quarry
    if goal == "free" and not _State.quarry.release:
        raise RefusalError("the object of this finding was not freed; try `dangzero rerun alloc`")
    if goal == "overflow" and not _State.quarry.damage:
        raise RefusalError("no canary showed this finding, so it stopped at the access itself")
    if children.root().was_attached and connection() != "core":
        raise RefusalError("GDB did not start this program; start it with `dangzero gdb PROG`")
    if "libdangzero" not in ask("show environment LD_PRELOAD") and not _has_wrapper():
        raise RefusalError("`run` would not load the runtime; start with `dangzero gdb`")
    _remove_trap()
    with ide.session_kept():
        children.end_all()
        if gdb.selected_inferior().pid and connection() != "core":
            ask("kill")
    progspace = gdb.current_progspace()
    if _State.program and progspace and progspace.filename != _State.program:
        ask(f"file {quoted(_State.program)}")
    if _State.input_position is not None:
        os.lseek(0, _State.input_position, os.SEEK_SET)
    _State.goal = goal
    try:
        gdb.execute("run")
    except gdb.error:
        _State.goal = None
        raise


def watch_free(runtime: Runtime, target: HeapObject) -> None:
    """Have this process stop when it frees the object."""
    if connection() == "core":
        raise RefusalError("a core file cannot run")
    if target.freed:
        raise RefusalError("that object is already freed; `dangzero object` says where")
    if runtime.mode != "detect":
        raise RefusalError(f"--mode {runtime.mode} cannot stop at a free; use --mode detect")
    if not target.allocation or not history.has_history(target):
        raise RefusalError(history.no_history(runtime))
    serials = _watched(runtime) | {target.allocation.serial}
    if len(serials) > (most := len(runtime.state("watched")) // WORD):
        raise RefusalError(f"at most {most} objects can be watched at once")
    _set_watched(runtime, serials)


def on_start(runtime: Runtime) -> None:
    """The runtime has started in a process that GDB watches."""
    inferior = gdb.selected_inferior()
    if inferior.pid != _State.started_pid and inferior == children.root():
        _State.started_pid, _State.program = inferior.pid, inferior.progspace.filename
        _State.is_rerun = _State.goal is not None
        # A child of the last run may have been killed while it had GDB's attention.
        runtime.set_journal_word("summoner", 0)
    _ask_runtime(runtime)


def sets_trap(runtime: Runtime, address: int) -> bool:
    """At an allocation that was asked for. True if the program is to go on, to the overflow."""
    quarry, target = _State.quarry, runtime.heap.find(address)
    if not (_State.goal == "overflow" and quarry and target and _is_quarry(runtime, target)):
        return False
    _State.goal = None
    _ask_runtime(runtime)
    watched = tuple(target.address + each for each in quarry.damage)
    _State.trap = overflow.Trap(watched, silent=ide.stops_silently())
    return True


def sprung_trap() -> int | None:
    """The address of the write, if that is what the program has stopped for."""
    address = _State.trap.sprung_at if _State.trap else None
    if address:
        _remove_trap()
    return address


def on_arrival(runtime: Runtime, target: HeapObject, stack: int, serial: int) -> list[str]:
    """At an allocation or a free that was asked for. `stack` is the free's."""
    assert target.allocation
    quarry, goal = _State.quarry, _State.goal
    if not (quarry and goal and quarry.allocation.serial == target.allocation.serial):
        _set_watched(runtime, _watched(runtime) - {target.allocation.serial})
        return []
    _State.goal = None
    _ask_runtime(runtime)
    if not _is_quarry(runtime, target):
        site = origin.site(origin.places_of(runtime, target.allocation.stack))
        other = words.sized(target.size) + (f" from {site.label}" if site else "")
        return [
            f"{_ANOTHER_PATH}, and this is not the object that faulted: allocation "
            f"{quarry.allocation.serial:,} is now {other}.",
            _CURE,
        ]
    expected = (quarry.freed_by, quarry.release and quarry.release.serial)
    if goal == "free" and (runtime.depot.stack(stack).signature, serial) != expected:
        return [f"{_ANOTHER_PATH}: the object is freed in another place, or at another time."]
    return []


def on_finding(runtime: Runtime, finding: Finding) -> list[str]:
    """What there is to say about a rerun that has got as far as a finding."""
    before, goal, _State.goal = _State.quarry, _State.goal, None
    was_rerun, _State.is_rerun = _State.is_rerun, False
    aim_at(runtime, finding)
    if goal:
        _ask_runtime(runtime)
        return [f"{_ANOTHER_PATH}: it had a finding before it got there.", _CURE]
    now = _State.quarry
    if _remove_trap():
        return [_NO_WRITE]
    if was_rerun and before and (not now or now.allocation.serial != before.allocation.serial):
        return [f"{_ANOTHER_PATH}: the faulting object is not the one that it stopped at.", _CURE]
    return []


def on_exit() -> list[str]:
    goal, _State.goal = _State.goal, None
    is_unmet = _remove_trap() or goal
    return [f"{_ANOTHER_PATH}: it ended before it got there.", _CURE] if is_unmet else []


def _is_quarry(runtime: Runtime, target: HeapObject) -> bool:
    assert _State.quarry
    assert target.allocation
    made_by = runtime.depot.stack(target.allocation.stack).signature
    return (target.size, made_by) == (_State.quarry.size, _State.quarry.made_by)


def _remove_trap() -> bool:
    trap, _State.trap = _State.trap, None
    if trap:
        trap.remove()
    return trap is not None


def _has_wrapper() -> bool:
    return connection().endswith("remote") or bool(gdb.parameter("exec-wrapper"))


def _ask_runtime(runtime: Runtime) -> None:
    """The journal outlasts a process, so an old request is always overwritten."""
    quarry = _State.quarry
    first_stop = "alloc" if _State.goal == "overflow" else _State.goal
    for goal in ("alloc", "free"):
        serial = quarry.allocation.serial if quarry and goal == first_stop else 0
        runtime.set_journal_word(f"rerun_{goal}", serial)
    if quarry:
        write(runtime.journal_address("rerun_lineage"), quarry.lineage)


def _watched(runtime: Runtime) -> set[int]:
    return set(memoryview(runtime.state("watched")).cast("Q")) - {0}


def _set_watched(runtime: Runtime, serials: set[int]) -> None:
    data = b"".join(serial.to_bytes(WORD, "little") for serial in serials)
    write(runtime.state_address("watched"), data.ljust(len(runtime.state("watched")), b"\0"))
    runtime.write_word(runtime.state_address("stops_at_frees"), bool(serials or _State.goal))
