"""The type of a heap object, which nothing records: it is told from who made, freed and holds it.

A type counts only if the object's size agrees. gdb/dangzero_gdb/story/ reasons alike.
"""

from functools import partial
from typing import NamedTuple

from dangzero_cli.common import data_names, source_lines
from dangzero_cli.common.short_names import short_name
from dangzero_cli.model import Frame, Stack
from dangzero_cli.symbols.dwarf.data_types import DataType, classes_named
from dangzero_cli.symbols.dwarf.variables import Scope
from dangzero_cli.symbols.program_data import ProgramData


class Part(NamedTuple):
    """A place in an object. `is_pointer` says that the member there is one."""

    size: int
    offset: int | None
    is_pointer: bool = False


class Described(NamedTuple):
    """An object's type, and the path to the part in it: empty if that is no member."""

    type: str
    path: str = ""


def describe(kind: DataType | None, part: Part, *, may_repeat: bool = False) -> Described | None:
    """The object as one of this type or, if it `may_repeat`, as an array of them."""
    if not (kind and kind.name and kind.size > 1):
        return None
    name, offset = short_name(kind.name), part.offset
    is_single = kind.fills(part.size)
    if not is_single and not (may_repeat and part.size and part.size % kind.size == 0):
        return None
    path = ""
    if offset is not None and 0 <= offset < part.size:
        index, within = (0, offset) if is_single else divmod(offset, kind.size)
        if member := kind.member_at(within, pointer=part.is_pointer):
            path = member.path if is_single else f"[{index}]{member.path}"
    return Described(name if is_single else f"{name}[{part.size // kind.size}]", path)


def pointee(kind: DataType | None) -> DataType | None:
    return kind.target if kind and kind.is_pointer else None


def as_made(data: ProgramData, stack: Stack | None, part: Part) -> Described | None:
    """By what the allocating line takes the pointer as, outside wrappers such as `xmalloc`."""
    frames = stack.frames if stack else ()
    is_raw = True  # whether the callee gave no more than memory
    for index, frame in enumerate(frames):
        ask = partial(data.ask_scope, frames, index)
        if not frame.module:
            continue
        if data_names.is_standard_allocator(frame.function):
            return ask(lambda scope: describe(pointee(scope.result), part, may_repeat=True))
        if ask(lambda scope: scope.result.is_void_pointer):
            is_raw = True
        elif not frame.is_user:
            is_raw = False
        elif index and (frames[index - 1].function or "").startswith("operator new"):
            return ask(partial(_constructed, frame.source_line, part))
        else:
            return ask(partial(_received, frame.source_line, part)) if is_raw else None
    return None


def as_freed(data: ProgramData, stack: Stack | None, part: Part) -> Described | None:
    """By the pointer that the freeing line is given, or else by a virtual destructor."""
    frames = stack.frames if stack else ()
    callers = [
        index
        for index, frame in enumerate(frames)
        if frame.module and not (frame.function or "").startswith("operator delete")
    ]
    if callers and (name := _deleted_class(data, frames[callers[0]])):
        this = partial(_through, "this", part)
        return data.ask_scope(frames, callers[0], this) or Described(short_name(name))
    for index in callers[: data_names.FREEING_CALLERS]:
        ask = partial(data.ask_scope, frames, index)
        if not (chain := source_lines.released(frames[index].source_line)):
            return None
        if not (chain.isidentifier() and ask(partial(_is_untyped, chain))):
            return ask(partial(_through, chain, part))
    return None


def _deleted_class(data: ProgramData, frame: Frame) -> str | None:
    size, after = data_names.EPILOGUE_BYTES, (frame.offset or 0) + 1
    code = data.ask_binary(frame.module, lambda binary: binary.code_up_to(after + size, size))
    return data_names.deleted_class(frame.mangled, frame.function, code or b"")


def _is_untyped(chain: str, scope: Scope) -> bool:
    kind = scope.type_of(chain)
    return kind is not None and kind.is_void_pointer


def _through(chain: str, part: Part, scope: Scope) -> Described | None:
    return describe(pointee(scope.type_of(chain)), part)


def _received(line: str | None, part: Part, scope: Scope) -> Described | None:
    chain = source_lines.receiver(line)
    pointer = scope.result if source_lines.returns_call(line) else scope.type_of(chain or "")
    return describe(pointee(pointer), part, may_repeat=True)


def _constructed(line: str | None, part: Part, scope: Scope) -> Described | None:
    written = source_lines.constructed(line)
    kinds = classes_named(scope.function.unit, written) if written else ()
    is_array = f"{written}[" in (line or "").replace(" ", "")
    found = set(filter(None, (describe(each, part, may_repeat=is_array) for each in kinds)))
    return found.pop() if len(found) == 1 else None
