"""The journal's events, as the runtime writes them. docs/journal.md describes each field."""

import json
import re
from signal import Signals
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from dangzero_cli.model import (
    Access,
    HeapObject,
    Kind,
    LeakKind,
    LibcCall,
    Mismatch,
    Module,
    Process,
    Start,
)

_END_OF_TIME = 1e11  # still a year of four digits
_ESCAPED_NUL = re.compile(rb"(?<!\\)(\\\\)*\\u0000")  # no C string holds one

RawFrame = tuple[int | None, int]
RawScriptFrame = tuple[str, str, int]  # the function, the file, and the line or 0


class RawStack(Struct, kw_only=True):
    entry: str | None = None
    thread: int | None = None
    thread_name: str | None = None
    serial: int | None = None
    frames: tuple[RawFrame, ...] = ()


class RawCall(Struct, kw_only=True):
    frame: RawFrame
    sp: int
    fp: int
    cfa: int


class RawThreadLocal(Struct, kw_only=True):
    executable: RawFrame
    offset: int


class RawHolder(Struct, kw_only=True):
    kind: Literal["global", "stack", "register", "heap"]
    points_to: int | None = None
    frame: RawFrame | None = None
    thread: int | None = None
    address: int | None = None
    size: int | None = None
    offset: int | None = None
    alloc: RawStack | None = None
    name: str | None = None
    thread_name: str | None = None
    slot: int = 0
    calls: tuple[RawCall, ...] = ()
    thread_local: RawThreadLocal | None = None


class RawOverrun(Struct, kw_only=True):
    size: int
    offset: int
    alloc: RawStack | None = None


class RawStaleWrite(Struct, kw_only=True):
    size: int | None = None
    alloc: RawStack | None = None
    free: RawStack | None = None


class _Event(Struct, kw_only=True, tag_field="event"):
    pid: int
    time: Annotated[float, Meta(ge=0, le=_END_OF_TIME)] = 0
    program: str = ""
    command: tuple[str, ...] = ()
    cwd: str | None = None
    start: Start | None = None

    @property
    def process(self) -> Process:
        return Process(
            pid=self.pid,
            program=self.program,
            command=self.command,
            cwd=self.cwd or "",
            time=self.time,
            start=self.start,
        )


class FindingEvent(_Event, kw_only=True, tag="finding"):
    kind: Kind
    access: Access | None = None
    count: int = 1
    address: int | None = None
    object: HeapObject | None = None
    region: str | None = None
    stacks: dict[str, RawStack | None] = {}
    noticed: str | None = None
    overrun_of: RawOverrun | None = None
    stale_write_to: RawStaleWrite | None = None
    poisoned: bool = False
    libc_call: LibcCall | None = None
    mismatch: Mismatch | None = None
    from_canary: bool = False
    holders: tuple[RawHolder, ...] = ()
    holders_total: int | None = None
    bytes: int | None = None
    indirect_bytes: int | None = None
    leak_kind: LeakKind | None = None
    instruction: str = ""
    absorbed: bool = False
    core: str | None = None
    script: dict[str, tuple[RawScriptFrame, ...]] = {}
    test: str | None = None
    modules: dict[int, Module] = {}


class CrashEvent(_Event, kw_only=True, tag="crash"):
    from_canary: bool = False
    signal: Signals
    address: int | None = None
    access: Access | None = None
    instruction: str = ""
    stacks: dict[str, RawStack | None] = {}
    modules: dict[int, Module] = {}


class Amount(Struct, frozen=True, kw_only=True):
    bytes: int = 0
    blocks: int = 0
    groups: int = 0


class HeapEvent(_Event, kw_only=True, tag="heap"):
    allocated: Amount
    kinds: dict[str, Amount]

    @property
    def in_use(self) -> Amount:
        kinds = self.kinds.values()
        return Amount(bytes=sum(k.bytes for k in kinds), blocks=sum(k.blocks for k in kinds))


class WarningEvent(_Event, kw_only=True, tag="warning"):
    message: str
    excused: bool = False


class RefusalEvent(_Event, kw_only=True, tag="refusal"):
    message: str


Event = FindingEvent | CrashEvent | HeapEvent | WarningEvent | RefusalEvent


def parse_event(line: bytes) -> Event | None:
    """The event on this line, or None if it is of a kind that we do not know, or is damaged."""
    if _ESCAPED_NUL.search(line):
        return None
    try:
        fields = json.loads(line.decode("utf-8", "surrogateescape"), strict=False)
        event: Event = msgspec.convert(fields, Event, str_keys=True)
    except (ValueError, RecursionError, msgspec.ValidationError):
        return None
    return event
