"""Call stacks, after symbolising."""

from msgspec import Struct

from dangzero_cli.common import calls
from dangzero_cli.common.traits import Traits


class Module(Struct, frozen=True):
    """An executable or a shared library, as it was when the program ran."""

    path: str
    build_id: str | None = None


class Excerpt(Struct, frozen=True):
    """A few source lines around a frame's own, without their line ends."""

    first_line: int
    lines: tuple[str, ...]


class Frame(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One call. What is unknown is None; the runtime's entry point has only `function`."""

    function: str | None = None
    mangled: str | None = None  # the linker's name, where it differs
    aliases: tuple[str, ...] = ()  # other linker names of the same code
    file: str | None = None
    line: int | None = None
    column: int | None = None
    module: str | None = None
    offset: int | None = None  # ELF address in the module; absolute outside every module
    inlined: bool = False  # inlined into the next frame
    is_user: bool = False  # the user's own code, not the system's or the toolchain's
    source: Excerpt | None = None
    function_offset: int | None = None  # bytes from the start of the function's code
    indirect: bool = False  # it called the frame before it through a pointer
    traits: Traits | None = None  # of the user's own frames that have source

    @property
    def name(self) -> str | None:
        """`function` as a person would write it."""
        return self.function and calls.name(self)

    @property
    def source_line(self) -> str | None:
        """The text of the frame's own line."""
        if self.source is None or self.line is None:
            return None
        index = self.line - self.source.first_line
        return self.source.lines[index] if 0 <= index < len(self.source.lines) else None

    @property
    def location(self) -> str:
        """`server.c:41`, or `libc.so.6+0x2724a` without line numbers."""
        return calls.location(self)

    @property
    def label(self) -> str:
        """`on_timeout (server.c:41)`, or as much of it as is known."""
        if self.function and self.location:
            return f"{self.name} ({self.location})"
        return calls.name(self)


class Stack(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A moment in an object's life: where, in which thread, and when."""

    frames: tuple[Frame, ...] = ()  # innermost first; `entry`, if any, is the first
    entry: str | None = None  # the runtime's entry point, such as "realloc"; None for a fault
    thread: int | None = None  # from 1, in order of creation
    thread_name: str | None = None  # unless it has only its creator's
    serial: int | None = None  # allocations made so far
    script: tuple[Frame, ...] = ()  # the interpreter's, innermost first

    @property
    def callers(self) -> tuple[Frame, ...]:
        """The frames without the runtime's entry point."""
        return self.frames[1:] if self.entry else self.frames

    @property
    def own_frames(self) -> tuple[Frame, ...]:
        """The frames without libc's start-up code, which lies below `main` or a thread's start."""
        return self.frames[: bool(self.entry) + calls.depth_without_start_up(self.callers)]

    @property
    def own_index(self) -> int | None:
        """Where in `frames` the innermost of the user's own is."""
        return calls.own_index(self.frames, freeing=calls.is_freeing(self.entry))

    @property
    def site(self) -> Frame | None:
        """The innermost frame that is the user's own, or else the innermost caller."""
        index = self.own_index
        return next(iter(self.callers), None) if index is None else self.frames[index]
