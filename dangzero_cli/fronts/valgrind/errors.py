"""Our findings and crashes as Memcheck's errors. Parsers match its phrases to the letter."""

from typing import NamedTuple

from dangzero_cli import suppressions
from dangzero_cli.common import sentences
from dangzero_cli.fronts.valgrind.instruction import access_size
from dangzero_cli.model import Access, Crash, Finding, Frame, Stack, Stacks, explain
from dangzero_cli.suppressions import valgrind_view
from dangzero_cli.suppressions.entry import Kind

_LEAKS = {
    "definite": ("Leak_DefinitelyLost", "definitely lost"),
    "indirect": ("Leak_IndirectlyLost", "indirectly lost"),
    "possible": ("Leak_PossiblyLost", "possibly lost"),
    "reachable": ("Leak_StillReachable", "still reachable"),
}
_INVALID_FREE = ("InvalidFree", "Invalid free() / delete / delete[] / realloc()")
_FREES = {
    "double-free": _INVALID_FREE,
    "invalid-free": _INVALID_FREE,
    "mismatched-free": ("MismatchedFree", "Mismatched free() / delete / delete []"),
}
_EARLIER = "dangzero: The first stack is where the damage was noticed. The write came earlier."


class Aside(NamedTuple):
    """A line under an error's stack, with a stack of its own."""

    text: str
    stack: Stack | None = None


class Error(NamedTuple):
    """What both the text and the XML say."""

    kind: str
    what: str
    stack: Stack
    asides: tuple[Aside, ...] = ()
    suppression: str = ""
    leaked: tuple[int, int] | None = None  # bytes and blocks


def innermost(stack: Stack, count: int) -> tuple[object, ...]:
    """The addresses of the first calls."""
    calls = [frame for frame in frames(stack) if not frame.inlined][:count]
    return tuple((frame.module, frame.offset, frame.function) for frame in calls)


def frames(stack: Stack, *, below_main: bool = False) -> tuple[Frame, ...]:
    """As Memcheck has them: `operator new` is the allocator, and not a caller of it."""
    operators = valgrind_view.operator_frames(stack) if stack.entry else 0
    return (stack.frames if below_main else stack.own_frames)[operators:]


def leak_phrase(kind: str) -> str:
    """`definitely lost`."""
    return _LEAKS[kind][1]


def of_finding(finding: Finding, instruction: str) -> Error:
    """Any finding but a leak. `instruction` has the bytes of the one that faulted, in hex."""
    stacks = finding.stacks
    stack = stacks.access or stacks.alloc or Stack()
    size = _size(stack, instruction)
    if finding.kind in _FREES:
        kind, what = _FREES[finding.kind]
    elif finding.is_system_call:
        kind = "SyscallParam"
        what = f"Syscall param {stack.entry}(buf) points to unaddressable byte(s)"
    else:
        kind, what = _access(finding.access, size)
    asides = [*_address(finding), *([Aside(_EARLIER)] if finding.noticed else [])]
    notes = (*sentences.details(explain.facts(finding)), explain.parting(finding))
    asides += (Aside(f"dangzero: {note}") for note in notes if note)
    entry = suppressions.generate(finding).replace(Kind.ADDR, f"Memcheck:Addr{size}")
    return Error(kind, what, stack, tuple(asides), entry)


def of_crash(crash: Crash, access: Access | None, instruction: str) -> Error:
    """Memcheck reports a wild access as an error before it lets the process die."""
    stack = crash.stack or Stack()
    where = "The address is unknown: it is not canonical, or the signal was sent"
    if crash.address is not None:
        where = f"Address {crash.address:#x} is not stack'd, malloc'd or (recently) free'd"
    return Error(*_access(access, _size(stack, instruction)), stack, (Aside(where),))


def of_leak(leak: Finding, number: int, total: int) -> Error:
    """A loss record."""
    kind, phrase = _LEAKS[leak.leak_kind or "definite"]
    direct, indirect = leak.bytes or 0, leak.indirect_bytes or 0
    parts = f" ({direct:,} direct, {indirect:,} indirect)" if indirect else ""
    what = (
        f"{direct + indirect:,}{parts} bytes in {leak.count:,} blocks are {phrase} "
        f"in loss record {number:,} of {total:,}"
    )
    stack = leak.stacks.alloc or Stack()
    entry = suppressions.generate(leak)
    return Error(kind, what, stack, (), entry, (direct + indirect, leak.count))


def _access(access: Access | None, size: int) -> tuple[str, str]:
    if access == "execute":
        return "InvalidJump", "Jump to the invalid address stated on the next line"
    verb = "write" if access == "write" else "read"
    return f"Invalid{verb.title()}", f"Invalid {verb} of size {size}"


def _size(stack: Stack, instruction: str) -> int:
    # Memcheck's own string functions go byte by byte, where libc's read whole vectors.
    in_string_function = stack.callers and valgrind_view.string_function(stack.callers[0])
    return 1 if in_string_function else access_size(instruction)


def _address(finding: Finding) -> list[Aside]:
    address, target = f"Address {finding.address or 0:#x} is", finding.object
    if target is None:
        return [Aside(f"{address} {_region(finding.region, finding.stacks)}")]
    offset, stacks = target.offset or 0, finding.stacks
    if offset < 0:
        place = f"{-offset:,} bytes before"
    elif offset >= max(target.size, 1) or finding.kind == "heap-overflow":
        place = f"{max(offset - target.size, 0):,} bytes after"
    else:
        place = f"{offset:,} bytes inside"
    block = f"{address} {place} a block of size {target.size:,}"
    if stacks.free is None and finding.kind not in ("use-after-free", "double-free"):
        return [Aside(f"{block} alloc'd", stacks.alloc)]
    return [Aside(f"{block} free'd", stacks.free), Aside("Block was alloc'd at", stacks.alloc)]


def _region(region: str | None, stacks: Stacks) -> str:
    if region == "stack":
        return f"on thread {(stacks.access and stacks.access.thread) or 1}'s stack"
    if region == "global":
        return "in the Data segment of the program or of a library"
    return "not stack'd, malloc'd or (recently) free'd"
