"""The sentences about a finding, shared by every report format.

They quote the program's names as they are: see `text.printable`.
"""

import os
import signal
from typing import Literal, NamedTuple

from dangzero_cli.model.finding import Finding, HeapObject, Holder
from dangzero_cli.model.report import Crash
from dangzero_cli.model.stack import Stack
from dangzero_cli.model.text import plural

Role = Literal["access", "free", "alloc"]

_ACCESSES = {"read": "read", "write": "write", "execute": "call", "syscall": "system call"}
_REGIONS = {"stack": "a stack address", "global": "a global's address"}
_NOTICED = {
    "free": "Noticed when it was freed",
    "neighbour": "Noticed when its neighbour was freed",
    "exit": "Noticed at exit",
    "compaction": "Noticed when its page was compacted",
}
_REALLOCATORS = ("realloc", "reallocarray")


class Moment(NamedTuple):
    """One of a finding's stacks, with its heading."""

    role: Role
    heading: str
    stack: Stack


def headline(finding: Finding) -> str:
    """`use-after-free: read at offset 8 of a 24-byte object`."""
    return f"{finding.kind}: {sentence(finding)}"


def sentence(finding: Finding) -> str:
    """What happened, in one sentence that starts in lower case and has no full stop."""
    target = finding.object
    if finding.kind == "leak":
        return _leak(finding)
    if finding.kind == "invalid-free":
        return _invalid_free(finding)
    if finding.kind == "double-free":
        return f"{_freer(finding)} of {_an_object(target)} that {_first_free(finding)}"
    access = _ACCESSES.get(finding.access or "", "access")
    if finding.kind == "heap-overflow":
        return f"{access} {_place(target)}"
    moved = f" that {_first_free(finding)}" if _freed_by_realloc(finding) else ""
    return f"{access} {_place(target)}{moved}"


def _leak(finding: Finding) -> str:
    lost = f"{plural(finding.bytes or 0, 'byte')} in {plural(finding.count, 'object')}"
    text = f"{lost} that nothing points to"
    if finding.indirect_bytes:
        text += f", and {plural(finding.indirect_bytes, 'byte')} reached only from there"
    return text


def _invalid_free(finding: Finding) -> str:
    if finding.object:
        return f"{_freer(finding)} of a pointer {_place(finding.object)}"
    what = _REGIONS.get(finding.region or "", "an address")
    return f"{_freer(finding)} of {what} that was never allocated"


def _freer(finding: Finding) -> str:
    access = finding.stacks.access
    return access.entry if access and access.entry else "free"


def _freed_by_realloc(finding: Finding) -> bool:
    return finding.stacks.free is not None and finding.stacks.free.entry in _REALLOCATORS


def _first_free(finding: Finding) -> str:
    return "realloc had freed" if _freed_by_realloc(finding) else "was already freed"


def _place(target: HeapObject | None) -> str:
    if target is None or target.offset is None:
        return f"in {_an_object(target)}"
    return f"at offset {target.offset} of {_an_object(target)}"


def _an_object(target: HeapObject | None) -> str:
    if target is None:
        return "an object"
    return _sized(target.size, "object" if target.pool is None else "pool object")


def _sized(size: int, noun: str) -> str:
    leading = f"{size:,}".partition(",")[0]
    article = "an" if leading.startswith("8") or leading in ("11", "18") else "a"
    return f"{article} {size}-byte {noun}"


def moments(finding: Finding) -> list[Moment]:
    """The known stacks, the latest first: `Freed in thread 2, 1,204 allocations earlier`."""
    stacks = finding.stacks
    found = []
    if stacks.access:
        found.append(
            Moment("access", _access_verb(finding) + _thread(stacks.access), stacks.access)
        )
    if stacks.free:
        verb = "First freed" if finding.kind == "double-free" else "Freed"
        verb += " by realloc" if _freed_by_realloc(finding) else ""
        found.append(Moment("free", verb + _thread(stacks.free) + _age(finding), stacks.free))
    if stacks.alloc:
        found.append(Moment("alloc", "Allocated" + _thread(stacks.alloc), stacks.alloc))
    return found


def _access_verb(finding: Finding) -> str:
    if finding.noticed:
        return _NOTICED.get(finding.noticed, "Noticed")
    return {"double-free": "Freed again", "invalid-free": "Freed"}.get(finding.kind, "Used")


def _thread(stack: Stack) -> str:
    return "" if stack.thread is None else f" in thread {stack.thread}"


def _age(finding: Finding) -> str:
    access, free = finding.stacks.access, finding.stacks.free
    if not (access and free and access.serial and free.serial) or access.serial <= free.serial:
        return ""
    return f", {plural(access.serial - free.serial, 'allocation')} earlier"


def parting(finding: Finding) -> str | None:
    """Where to look for the fix: the function in which the two stacks part."""
    access, free = finding.stacks.access, finding.stacks.free
    if not (finding.parting and access and free):
        return None
    using, freeing = access.frames[finding.parting.access], free.frames[finding.parting.free]
    if using.function is None:
        # Without names, one indirect call may have led to two different functions.
        return f"The stacks part at {freeing.location} (the free) and {using.location} (the use)."
    callee = free.frames[finding.parting.free - 1].function if finding.parting.free else None
    if callee == free.entry:
        freed = f"freed the object at {freeing.location}"
    else:
        freed = f"made a call at {freeing.location} that freed the object"
    again = "freed it again" if finding.kind == "double-free" else "used it"
    return f"{using.function} {freed}, then {again} at {using.location}."


def remarks(finding: Finding) -> list[str]:
    """Whole sentences that qualify the finding."""
    found = []
    if overrun := finding.overrun_of:
        site = overrun.alloc.site if overrun.alloc else None
        found.append(
            f"This could also be an overrun, at offset {overrun.offset}, of "
            f"{_sized(overrun.size, 'object')} that is still live"
            + (f", allocated in {site.label}." if site else ".")
        )
    if finding.absorbed:
        found.append("--mode survive absorbed this bug, and the program went on.")
    if finding.known:
        found.append("This bug is in the baseline.")
    return found


def holder(place: Holder) -> str:
    """`global pending_timer+16`, `register rbx of thread 1`."""
    thread = "a thread" if place.thread is None else f"thread {place.thread}"
    if place.kind == "stack":
        return f"stack of {thread}"
    if place.kind == "register":
        return f"register {place.name} of {thread}"
    if place.kind == "heap":
        site = place.alloc.site if place.alloc else None
        where = _place(HeapObject(size=place.size or 0, offset=place.offset))
        return f"heap, {where}" + (f" allocated in {site.label}" if site else "")
    if place.name:
        return f"global {place.name}" + (f"+{place.offset}" if place.offset else "")
    if place.module:
        return f"global at {os.path.basename(place.module)}+{place.address or 0:#x}"
    if place.address is None:
        return f"thread-local storage of {thread}"
    return f"the program's own mapping, at {place.address:#x}"


def crash(event: Crash) -> str:
    """A fatal signal that is no finding."""
    address = "" if event.address is None else f" at address {event.address:#x}"
    return f"crash: {signal.Signals(event.signal).name}{address}, which is in no freed object"
