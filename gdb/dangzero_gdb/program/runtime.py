"""The runtime in the selected inferior."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import gdb
from dangzero_gdb.errors import RefusalError, UnreadableError
from dangzero_gdb.tables.heap import Heap
from dangzero_gdb.tables.layout import SYMBOL, WORD, Layout, Tables, number, text
from dangzero_gdb.tables.stacks import Depot

_ADDRESSES = 1 << 64

_layouts: dict[tuple[int, int], Layout] = {}
_core_descriptors: dict[tuple[int, int], int] = {}


class Runtime(Tables):
    """Good until the program runs again."""

    @cached_property
    def heap(self) -> Heap:
        return Heap(self)

    @cached_property
    def depot(self) -> Depot:
        return Depot(self)

    @property
    def mode(self) -> str:
        """Empty until the runtime has started."""
        return text(self.state("mode"))

    def write_word(self, address: int, value: int) -> None:
        write(address, value.to_bytes(WORD, "little"))

    def journal_word(self, word: str) -> int:
        return number(self.read(self.journal_address(word), WORD))

    def set_journal_word(self, word: str, value: int) -> None:
        self.write_word(self.journal_address(word), value)


def current() -> Runtime:
    """Raises RefusalError if there is no process, no runtime, or one of another version."""
    if not gdb.selected_inferior().pid:
        raise RefusalError("there is no process; `run` the program, or open a core file")
    key = _process()
    layout = _layouts.get(key) or Layout(read, _core_descriptors.get(key) or _descriptor())
    runtime = Runtime(read, layout) if _has_started(layout) else None
    if not runtime:
        raise RefusalError("the runtime has not started yet; `continue` to `main` at least")
    _layouts[key] = layout
    return runtime


def find() -> Runtime | None:
    """The same, for those who were not asked by the user."""
    try:
        return current()
    except (RefusalError, gdb.error):
        return None


def check_version() -> None:
    """Raises RefusalError if we cannot read the runtime that has just been loaded."""
    Layout(read, _descriptor())


def forget() -> None:
    """After modules have come or gone."""
    _layouts.clear()


def set_core_descriptor(address: int) -> None:
    _core_descriptors[_process()] = address


def is_runtime(module: str | None) -> bool:
    return os.path.basename(module or "").startswith("libdangzero")


def is_runtime_file(objfile: gdb.Objfile) -> bool:
    with contextlib.suppress(UnicodeError):
        return is_runtime(objfile.filename)
    return False


def is_loaded(progspace: gdb.Progspace | None) -> bool:
    return progspace is not None and any(map(is_runtime_file, progspace.objfiles()))


def connection() -> str:
    """`native`, `core`, `remote`, `extended-remote` and so on."""
    target = gdb.selected_inferior().connection
    return target.type if target else ""


def read(address: int, size: int) -> bytes:
    try:
        return bytes(gdb.selected_inferior().read_memory(address, size)) if size else b""
    except gdb.MemoryError as error:
        raise UnreadableError(address) from error


def write(address: int, data: bytes) -> None:
    gdb.selected_inferior().write_memory(address, data)


def ask(command: str) -> str:
    """What a GDB command prints."""
    return gdb.execute(command, to_string=True) or ""


def quoted(path: str) -> str:
    """One word, for the shell and for the commands of GDB that split as it does."""
    return re.sub(r"[^\w./-]", r"\\\g<0>", path)


def register(frame: gdb.Frame, name: str) -> int:
    return unsigned(frame.read_register(name))


def unsigned(value: gdb.Value) -> int:
    return int(value) % _ADDRESSES


@contextlib.contextmanager
def setting(name: str, value: str) -> Iterator[None]:
    """Change one of GDB's settings for a while."""
    before: Any = gdb.parameter(name)
    ask(f"set {name} {value}")
    try:
        yield
    finally:
        ask(f"set {name} {('on' if before else 'off') if isinstance(before, bool) else before}")


def no_calls() -> contextlib.AbstractContextManager[None]:
    """GDB would call an `operator[]`, or `malloc` to give a constant array an address."""
    return setting("may-call-functions", "off")


def _process() -> tuple[int, int]:
    inferior = gdb.selected_inferior()
    return inferior.connection_num or 0, inferior.pid


def _has_started(layout: Layout) -> bool:
    # Before the loader has relocated the descriptor, its addresses are small numbers.
    with contextlib.suppress(UnreadableError):
        return layout["state"] > 1 << 32 and any(
            read(layout["state"] + layout["debug_state.mode"], 1)
        )
    return False


def _descriptor() -> int:
    if is_loaded(gdb.current_progspace()):
        with contextlib.suppress(gdb.error):
            return unsigned(gdb.parse_and_eval(f"&{SYMBOL}"))
        raise RefusalError(
            "this process has another version of the runtime; "
            "use the extension that came with that runtime"
        )
    raise RefusalError(
        "this process does not have the dangzero runtime; start it with `dangzero gdb PROG`, "
        "`dangzero run PROG` or the variables of `dangzero env`"
    )
