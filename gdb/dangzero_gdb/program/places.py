"""Places in the program's code: function, file and line, with inlined calls as frames."""

from __future__ import annotations

import contextlib
import functools
import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import gdb
from dangzero_cli.common import call_sites, calls
from dangzero_cli.common.ownership import Ownership
from dangzero_cli.common.traits import Traits, read_traits
from dangzero_gdb.errors import UnreadableError
from dangzero_gdb.program import unloaded
from dangzero_gdb.program.runtime import ask, is_runtime, read
from dangzero_gdb.tables.stacks import Site, Stack

_SYMBOL = re.compile(r"(?P<name>.+?)(?: \+ (?P<offset>\d+))? in section ")

# `dangzero gdb` sets this from its options.
ownership = Ownership.from_variables(os.environ)


class Place(NamedTuple):
    """One frame of a stack. `block` is the innermost scope there."""

    module: str | None
    offset: int
    function: str | None = None
    file: str | None = None
    line: int = 0
    block: gdb.Block | None = None
    returns_to: int = 0  # for the innermost frame at a recorded call

    @property
    def location(self) -> str:
        """`server.c:29`, or `server+0x11a9`."""
        return calls.location(self)

    @property
    def label(self) -> str:
        return f"{calls.name(self)} at {self.location}" if self.function else self.location

    @property
    def source_line(self) -> str | None:
        """The text of its line."""
        lines = _read_lines(self.file) if self.file else []
        return lines[self.line - 1] if 0 < self.line <= len(lines) else None

    @property
    def is_user(self) -> bool:
        if not self.module or is_runtime(self.module):
            return False
        module, has_source = self.module.removeprefix("target:"), self.source_line is not None
        return ownership.is_user_code(module, self.file, self.function, has_source=has_source)

    @property
    def indirect(self) -> bool:
        with contextlib.suppress(UnreadableError):
            size = call_sites.LONGEST_CALL
            return bool(self.returns_to) and call_sites.is_indirect(
                read(self.returns_to - size, size)
            )
        return False

    @property
    def traits(self) -> Traits | None:
        if not self.file or self.source_line is None or not self.is_user:
            return None
        return read_traits(_read_lines(self.file), self.line, self.function)

    @property
    def function_symbol(self) -> gdb.Symbol | None:
        block = self.block
        while block and not block.function:
            block = block.superblock
        return block.function if block else None


class _ScriptPlace(Place):
    @property
    def is_user(self) -> bool:
        return ownership.is_user_script(self.file or "")


def of_script(stack: Stack) -> list[Place]:
    """The interpreter's frames, innermost first."""
    return [_ScriptPlace(None, 0, *frame) for frame in stack.script]


def of_stack(stack: Stack) -> list[Place]:
    """Innermost first, without the C library's frames below `main`."""
    return without_start_up(of_whole_stack(stack))


def of_whole_stack(stack: Stack) -> list[Place]:
    return [place for site in stack.sites for place in _of_site(site)]


def without_start_up(places: Iterable[Place]) -> list[Place]:
    found = list(places)
    return found[: calls.depth_without_start_up(found)]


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
    innermost, *others = list(_inlined(named, gdb.block_for_pc(site.address))) or [named]
    return [innermost._replace(returns_to=site.address + 1), *others]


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
