"""`dangzero why`: a finding, in the words that `dangzero run` has for it and then some."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator

import gdb
from dangzero_cli.common import data_names, scripts, sentences
from dangzero_cli.common.calls import own_index
from dangzero_cli.common.parting import find_parting, where_to_look
from dangzero_cli.common.sentences import Facts
from dangzero_cli.common.short_names import short_name
from dangzero_gdb.errors import RefusalError
from dangzero_gdb.program import frames, places
from dangzero_gdb.program.runtime import Runtime, no_calls, register, unsigned
from dangzero_gdb.story import contents, history, naming, origin, words
from dangzero_gdb.story.naming import Name
from dangzero_gdb.tables.findings import Finding, recent_findings
from dangzero_gdb.tables.objects import HeapObject, Moment

_DEEPEST_FRAME = 64
_FAULT_SIGNALS = (7, 11)  # SIGBUS and SIGSEGV
_SI_KERNEL, _NO_ADDRESS = 0x80, -1

# The write that `rerun overflow` caught last, of which the runtime knows nothing yet.
_caught: list[Finding] = []


def remember(finding: Finding) -> None:
    _caught[:] = [finding]


def current_finding(runtime: Runtime) -> Finding:
    """The selected thread's if it has one, or else the latest."""
    recent, thread = recent_findings(runtime), frames.control_block()
    recent = [each for each in _caught if frames.find(each.pc, each.sp)] + recent
    own = next((each for each in recent if each.thread == thread), None)
    if own and frames.find(own.pc, own.sp):
        return own
    address = _fault_address()
    if address is not None and (found := _undiagnosed(runtime, address)):
        return found
    if address == _NO_ADDRESS:
        raise RefusalError("the fault has no address, as for a pointer that is not canonical")
    if address is not None:
        raise RefusalError(f"the fault at {address:#x} is in no freed object")
    if not recent:
        raise RefusalError("there is no finding in this process so far")
    return own or recent[0]


def select_guilty_frame(finding: Finding) -> gdb.Frame | None:
    """Select the thread and the user's own frame, and return the frame that did it.

    None if the program has moved on."""
    selected = gdb.selected_thread()
    for _ in frames.each_thread():
        if frames.control_block() == finding.thread:
            guilty = (
                frames.find(finding.pc, finding.sp) if finding.pc else frames.caller_of_runtime()
            )
            if guilty:
                frames.user_frame(guilty, freeing=finding.access == "free").select()
                return guilty
    selected.switch()
    return None


def explain(runtime: Runtime, finding: Finding) -> list[str]:
    """Leaves the selection as it was."""
    with frames.selection_kept(), no_calls():
        guilty = select_guilty_frame(finding)
        summary = [f"dangzero: {sentences.headline(_facts(runtime, finding))}"]
        if guilty and not finding.noticed:
            summary += _naming(runtime, finding, guilty)
        if guilty and (test := runtime.text("running_test")):
            summary.append(f"  {scripts.test_line(test)}")
        access = _access(runtime, finding, guilty)
        held = _held(runtime, finding.target) if finding.target else []
    now = finding.moment.serial or runtime.variable("allocation_serial")
    life = history.life(runtime, finding.target, now, finding.kind) if finding.target else []
    return list(words.paragraphs(summary, access, *life, held, _remarks(runtime, finding, guilty)))


def _fault_address() -> int | None:
    with contextlib.suppress(gdb.error):
        info = gdb.parse_and_eval("$_siginfo")
        if int(info["si_signo"]) in _FAULT_SIGNALS and int(info["si_code"]) > 0:
            if int(info["si_code"]) == _SI_KERNEL:
                return _NO_ADDRESS
            return unsigned(info["_sifields"]["_sigfault"]["si_addr"])
    return None


def _undiagnosed(runtime: Runtime, address: int) -> Finding | None:
    """GDB stopped at the signal itself, as it does before the extension is loaded."""
    target, frame = runtime.heap.find(address), gdb.newest_frame()
    if not (target and target.release and target.holds(address)):
        return None
    guilty = (frames.control_block(), frame.pc(), register(frame, "rsp"))
    return Finding("use-after-free", None, address, target, Moment(0, 0, 0), *guilty)


def _facts(runtime: Runtime, finding: Finding) -> Facts:
    target = finding.target
    return Facts(
        kind=finding.kind,
        access=finding.access,
        size=target.size if target and history.has_size(target) else None,
        offset=finding.address - target.address if target else None,
        called=finding.call_name or history.entry_of(runtime, finding.moment),
        freed_by=history.entry_of(runtime, target.release if target else None),
        allocated_by=history.entry_of(runtime, target.allocation if target else None),
        region=finding.region,
        noticed=finding.noticed,
        libc_call=finding.libc_call,
        claim=finding.claim,
        from_canary=finding.from_canary,
    )


