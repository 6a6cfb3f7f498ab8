"""Finding every pointer into an object, and whose it is."""

from __future__ import annotations

import bisect
import contextlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import gdb
from dangzero_gdb.program import areas, frames, memory, places, variables
from dangzero_gdb.program.runtime import Runtime, is_runtime, register
from dangzero_gdb.program.variables import Pointer, Variable
from dangzero_gdb.tables import threads
from dangzero_gdb.tables.objects import HeapObject, Live

# Static thread-local storage lies below the control block, and is of a size between these.
_LEAST_STORAGE, _STORAGE_REACH = 1664, 1 << 20


class Holder(NamedTuple):
    """A pointer outside the heap. `kind` is `global`, `local`, `stack`, `register` or `memory`."""

    kind: str
    name: str
    where: str
    value: int


class HeapHolder(NamedTuple):
    owner: Live
    offset: int
    value: int


class Scope(NamedTuple):
    """One frame of one thread."""

    label: str
    stack: range
    variables: list[Variable]
    # Only of a frame that has no debug information to name them by.
    registers: dict[str, int] | None


@dataclass
class Holders:
    named: list[Holder] = field(default_factory=list)
    # By allocation stack.
    in_heap: dict[int | None, list[HeapHolder]] = field(default_factory=lambda: defaultdict(list))
    # Copies that the compiler left in frames whose variables are known.
    spilt: int = 0


