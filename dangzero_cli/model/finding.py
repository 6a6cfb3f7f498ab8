"""One detected bug."""

from collections.abc import Collection
from typing import Literal

from msgspec import Struct

from dangzero_cli import schema
from dangzero_cli.model.stack import Stack

Kind = Literal[
    "use-after-free", "double-free", "invalid-free", "heap-overflow", "leak", "mismatched-free"
]
Access = Literal["read", "write", "execute", "free", "syscall"]
LeakKind = Literal["definite", "indirect", "possible", "reachable"]


class HeapObject(Struct, frozen=True, kw_only=True):
    """The object of a finding, and the offset that was touched."""

    size: int
    offset: int | None = None
    address: int | None = None
    pool: str | int | None = None  # set for a chunk of a custom pool


class Stacks(Struct, frozen=True, kw_only=True):
    """For a double free, `access` is the second free and `free` the first."""

    access: Stack | None = None
    free: Stack | None = None
    alloc: Stack | None = None


class Holder(Struct, frozen=True, kw_only=True):
    """A place that still points into the object."""

    kind: Literal["global", "stack", "register", "heap"]
    name: str | None = None  # the variable or the register
    offset: int | None = None  # of the pointer, in the variable or the holding object
    points_to: int | None = None  # the offset in the finding's object
    thread: int | None = None  # for a stack, a register or thread-local storage
    module: str | None = None  # for a global
    address: int | None = None  # in the module; absolute for the program's own mapping
    size: int | None = None  # of the holding heap object
    alloc: Stack | None = None  # of the holding heap object
    type: str | None = None  # likewise
    field: str | None = None  # likewise: `.next`, or `[3]`
    variable: str | None = None  # as the program would write it: `timers[2].session`
    function: str | None = None  # whose frame has it
    temporary: bool = False  # a copy that the compiler or a library made, which no variable is in
    thread_name: str | None = None


class StaleWrite(Struct, frozen=True, kw_only=True):
    """A freed object that was opened again, and had the bytes of a canary that is now broken."""

    size: int | None = None  # None if its record is gone
    alloc: Stack | None = None
    free: Stack | None = None


class Overrun(Struct, frozen=True, kw_only=True):
    """A live object that the access may have run out of, when both readings are possible."""

    size: int
    offset: int
    alloc: Stack | None = None


class LibcCall(Struct, frozen=True, kw_only=True):
    """All that the call touches in which an overflow was caught."""

    start: int | None = None  # as an offset in the object
    bytes: int | None = None  # None for a string that does not end inside the object
    system: bool = False  # the kernel moves them


class Mismatch(Struct, frozen=True, kw_only=True):
    """What a delete of the right family said of its object."""

    size: int
    alignment: int | None = None
    new_alignment: int | None = None


class Start(Struct, frozen=True, kw_only=True):
    """How a program was started, as far as it takes to start it again."""

    cwd: str
    executable: str  # as exec was given it
    switches: tuple[str, ...] = ()  # NAME=VALUE, for the variables that choose an allocator
    stdin: Literal["file", "pipe", "socket"] | None = None
    stdin_path: str | None = None


class InputFile(Struct, frozen=True):
    """A file that a process was given."""

    path: str
    size: int


class Process(Struct, frozen=True, kw_only=True):
    """A process in which something happened."""

    pid: int
    program: str
    command: tuple[str, ...]
    cwd: str
    time: float = 0
    start: Start | None = None
    files: tuple[InputFile, ...] = ()


class Parting(Struct, frozen=True):
    """The call that the using and the freeing stacks share last, as an index into each."""

    access: int
    free: int
    callbacks: bool = False  # the shared call is a dispatcher's, and these are what it called

    @property
    def mark(self) -> str:
        """The words beside either frame."""
        return "the callback" if self.callbacks else "the stacks part here"


class Finding(Struct, frozen=True, kw_only=True):
    """A distinct bug. The details are those of its first hit."""

    kind: Kind
    access: Access | None = None
    count: int = 1  # hits in all processes; for a leak, objects
    bug: str = ""  # its identity; the fingerprint, in a run that the first release stored
    fingerprint: str = ""
    other_fingerprints: tuple[str, ...] = ()  # of the hits that the first release kept apart
    address: int | None = None
    object: HeapObject | None = None
    object_type: str | None = None
    object_field: str | None = None  # the member that was touched: `.name[2]`
    stacks: Stacks = Stacks()
    parting: Parting | None = None
    holders: tuple[Holder, ...] = ()
    holders_total: int | None = None  # None if no scan was possible
    region: str | None = None  # of an invalid free: stack, global, heap or unknown
    noticed: str | None = None  # when a canary showed an overrun: free, neighbour or exit
    overrun_of: Overrun | None = None
    stale_write_to: StaleWrite | None = None
    poisoned: bool = False  # caught by uffd's poison, which the kernel logs
    libc_call: LibcCall | None = None
    mismatch: Mismatch | None = None
    from_canary: bool = False  # the address of an invalid free was read from a canary
    bytes: int | None = None  # lost by a leak
    indirect_bytes: int | None = None
    bytes_by_run: tuple[tuple[int, int], ...] = ()  # in a merged report: a run's index, its bytes
    leak_kind: LeakKind | None = None  # None for definite, unless Valgrind's kinds were asked for
    absorbed: bool = False  # made harmless by --mode survive
    core: str | None = None
    processes: tuple[Process, ...] = ()  # one for each distinct command line, the first first
    tests: tuple[str, ...] = ()  # that were running, where the runner says so
    symbol_hints: tuple[str, ...] = ()  # sentences on what would name the unnamed frames
    other_suppressions: tuple[str, ...] = ()  # entries for every hit, as their stacks may differ
    known: bool = False  # in the baseline, so it does not fail the run
    run: int = 0  # the first of the report's runs that has it

    @property
    def fingerprints(self) -> tuple[str, ...]:
        """Those of all its hits."""
        return self.fingerprint, *self.other_fingerprints

    @property
    def releases(self) -> bool:
        """Whether the guilty call is one that frees."""
        return "RELEASES" in schema.KINDS[self.kind].traits

    @property
    def is_system_call(self) -> bool:
        """Whether the kernel was to make the access."""
        return self.access == "syscall" or bool(self.libc_call and self.libc_call.system)

    def is_in(self, baseline: Collection[str]) -> bool:
        """A baseline has identities, or fingerprints if the first release recorded it."""
        return self.bug in baseline or all(each in baseline for each in self.fingerprints)