def _naming(runtime: Runtime, finding: Finding, guilty: gdb.Frame) -> Iterator[str]:
    target = finding.target
    if not target or not history.has_size(target):
        return
    elsewhere = bool(finding.call_name) or not places.of_frame(guilty, {}).is_user
    name = naming.name_access(
        runtime, target, finding.address, passed=elsewhere or finding.access == "free"
    )
    kind = _type_name(runtime, target, name)
    if phrase := _phrase(name, finding, _the_object(runtime, target, kind), has_type=bool(kind)):
        yield f"  {data_names.it_touches(finding.access, phrase)}"


def _held(runtime: Runtime, target: HeapObject) -> list[str]:
    shape = naming.shape_of(runtime, target, []) if target.release else None
    return list(contents.paragraph(runtime, target, shape))


def _type_name(runtime: Runtime, target: HeapObject, name: Name) -> str | None:
    if name.shape:
        return str(name.shape)
    deleted = origin.deleted_class(
        origin.places_of(runtime, target.release and target.release.stack)
    )
    return deleted and f"`{short_name(deleted)}`"


def _the_object(runtime: Runtime, target: HeapObject, kind: str | None) -> str:
    moment = target.release if target.freed else target.allocation
    stack = origin.places_of(runtime, moment and moment.stack)
    where = stack[own_index(stack, freeing=target.freed) or 0].location if stack else None
    return data_names.the_object(kind or f"{target.size}-byte object", where, freed=target.freed)


def _phrase(name: Name, finding: Finding, whole: str, *, has_type: bool) -> str | None:
    assert finding.target
    offset, member = finding.address - finding.target.address, name.member
    if name.is_pointer:
        pointer = f"`{name.expression}`, which points {'into' if offset else 'to'} {whole}"
        return pointer if finding.access in ("free", "syscall") else f"through {pointer}"
    is_whole = finding.access == "free" and not offset
    if is_whole or not name.expression or (member and data_names.is_vtable(member.path)):
        path = member.path if member and not is_whole else ""
        return data_names.part_of(path, whole, offset, finding.target.size) if has_type else None
    path = member.public_path if member else ""
    if not finding.target.holds(finding.address):
        return f"`{name.expression}`, {'before' if offset < 0 else 'past the end of'} {whole}"
    return f"`{name.expression}`, {_part(path)} {whole}"


def _part(path: str) -> str:
    if path.startswith("["):
        return "a field in" if "." in path else "an element of"
    return "a field of" if path else "in"


def _access(runtime: Runtime, finding: Finding, guilty: gdb.Frame | None) -> list[str]:
    facts = _facts(runtime, finding)
    verb = sentences.access_verb(facts)
    if not guilty:
        return history.moment_lines(runtime, verb, finding.moment, None) if finding.pc else [verb]
    # With GDB's own numbers, for `frame N`.
    biases, shown = (
        runtime.depot.biases(),
        itertools.islice(frames.outwards(guilty), _DEEPEST_FRAME),
    )
    stack = places.without_start_up(places.of_frame(frame, biases) for frame in shown)
    lines = words.stack_lines(facts.called, stack, guilty.level() - bool(facts.called))
    script = places.of_script(runtime.depot.stack(finding.moment.stack))
    return [history.heading(runtime, verb, finding.moment), *lines, *scripts.lines(script)]


def _where_to_look(runtime: Runtime, finding: Finding) -> Iterator[str]:
    release = finding.target.release if finding.target else None
    if not release:
        return
    stacks = [runtime.depot.stack(each.stack) for each in (finding.moment, release)]
    again = finding.kind == "double-free"
    using, freeing = map(places.of_whole_stack, stacks)
    in_script = places.of_script(stacks[0]), places.of_script(stacks[1])
    parting = find_parting(using, freeing) if release.thread == finding.moment.thread else None
    if parting and (freeing[parting.freeing].is_user or not scripts.part_earlier(*in_script)):
        yield where_to_look(using, freeing, parting, frees_again=again)
    if all(in_script):
        yield scripts.where_to_look(*in_script, frees_again=again)


def _remarks(runtime: Runtime, finding: Finding, guilty: gdb.Frame | None) -> Iterator[str]:
    yield from _where_to_look(runtime, finding)
    yield from sentences.details(_facts(runtime, finding))
    if other := finding.overrun_of:
        site = origin.site(origin.places_of(runtime, other.allocation and other.allocation.stack))
        yield sentences.overrun(
            finding.overrun_address - other.address, other.size, site and site.label
        )
    if finding.noticed:
        yield sentences.earlier_access(finding.kind, finding.noticed)
    if finding.absorbed:
        yield sentences.ABSORBED
    if not guilty:
        yield "This is the latest finding; the program has gone on since."
