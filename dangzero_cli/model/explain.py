"""A finding in the words of `common.sentences`, for every report format.

The words quote the program's names as they are: see `text.printable`.
"""

import os
import signal
from collections.abc import Sequence
from typing import Literal, NamedTuple

from dangzero_cli.common import bounds, data_names, scripts, sentences
from dangzero_cli.common.parting import Parting, where_to_look
from dangzero_cli.common.sentences import Facts
from dangzero_cli.common.short_names import short_name
from dangzero_cli.common.text import plural, sized
from dangzero_cli.model import inputs
from dangzero_cli.model.finding import Finding, Holder
from dangzero_cli.model.report import Crash
from dangzero_cli.model.stack import Stack

Role = Literal["access", "free", "alloc"]

_LISTED_RUNS = 8


class Moment(NamedTuple):
    """One of a finding's stacks, with its heading."""

    role: Role
    heading: str
    stack: Stack

    @property
    def in_script(self) -> "Moment | None":
        """The same moment as the interpreter saw it."""
        stack = Stack(frames=self.stack.script, thread=self.stack.thread)
        return Moment(self.role, f"{self.heading}, in the script", stack) if stack.frames else None


def facts(finding: Finding) -> Facts:
    """What the sentences need to know."""
    target, stacks = finding.object, finding.stacks
    call, claim = finding.libc_call, finding.mismatch
    return Facts(
        kind=finding.kind,
        access=finding.access,
        size=target.size if target else None,
        offset=target.offset if target else None,
        in_pool=target is not None and target.pool is not None,
        called=stacks.access.entry if stacks.access else None,
        freed_by=stacks.free.entry if stacks.free else None,
        allocated_by=stacks.alloc.entry if stacks.alloc else None,
        region=finding.region,
        noticed=finding.noticed,
        libc_call=bounds.CallExtent(call.start, call.bytes) if call else None,
        claim=bounds.DeleteClaim(claim.size, claim.alignment, claim.new_alignment)
        if claim
        else None,
        from_canary=finding.from_canary,
        objects=finding.count,
        lost_bytes=finding.bytes or 0,
        indirect_bytes=finding.indirect_bytes or 0,
        leak_kind=finding.leak_kind,
    )


def headline(finding: Finding) -> str:
    """`use-after-free: read at offset 8 of a 24-byte object`."""
    return sentences.headline(facts(finding))


def sentence(finding: Finding) -> str:
    """The headline without the kind."""
    return sentences.sentence(facts(finding))


def moments(finding: Finding) -> list[Moment]:
    """The known stacks, the latest first: `Freed in thread 2, 1,204 allocations earlier`."""
    access, free, alloc = finding.stacks.access, finding.stacks.free, finding.stacks.alloc
    found = []
    if access:
        verb = sentences.access_verb(facts(finding))
        found.append(Moment("access", sentences.heading(verb, thread(access)), access))
    if free:
        verb = sentences.free_verb(finding.kind, free.entry)
        found.append(Moment("free", sentences.heading(verb, thread(free), _age(finding)), free))
    if alloc:
        found.append(Moment("alloc", sentences.heading("Allocated", thread(alloc)), alloc))
    return found


def thread(subject: Stack | Holder) -> str | None:
    """`thread 2 "janitor"`."""
    return sentences.thread(subject.thread, subject.thread_name)


def _age(finding: Finding) -> int | None:
    access, free = finding.stacks.access, finding.stacks.free
    if not (access and free and access.serial and free.serial):
        return None
    return max(access.serial - free.serial, 0) or None


def parting(finding: Finding) -> str | None:
    """Where to look for the fix: the function in which the two stacks part."""
    access, free = finding.stacks.access, finding.stacks.free
    if not (finding.parting and access and free):
        return None
    place = finding.parting
    among_callers = Parting(
        place.access - bool(access.entry), place.free - bool(free.entry), place.callbacks
    )
    return where_to_look(
        access.callers, free.callers, among_callers, frees_again=finding.kind == "double-free"
    )


