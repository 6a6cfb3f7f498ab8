"""Turning an event's addresses into the model's names and lines."""

import os
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from dangzero_cli.model import Crash, Finding, Frame, Holder, Module, Overrun, Stack, Stacks
from dangzero_cli.model.finding import StaleWrite
from dangzero_cli.model.identity import identity
from dangzero_cli.model.parting import find_parting
from dangzero_cli.runs.events import (
    CrashEvent,
    FindingEvent,
    RawFrame,
    RawHolder,
    RawOverrun,
    RawScriptFrame,
    RawStack,
    RawStaleWrite,
)
from dangzero_cli.runs.holders import HolderNames
from dangzero_cli.symbols import Symbolizer, object_types
from dangzero_cli.symbols.object_types import Described, Part
from dangzero_cli.symbols.program_data import ProgramData


def resolve_finding(event: FindingEvent, symbols: Symbolizer) -> Finding:
    """The finding, with its identity and its parting frame."""
    space = _AddressSpace(event, symbols)
    stacks = Stacks(
        access=space.stack(event.stacks.get("access"), event.script.get("access", ())),
        free=space.stack(event.stacks.get("free"), event.script.get("free", ())),
        alloc=space.stack(event.stacks.get("alloc"), event.script.get("alloc", ())),
    )
    holders, described = space.holders_and_type(event, stacks)
    target, field = event.object, (described.path or None) if described else None
    if target and event.noticed == "pointer":  # Poison names its object, but not the place in it.
        target, field = replace(target, offset=None), None
    finding = Finding(
        kind=event.kind,
        access=event.access,
        count=event.count,
        address=event.address,
        object=target,
        object_type=described.type if described else None,
        object_field=field,
        stacks=stacks,
        parting=find_parting(stacks),
        holders=holders,
        holders_total=event.holders_total,
        region=event.region,
        noticed=event.noticed,
        overrun_of=space.overrun(event.overrun_of) if event.overrun_of else None,
        stale_write_to=space.stale_write(event.stale_write_to) if event.stale_write_to else None,
        poisoned=event.poisoned,
        libc_call=event.libc_call,
        mismatch=event.mismatch,
        from_canary=event.from_canary,
        bytes=event.bytes,
        indirect_bytes=event.indirect_bytes,
        absorbed=event.absorbed,
        core=event.core,
        tests=(event.test,) if event.test else (),
        processes=(event.process,),
        symbol_hints=tuple(dict.fromkeys(space.hints(stacks))),
    )
    return replace(finding, bug=identity(finding))


def resolve_crash(event: CrashEvent, symbols: Symbolizer) -> Crash:
    """The crash, with its stack."""
    stack = _AddressSpace(event, symbols).stack(event.stacks.get("access"))
    return Crash(
        signal=event.signal,
        from_canary=event.from_canary,
        address=event.address,
        stack=stack,
        process=event.process,
    )


class _AddressSpace:
    """The modules of a process, at the time of one event."""

    def __init__(self, event: FindingEvent | CrashEvent, symbols: Symbolizer) -> None:
        self._symbols = symbols
        self._time = event.time
        self._cwd = event.cwd or ""
        self._modules: dict[int | None, Module] = {
            number: replace(module, path=_absolute(module.path, event.cwd or ""))
            for number, module in event.modules.items()
        }

    def stack(self, raw: RawStack | None, script: Sequence[RawScriptFrame] = ()) -> Stack | None:
        if raw is None:
            return None
        frames = [Frame(function=raw.entry)] if raw.entry else []
        for frame in raw.frames:
            frames += self._calls_at(frame)
        return Stack(
            frames=tuple(frames),
            entry=raw.entry,
            thread=raw.thread,
            thread_name=raw.thread_name,
            serial=raw.serial,
            script=tuple(map(self._script_frame, script)),
        )

    def holders_and_type(
        self, event: FindingEvent, stacks: Stacks
    ) -> tuple[tuple[Holder, ...], Described | None]:
        modules = {each.path: each for each in self._modules.values()}
        data, target = ProgramData(self._symbols, modules, self._time), event.object
        is_touched = target and event.access and (event.access != "free" or target.offset)
        part = Part(target.size if target else 0, target.offset if target and is_touched else None)
        names = HolderNames(data, self._calls_at, part)
        holders = [names.name(self._holder(raw), raw) for raw in event.holders]
        described = (
            object_types.as_made(data, stacks.alloc, part)
            or object_types.as_freed(data, stacks.free, part)
            or (names.types.pop() if len(names.types) == 1 else None)
        )
        return tuple(sorted(holders, key=lambda each: each.temporary)), described

    def _holder(self, raw: RawHolder) -> Holder:
        holder = Holder(
            kind=raw.kind,
            name=raw.name,
            offset=raw.offset,
            points_to=raw.points_to,
            thread=raw.thread,
            thread_name=raw.thread_name,
            address=raw.frame[1] if raw.frame else raw.address,
            size=raw.size,
            alloc=self.stack(raw.alloc),
        )
        if raw.frame is None or (module := self._modules.get(raw.frame[0])) is None:
            return holder
        name, offset = self._symbols.variable(module, raw.frame[1], self._time) or (None, None)
        return replace(holder, name=name, offset=offset, module=module.path)

    def stale_write(self, raw: RawStaleWrite) -> StaleWrite:
        return StaleWrite(size=raw.size, alloc=self.stack(raw.alloc), free=self.stack(raw.free))

    def overrun(self, raw: RawOverrun) -> Overrun:
        return Overrun(size=raw.size, offset=raw.offset, alloc=self.stack(raw.alloc))

    def hints(self, stacks: Stacks) -> Iterator[str]:
        by_path: dict[str | None, Module] = {each.path: each for each in self._modules.values()}
        for stack in filter(None, (stacks.access, stacks.free, stacks.alloc)):
            has_user_code = any(frame.is_user for frame in stack.frames)
            for frame in stack.own_frames:
                # Nobody needs the lines of `operator new` to mend their own code.
                named_enough = frame.line or (
                    frame.function and has_user_code and not frame.is_user
                )
                module = None if named_enough else by_path.get(frame.module)
                if module and (hint := self._symbols.hint(module, self._time)):
                    yield hint
                if hint := self._symbols.source_hint(frame):
                    yield hint

    def _script_frame(self, raw: RawScriptFrame) -> Frame:
        function, file, line = raw
        path = file if file.startswith("<") else os.path.join(self._cwd, file)  # as in <string>
        return self._symbols.script_frame(function, path, line)

    def _calls_at(self, frame: RawFrame) -> Sequence[Frame]:
        number, address = frame
        if number not in self._modules:
            return [Frame(offset=address)]
        return self._symbols.frames(self._modules[number], address, self._time)


def _absolute(path: str, cwd: str) -> str:
    # The vDSO has a name, but no file.
    return os.path.join(cwd, path.removeprefix("./")) if "/" in path else path
