"""Naming the places that still point into an object, and by them the object's type."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from dangzero_cli.common.data_names import without_insides
from dangzero_cli.model import Frame, Holder
from dangzero_cli.runs.events import RawCall, RawFrame, RawHolder
from dangzero_cli.symbols import frame_slots, names, object_types
from dangzero_cli.symbols.binary import Binary
from dangzero_cli.symbols.dwarf.data_types import Member
from dangzero_cli.symbols.dwarf.debug_info import DebugInfo
from dangzero_cli.symbols.dwarf.locations import Place
from dangzero_cli.symbols.dwarf.variables import Scope
from dangzero_cli.symbols.frame_slots import KEPT_ACROSS_CALLS, REGISTERS, FramePointers, Slot
from dangzero_cli.symbols.object_types import Described, Part
from dangzero_cli.symbols.program_data import ProgramData


class _Variable(NamedTuple):
    text: str
    # The finding's object, if it is what the variable's type points to.
    target: Described | None


class HolderNames:
    """For one finding. `types` gathers what the pointers to the object's start take it for."""

    def __init__(
        self, data: ProgramData, calls_at: Callable[[RawFrame], Sequence[Frame]], touched: Part
    ) -> None:
        self._data = data
        self._calls_at = calls_at
        self._touched = touched
        self.types: set[Described] = set()

    def name(self, holder: Holder, raw: RawHolder) -> Holder:
        """With what the debug information adds to it."""
        if holder.kind == "heap":
            part = Part(holder.size or 0, holder.offset, is_pointer=True)
            found = object_types.as_made(self._data, holder.alloc, part)
            field = found and without_insides(found.path)
            return replace(holder, type=found.type, field=field or None) if found else holder
        if raw.calls:
            return self._in_frame(holder, raw.calls, raw.name or raw.slot)
        if raw.thread_local:
            module = self._calls_at(raw.thread_local.executable)[0].module
            ask = partial(self._thread_local, holder, raw.thread_local.offset)
            return self._data.ask_binary(module, ask) or holder
        if holder.name and holder.address is not None:
            place = Place("module", holder.address - (holder.offset or 0))
            named = self._data.ask_binary(holder.module, partial(self._global, holder, place))
            return named or holder
        return holder

    def _thread_local(
        self, holder: Holder, from_thread_pointer: int, binary: Binary
    ) -> Holder | None:
        at = binary.thread_local_offset(from_thread_pointer)
        if at is None or not (symbols := binary.symbols.thread_locals(at)):
            return None
        start = symbols[0].start
        holder = replace(holder, name=names.of_variable(symbols), offset=at - start)
        return self._global(holder, Place("thread", start), binary)

    def _global(self, holder: Holder, place: Place, binary: Binary) -> Holder:
        def member(debug_info: DebugInfo) -> _Variable | None:
            kind = debug_info.static_type(place)
            found = kind.member_at(holder.offset or 0, pointer=True) if kind else None
            # clang calls a function's static `function.name`.
            return self._variable(found, (holder.name or "").rpartition(".")[2])

        return self._named(holder, binary.ask(member))

    def _in_frame(self, holder: Holder, calls: Sequence[RawCall], slot: Slot) -> Holder:
        """A function that has saved a register, or left it alone, holds it for its caller."""
        for call, caller in zip(calls, [*calls[1:], None], strict=True):
            frames = self._calls_at(call.frame)
            pointers = FramePointers(call.sp, call.fp, call.cfa)
            for index in (at for at, frame in enumerate(frames) if frame.is_user):
                found = self._data.ask_scope(frames, index, partial(self._local, pointers, slot))
                if found:
                    return self._named(replace(holder, function=frames[index].function), found)
            # Above a frame are the arguments that came on the stack, and then its caller's frame.
            is_above = isinstance(slot, int) and slot >= call.cfa
            outer = slot if is_above else self._for_caller(frames[-1], call.cfa, slot)
            if not (outer and caller):
                break
            slot = outer
        last = frames[-1]
        is_temporary = bool(last.line) or not last.is_user
        return replace(holder, function=last.function or last.location, temporary=is_temporary)

    def _for_caller(self, frame: Frame, cfa: int, slot: Slot) -> str | None:
        saved = self._data.ask_binary(
            frame.module, lambda binary: binary.saved_registers(frame.offset or 0)
        )
        if saved is None:
            return None
        places = {cfa + at: REGISTERS[n] for n, at in saved.items() if n < len(REGISTERS)}
        if isinstance(slot, int):
            return places.get(slot)
        return slot if slot in KEPT_ACROSS_CALLS and slot not in places.values() else None

    def _local(self, pointers: FramePointers, slot: Slot, scope: Scope) -> _Variable | None:
        return self._variable(frame_slots.variable_in(scope, pointers, slot), "")

    def _variable(self, member: Member | None, name: str) -> _Variable | None:
        if not member:
            return None
        target = object_types.describe(object_types.pointee(member.type), self._touched)
        return _Variable(without_insides(name + member.path), target)

    def _named(self, holder: Holder, variable: _Variable | None) -> Holder:
        if variable and variable.target and not holder.points_to:
            self.types.add(variable.target)
        return replace(holder, variable=variable.text) if variable else holder
