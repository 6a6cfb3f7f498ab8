"""`dangzero object`: an object's life."""

from __future__ import annotations

from collections.abc import Iterator

from dangzero_cli.common import scripts, sentences
from dangzero_gdb.errors import RefusalError
from dangzero_gdb.program import places
from dangzero_gdb.program.runtime import Runtime
from dangzero_gdb.program.variables import Pointer
from dangzero_gdb.story import contents, naming, thread_names, words
from dangzero_gdb.tables.objects import HeapObject, Moment


def describe(runtime: Runtime, pointer: Pointer) -> Iterator[str]:
    """Whatever the pointer points to."""
    target = runtime.heap.find(pointer.address)
    if not target:
        yield stranger(runtime, pointer.address)
        return
    shape = naming.shape_of(runtime, target, [pointer]) if has_size(target) else None
    offset = pointer.address - target.address
    member = shape.member(offset) if shape and offset and target.holds(pointer.address) else None
    part = f" (`{member.public_path.lstrip('.')}`)" if member and member.public_path else ""
    kind = f", {shape}" if shape else ""
    place = _relation(target, offset, part)
    start = f" at {target.address:#x}" if offset else ""
    sentence = f"{pointer.address:#x} is {place} {an_object(target)}{start}{kind}."
    now = runtime.variable("allocation_serial")
    held = contents.paragraph(runtime, target, shape)
    yield from words.paragraphs([sentence], *life(runtime, target, now), held)


def object_at(runtime: Runtime, address: int) -> HeapObject:
    """Raises RefusalError unless the address is in an object, or just past its end."""
    target = runtime.heap.find(address)
    if not target:
        raise RefusalError(stranger(runtime, address).removesuffix("."))
    if not target.reaches(address):
        raise RefusalError(f"{address:#x} is outside the nearest object, at {target.address:#x}")
    return target


def stranger(runtime: Runtime, address: int) -> str:
    """A sentence about an address that is in no object."""
    if not address:
        return "That is a null pointer, not a heap object."
    if runtime.heap.manages(address):
        return (
            f"{address:#x} is in the heap, but in no object: none was made there, or it was "
            "freed and forgotten once nothing pointed to it."
        )
    symbol = places.symbol_at(address)
    where = f": it is in `{symbol[0]}`" if symbol else ""
    return f"{address:#x} is not a heap object{where}."


def has_size(target: HeapObject) -> bool:
    return target.allocation is not None or not target.freed


def an_object(target: HeapObject) -> str:
    if not has_size(target):
        return "a freed object"
    return f"a {'freed' if target.freed else 'live'} {target.size}-byte object"


def has_history(target: HeapObject) -> bool:
    return bool(target.allocation and target.allocation.stack)


def no_history(runtime: Runtime) -> str:
    """Why an object has none."""
    if runtime.mode == "harden":
        return "--mode harden keeps no history; use --mode detect"
    if runtime.variable("sample"):
        return "--sample left this object out, so it has no history; run without --sample"
    return "this object has no history: it was made when a limit had been reached"


def life(
    runtime: Runtime, target: HeapObject, now: int, kind: str | None = None
) -> list[list[str]]:
    """A paragraph for the free and one for the allocation. `now` is a serial number."""
    if not has_history(target):
        return [[f"({no_history(runtime)})"]]
    moments = (
        (sentences.free_verb(kind, entry_of(runtime, target.release)), target.release, now),
        ("Allocated", target.allocation, None if target.freed else now),
    )
    return [moment_lines(runtime, verb, moment, at) for verb, moment, at in moments if moment]


def entry_of(runtime: Runtime, moment: Moment | None) -> str | None:
    """How the program entered the runtime then."""
    return runtime.depot.stack(moment.stack).entry if moment else None


def heading(runtime: Runtime, verb: str, moment: Moment, since: int | None = None) -> str:
    name = thread_names.name_of(runtime, moment.thread)
    return sentences.heading(verb, sentences.thread(moment.thread, name), since)


def moment_lines(runtime: Runtime, verb: str, moment: Moment, now: int | None) -> list[str]:
    stack = runtime.depot.stack(moment.stack)
    since = now - moment.serial if now is not None and moment.serial else None
    lines = words.stack_lines(stack.entry, places.of_stack(stack))
    return [
        heading(runtime, verb, moment, since),
        *lines,
        *scripts.lines(places.of_script(stack)),
    ]


def _relation(target: HeapObject, offset: int, part: str) -> str:
    if offset < 0:
        return f"{words.plural(-offset, 'byte')} before"
    if offset > target.size:
        return f"{words.plural(offset - target.size, 'byte')} past the end of"
    if not offset:
        return "the start of"
    return "just past the end of" if offset == target.size else f"at offset {offset}{part} of"