def subject(finding: Finding) -> str | None:
    """What was touched, in the program's own terms. It is the first of the remarks."""
    target, stacks = finding.object, finding.stacks
    if not (target and finding.object_type):
        return None
    last = stacks.free or stacks.alloc
    where = last.site.location if last and last.site else None
    whole = data_names.the_object(f"`{finding.object_type}`", where, freed=bool(stacks.free))
    if finding.kind == "leak":
        return f"{'One' if finding.count > 1 else 'It'} is {whole}."
    if finding.noticed == "pointer":
        return None
    part = data_names.part_of(finding.object_field or "", whole, target.offset or 0, target.size)
    return data_names.it_touches(finding.access, part)


def remarks(finding: Finding) -> list[str]:
    """Whole sentences that qualify the finding."""
    found = [*filter(None, [subject(finding)]), *sentences.details(facts(finding))]
    access, free = finding.stacks.access, finding.stacks.free
    if access and free and access.script and free.script:
        again = finding.kind == "double-free"
        found.insert(0, scripts.where_to_look(access.script, free.script, frees_again=again))
    if overrun := finding.overrun_of:
        site = overrun.alloc.site if overrun.alloc else None
        found.append(sentences.overrun(overrun.offset, overrun.size, site.label if site else None))
    if stale := finding.stale_write_to:
        sites = (stack.site if stack else None for stack in (stale.alloc, stale.free))
        found.append(
            sentences.stale_write(stale.size, *(site.label if site else None for site in sites))
        )
    if finding.poisoned:
        found.append(sentences.POISONED)
    if finding.noticed:
        found.append(sentences.earlier_access(finding.kind, finding.noticed))
    if len(finding.bytes_by_run) > 1:
        found.append(_bytes_by_run(finding.bytes_by_run))
    if len(finding.processes) > 1 and (smallest := inputs.smallest(finding.processes)):
        found.append(
            f"The smallest of its {len(finding.processes):,} inputs is {smallest.path} "
            f"({plural(smallest.size, 'byte')})."
        )
    if finding.absorbed:
        found.append(sentences.ABSORBED)
    if finding.known:
        found.append("This bug is in the baseline.")
    return found


def _bytes_by_run(shares: Sequence[tuple[int, int]]) -> str:
    sizes = {lost for _, lost in shares}
    total = f"This is the sum of {len(shares):,} runs"
    if len(sizes) == 1:
        return f"{total}: {plural(min(sizes), 'byte')} in each."
    if len(shares) > _LISTED_RUNS:
        return f"{total}: from {min(sizes):,} to {max(sizes):,} bytes in each."
    each = ", ".join(f"{plural(lost, 'byte')} in run {run + 1}" for run, lost in shares)
    return f"{total}: {each}."


def holder(place: Holder) -> str:
    """`global pending_timer.session`, `local alice, in main (thread 1)`."""
    owner = thread(place) or "a thread"
    if place.kind == "heap":
        return _heap_holder(place)
    if place.kind != "global":
        where = "stack" if place.kind == "stack" else f"register {place.name}"
        if not place.function:
            return f"{where} of {owner}"
        what = f"local {place.variable}" if place.variable else where
        return (
            f"{'temporary' if place.temporary else what}, in {short_name(place.function)} ({owner})"
        )
    name = place.variable or (place.name and place.name + f"+{place.offset}" * bool(place.offset))
    if place.address is None:
        return f"thread-local {name}, of {owner}" if name else f"thread-local storage of {owner}"
    if name:
        return f"global {name}"
    if place.module:
        return f"global at {os.path.basename(place.module)}+{place.address:#x}"
    return f"the program's own mapping, at {place.address:#x}"


def _heap_holder(place: Holder) -> str:
    site = place.alloc.site if place.alloc else None
    whole = f"the `{place.type}`" if place.type else sized(place.size or 0)
    part = data_names.part(place.field or "")
    where = f"{part} of {whole}" if part else sentences.place(place.offset, whole)
    return f"heap, {where}" + (f" allocated in {site.label}" if site else "")


def crash(event: Crash) -> str:
    """A fatal signal that is no finding."""
    if event.from_canary:
        return f"crash: {signal.Signals(event.signal).name}. {bounds.FROM_CANARY.rstrip('.')}"
    name = signal.Signals(event.signal).name
    if event.address is not None:
        return f"crash: {name} at address {event.address:#x}, which is in no freed object"
    if event.signal == signal.SIGSYS:
        return f"crash: {name}, as for a system call that a sandbox forbids"
    return f"crash: {name} with no address: a pointer is not canonical, or the signal was sent"