class Search:
    """The program at one stop, ready to be searched."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._areas = list(areas.of_program(runtime, memory.data_ranges()))
        self._scopes: list[Scope] = []
        self._threads: dict[int, gdb.InferiorThread] = {}
        self._stack_pointers: list[int] = []
        with frames.selection_kept():
            for thread in frames.each_thread():
                self._threads[frames.control_block()] = thread
                self._stack_pointers.append(register(gdb.newest_frame(), "rsp"))
                self._scopes += self._scopes_of(thread)
        self._in_memory = sorted(
            (
                (extent, variable, scope)
                for scope in self._scopes
                for variable in scope.variables
                if (extent := variable.extent)
            ),
            key=lambda each: each[0].start,
        )
        self._has_stack_in_heap = any(map(runtime.heap.manages, self._stack_pointers))
        self._signal_stacks = [each.signal_stack for each in threads.running(runtime).values()]
        self._starts = [each[0].start for each in self._in_memory]

    def holders(self, target: HeapObject) -> Holders:
        wanted = range(target.address, target.address + target.size + 1)
        found = Holders(list(self._outside_memory(wanted)))
        for area, in_heap in self._areas:
            for address, value in memory.pointers_to(wanted, area):
                if not in_heap:
                    self._add_root(found, area, address, value)
                elif place := self._runtime.heap.owner(address):
                    self._add_in_heap(found, HeapHolder(*place, value))
        return found

    def typed_pointers(self, address: int) -> list[Pointer]:
        """The variables that point to exactly this address."""
        found = [
            pointer
            for scope in self._scopes
            for variable in scope.variables
            for pointer in variables.pointers_in(*variable)
            if pointer.address == address
        ]
        for area, in_heap in self._areas:
            if in_heap or not (places.module_at(area.start) or places.module_at(area.start - 1)):
                continue
            for place, _ in memory.pointers_to(range(address, address + 1), area):
                if variable := variables.global_at(place):
                    found.insert(0, variable.pointer_at(place)._replace(address=address))
        return found

    def _scopes_of(self, thread: gdb.InferiorThread) -> Iterator[Scope]:
        stack = list(frames.outwards(gdb.newest_frame()))
        pointers = [_saved(frame, "rsp") or 0 for frame in stack]
        for index, frame in enumerate(stack):
            if frames.in_runtime(frame) or frame.type() == gdb.SIGTRAMP_FRAME:
                continue
            label = f"in {frame.name() or '??'} (thread {thread.num}, frame #{index})"
            extent = range(pointers[index], pointers[min(index + 1, len(stack) - 1)])
            place = places.of_frame(frame, {})
            # A core's library may have moved, and then nothing says whose the frame is.
            is_bare = not place.block and (place.is_user or not place.module)
            names = frames.KEPT_ACROSS_CALLS if index else frames.REGISTERS
            registers = {name: _saved(frame, name) or 0 for name in names} if is_bare else None
            yield Scope(label, extent, list(variables.of_frame(frame)), registers)

    def _outside_memory(self, wanted: range) -> Iterator[Holder]:
        for scope in self._scopes:
            for variable in (each for each in scope.variables if not each.extent):
                for pointer in variables.pointers_in(*variable):
                    if pointer.address in wanted:
                        yield Holder("local", pointer.text, scope.label, pointer.address)
            for name, value in (scope.registers or {}).items():
                if value in wanted:
                    yield Holder("register", f"${name}", scope.label, value)

    def _local_at(self, address: int, value: int) -> Holder | None:
        index = bisect.bisect_right(self._starts, address) - 1
        if index < 0 or address not in self._in_memory[index][0]:
            return None
        _, variable, scope = self._in_memory[index]
        return Holder("local", variable.pointer_at(address).text, scope.label, value)

    def _add_in_heap(self, found: Holders, holder: HeapHolder) -> None:
        # A coroutine's stack may be a heap object.
        if self._has_stack_in_heap and (
            local := self._local_at(holder.owner.address + holder.offset, holder.value)
        ):
            found.named.append(local)
        elif not self._is_left_by_signal(holder.owner.address + holder.offset):
            found.in_heap[holder.owner.stack].append(holder)

    def _is_left_by_signal(self, address: int) -> bool:
        """The runtime's signals save every register on the program's alternate stack."""
        return any(address in each for each in self._signal_stacks)

    def _add_root(self, found: Holders, area: range, address: int, value: int) -> None:
        module = places.module_at(address)
        scope = next((each for each in self._scopes if address in each.stack), None)
        local = self._local_at(address, value)
        if is_runtime(module) or (not local and self._is_left_by_signal(address)):
            return
        if module:
            found.named.append(_global(module, address, value, local))
        elif holder := local or (None if scope else self._thread_local(address, value)):
            found.named.append(holder)
        elif scope and scope.registers is not None:
            found.named.append(Holder("stack", f"{address:#x}", scope.label, value))
        elif scope:
            found.spilt += 1
        elif not self._is_stack(area):
            found.named.append(Holder("memory", f"{address:#x}", "mapped by the program", value))

    @cached_property
    def _thread_local_names(self) -> list[str]:
        return variables.thread_local_names()

    def _thread_local(self, address: int, value: int) -> Holder | None:
        owners = [block for block in self._threads if 0 < block - address < _STORAGE_REACH]
        below = [each for each in self._stack_pointers if address < each < min(owners or [0])]
        if not owners or below:
            return None
        thread = self._threads[min(owners)]
        where = f"thread-local, of thread {thread.num}"
        with frames.selection_kept():
            thread.switch()
            for variable in map(variables.thread_local, self._thread_local_names):
                if variable and address in variable.extent:
                    name = variable.pointer_at(address).text
                    return Holder("global", name, where, value)
        is_certain = min(owners) - address <= _LEAST_STORAGE
        return Holder("global", f"{address:#x}", where, value) if is_certain else None

    def _is_stack(self, area: range) -> bool:
        """Outside its frames a stack has only stale words. glibc keeps those of ended threads."""
        if any(each in area for each in self._stack_pointers):
            return True
        block = areas.control_block_in(area)
        return block is not None and block not in self._threads


def _saved(frame: gdb.Frame, name: str) -> int | None:
    with contextlib.suppress(gdb.error):
        return register(frame, name)
    return None


def _global(module: str, address: int, value: int, in_function: Holder | None) -> Holder:
    if in_function:
        return Holder("global", in_function.name, f"static, {in_function.where}", value)
    if variable := variables.global_at(address):
        return Holder("global", variable.pointer_at(address).text, "", value)
    if symbol := places.symbol_at(address):
        return Holder("global", symbol[0] + (f"+{symbol[1]}" if symbol[1] else ""), "", value)
    return Holder("global", f"{address:#x}", f"in {module}", value)
