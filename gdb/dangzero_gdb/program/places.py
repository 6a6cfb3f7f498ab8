"""Places in the program's code: function, file and line, with inlined calls as frames."""

import contextlib
import functools
import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import gdb
from dangzero_gdb.program import unloaded
from dangzero_gdb.program.runtime import ask, is_runtime
from dangzero_gdb.tables.stacks import Site, Stack

_SYSTEM_MODULE = re.compile(r"(target:)?(/usr)?/lib(32|64|exec)?/|.*/(libc|libstdc\+\+)\.so")
_SYSTEM_SOURCE = re.compile(
    r"/usr/(local/)?(include|lib|share/go)|/rustc/|.*/include/c\+\+/|.*/dangzero\.h$"
)
_FREES = re.compile(r"delete|free|reset|release", re.IGNORECASE)
_SYMBOL = re.compile(r"(?P<name>.+?)(?: \+ (?P<offset>\d+))? in section ")


class Place(NamedTuple):
    """One frame of a stack. `block` is the innermost scope there."""

    module: str | None
    offset: int
    function: str | None = None
    file: str | None = None
    line: int = 0
    block: gdb.Block | None = None

    @property
    def location(self) -> str:
        """`server.c:29`, or `server+0x11a9`."""
        if self.file and self.line:
            return f"{os.path.basename(self.file)}:{self.line}"
        module = f"{os.path.basename(self.module)}+" if self.module else ""
        return f"{module}{self.offset:#x}"

    @property
    def label(self) -> str:
        return f"{self.function} at {self.location}" if self.function else self.location

    @property
    def source(self) -> str | None:
        """The text of its line."""
        lines = _read_lines(self.file) if self.file else []
        return lines[self.line - 1] if 0 < self.line <= len(lines) else None

    @property
    def is_user(self) -> bool:
        """A library that is installed in /usr is still the user's if its source is at hand."""
        if is_runtime(self.module) or not self.module or self.function == "_start":
            return False
        if self.file and _SYSTEM_SOURCE.match(os.path.normpath(self.file)):
            return False
        return not _SYSTEM_MODULE.match(self.module) or self.source is not None

    @property
    def function_symbol(self) -> gdb.Symbol | None:
        block = self.block
        while block and not block.function:
            block = block.superblock
        return block.function if block else None


def user_index(places: Iterable[Place], *, freeing: bool = False) -> int:
    """The innermost of the user's own frames, or else the innermost of all.

    The compiler frees an object with a virtual destructor on that destructor's line, and the user
    wants the `delete`."""
    for index, place in enumerate(places):
        if place.is_user and not (freeing and _is_implicit_delete(place)):
            return index
    return 0


def of_stack(stack: Stack) -> list[Place]:
    """Innermost first, without the C library's frames below `main`."""
    return without_start_up(place for site in stack.sites for place in _of_site(site))


def without_start_up(places: Iterable[Place]) -> list[Place]:
    kept: list[Place] = []
    for place in places:
        if kept and (place.function or "").startswith("__libc_start_"):
            break
        kept.append(place)
        if place.function == "main":
            break
    return kept


def of_frame(frame: gdb.Frame, biases: dict[str, int]) -> Place:
    module = module_at(frame.pc())
    same = (bias for path, bias in biases.items() if _same_file(path, module))
    line = frame.find_sal()
    newer = frame.newer()
    in_call = newer is not None and newer.type() != gdb.SIGTRAMP_FRAME
    offset = frame.pc() - in_call - next(same, 0)
    return Place(module, offset, frame.name(), _path(line.symtab), line.line, block_of(frame))


def block_of(frame: gdb.Frame) -> gdb.Block | None:
    with contextlib.suppress(RuntimeError):
        return frame.block()
    return None


def module_at(address: int) -> str | None:
    """The file that has code or data at this address."""
    library = gdb.solib_name(address)
    if library or not any(address in section for section in _program_sections()):
        return library
    progspace = gdb.current_progspace()
    return progspace.filename if progspace else None


def symbol_at(address: int) -> tuple[str, int] | None:
    """The linker's name for what is there, and the offset in it."""
    found = _SYMBOL.match(ask(f"info symbol {address:#x}"))
    return (found["name"], int(found["offset"] or 0)) if found else None


def forget() -> None:
    """Before each command: modules come and go, and sources are edited."""
    _read_lines.cache_clear()
    _program_sections.cache_clear()
    _of_site.cache_clear()


def _is_implicit_delete(place: Place) -> bool:
    source = place.source
    return "::~" in (place.function or "") and source is not None and not _FREES.search(source)


def _same_file(path: str, module: str | None) -> bool:
    return module is not None and os.path.realpath(path) == os.path.realpath(module)


@functools.cache
def _program_sections() -> list[range]:
    found = re.findall(r"(0x\w+) - (0x\w+) is \.\S+$", ask("info files"), re.MULTILINE)
    return [range(int(start, 16), int(end, 16)) for start, end in found]


@functools.cache
def _of_site(site: Site) -> list[Place]:
    bare = Place(site.module, site.offset)
    if site.unloaded:
        return [Place(site.module, site.offset, *unloaded.look_up(site))]
    symbol = symbol_at(site.address)
    line = gdb.find_pc_line(site.address)
    named = bare._replace(function=symbol and symbol[0], file=_path(line.symtab), line=line.line)
    return list(_inlined(named, gdb.block_for_pc(site.address))) or [named]


def _inlined(place: Place, block: gdb.Block | None) -> Iterator[Place]:
    """The symbol of an inlined call has the file and the line of that call."""
    place = place._replace(block=block)
    while block:
        if function := block.function:
            yield place._replace(function=function.print_name)
            place = place._replace(
                file=_path(function.symtab), line=function.line, block=block.superblock
            )
        block = block.superblock


def _path(symtab: gdb.Symtab | None) -> str | None:
    with contextlib.suppress(UnicodeError):
        return symtab.fullname() if symtab else None
    return None


@functools.cache
def _read_lines(path: str) -> list[str]:
    if not os.path.isfile(path):
        return []
    with contextlib.suppress(OSError), open(path, "rb") as file:
        return [line.decode("utf-8-sig", "surrogateescape") for line in file.read().splitlines()]
    return []
