"""The sentences about a finding. They quote the program's names as they are: see `printable`."""

from __future__ import annotations

from typing import NamedTuple

from dangzero_cli.common import bounds
from dangzero_cli.common.text import plural, sized

POISONED = (
    'The kernel may have logged this as "MCE: Killing ... due to hardware memory corruption". '
    "The hardware is sound, and --revoke mprotect logs nothing."
)
ABSORBED = "--mode survive absorbed this bug, and the program went on."

_ACCESSES = {"read": "read", "write": "write", "execute": "call", "syscall": "system call"}
_REGIONS = {"stack": "a stack address", "global": "a global's address"}
_NOTICED = {
    "free": "Noticed when it was freed",
    "neighbour": "Noticed when its neighbour was freed",
    "exit": "Noticed at exit",
    "compaction": "Noticed when its page was compacted",
    "batch": "Noticed when its batch was revoked",
    "pointer": "Noticed when a pointer from it was followed",
}
_LEAKS = {
    "indirect": "only lost objects point to",
    "possible": "no pointer reaches by the start",
    "reachable": "the program could still reach, but did not free",
}
_REALLOCATORS = ("realloc", "reallocarray")


class Facts(NamedTuple):
    """What the sentences need of a finding. What is not known is None."""

    kind: str
    access: str | None = None
    size: int | None = None
    offset: int | None = None
    in_pool: bool = False
    # How each of the three stacks entered the runtime, such as "realloc".
    called: str | None = None
    freed_by: str | None = None
    allocated_by: str | None = None
    region: str | None = None
    noticed: str | None = None
    libc_call: bounds.CallExtent | None = None
    claim: bounds.DeleteClaim | None = None
    from_canary: bool = False
    # Of a leak.
    objects: int = 0
    lost_bytes: int = 0
    indirect_bytes: int = 0
    leak_kind: str | None = None


def headline(facts: Facts) -> str:
    """`use-after-free: read at offset 8 of a 24-byte object`."""
    return f"{facts.kind}: {sentence(facts)}"


def sentence(facts: Facts) -> str:
    """What happened, in one sentence that starts in lower case and has no full stop."""
    if facts.kind == "leak":
        return _leak(facts)
    if facts.kind == "invalid-free":
        return _invalid_free(facts)
    if facts.kind == "mismatched-free":
        what = bounds.mismatch(facts.allocated_by or "malloc", facts.claim)
        return f"{_releaser(facts)} of {_an_object(facts)} {what}"
    if facts.noticed == "pointer":
        return f"read of a pointer from {_an_object(facts)}"
    if facts.libc_call:
        where = "outside every object" if facts.size is None else _place(facts)
        return f"{facts.access} {where}, in {facts.called}"
    moved = facts.freed_by in _REALLOCATORS
    first_free = "realloc had freed" if moved else "was already freed"
    if facts.kind == "double-free":
        return f"{_releaser(facts)} of {_an_object(facts)} that {first_free}"
    access = f"{_ACCESSES.get(facts.access or '', 'access')} {_place(facts)}"
    return f"{access} that {first_free}" if moved and facts.kind == "use-after-free" else access


def details(facts: Facts) -> list[str]:
    """Whole sentences that add to the headline."""
    if facts.libc_call:
        function, access = facts.called or "libc", facts.access or "use"
        return bounds.call_remarks(function, access, facts.size, facts.libc_call)
    if facts.kind == "mismatched-free":
        return [bounds.mismatch_cure(facts.allocated_by or "malloc", facts.claim)]
    return [bounds.FROM_CANARY] if facts.from_canary else []


def _releaser(facts: Facts) -> str:
    return bounds.plain_name(facts.called or "free")


def _leak(facts: Facts) -> str:
    lost = f"{plural(facts.lost_bytes, 'byte')} in {plural(facts.objects, 'object')}"
    text = f"{lost} that {_LEAKS.get(facts.leak_kind or '', 'nothing points to')}"
    if facts.indirect_bytes:
        text += f", and {plural(facts.indirect_bytes, 'byte')} reached only from there"
    return text


def _invalid_free(facts: Facts) -> str:
    call = _releaser(facts)
    if facts.offset is not None:
        return f"{call} of a pointer {_place(facts)}"
    return f"{call} of {_REGIONS.get(facts.region or '', 'an address')} that was never allocated"


def _place(facts: Facts) -> str:
    return place(facts.offset, _an_object(facts))


def _an_object(facts: Facts) -> str:
    if facts.size is None:
        return "an object"
    return sized(facts.size, "pool object" if facts.in_pool else "object")


def place(offset: int | None, an_object: str) -> str:
    """`at offset 8 of a 24-byte object`."""
    return f"in {an_object}" if offset is None else f"at offset {offset} of {an_object}"


def access_verb(facts: Facts) -> str:
    """How the heading of the access stack starts."""
    if facts.noticed:
        return _NOTICED.get(facts.noticed, "Noticed")
    if facts.kind == "double-free":
        return "Freed again"
    return "Freed" if facts.kind in ("invalid-free", "mismatched-free") else "Used"


def free_verb(kind: str | None, freed_by: str | None) -> str:
    """How the heading of the freeing stack starts."""
    verb = "First freed" if kind == "double-free" else "Freed"
    return f"{verb} by realloc" if freed_by in _REALLOCATORS else verb


def thread(number: int | None, name: str | None) -> str | None:
    """`thread 2 "janitor"`."""
    named = f' "{name}"' if name else ""
    return f"thread {number}{named}" if number else None


def heading(verb: str, in_thread: str | None, allocations_since: int | None = None) -> str:
    """`Freed in thread 2, 1,204 allocations earlier`."""
    text = f"{verb} in {in_thread}" if in_thread else verb
    if allocations_since is None:
        return text
    if allocations_since <= 0:
        return f"{text}, with no allocation since"
    return f"{text}, {plural(allocations_since, 'allocation')} earlier"


def earlier_access(kind: str, noticed: str) -> str:
    """For a finding that was noticed by the traces that it left."""
    if noticed in ("batch", "pointer"):
        access = "write" if noticed == "batch" else "read"
        return (
            f"The {access} came earlier, while the free waited in a queue. "
            "To stop at it, run again without --fast, or in `dangzero gdb`."
        )
    cure = "`dz rerun overflow` stops at it" if kind == "heap-overflow" else "it is a finding"
    return f"The write came earlier. In `dangzero gdb`, {cure}."


def stale_write(size: int | None, made_in: str | None, freed_in: str | None) -> str:
    """The other reading of a broken canary, where freed objects were opened again."""
    what = "an object" if size is None else sized(size)
    history = f", allocated in {made_in} and freed in {freed_in}," if made_in and freed_in else ""
    return (
        f"This could also be a use after free: {what}{history} had these bytes before, and was "
        "opened again when mappings ran short."
    )


def overrun(offset: int, size: int, made_in: str | None) -> str:
    """The other reading of an access that fell on a freed object, or between two live ones."""
    what = "an underrun" if offset < 0 else "an overrun"
    return f"This could also be {what}, at offset {offset}, of {sized(size)} that is still live" + (
        f", allocated in {made_in}." if made_in else "."
    )
