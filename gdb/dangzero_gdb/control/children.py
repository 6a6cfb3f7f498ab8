"""Following a finding into another process of the run.

GDB lets children go, so they run at full speed. One that has something to show writes its id in
the journal, signals the process that GDB does watch, and waits for GDB to attach.
"""

from __future__ import annotations

import contextlib

import gdb
from dangzero_gdb.errors import RefusalError
from dangzero_gdb.program.runtime import Runtime, ask, setting
from dangzero_gdb.story import words

# The inferiors that we attached to, each with the one that heard of it.
_parents: dict[gdb.Inferior, gdb.Inferior] = {}


def listen(runtime: Runtime) -> None:
    """Have other processes signal the selected one."""
    runtime.set_journal_word("debuggee", gdb.selected_inferior().pid)


def adopt(runtime: Runtime) -> None:
    """Attach to the process that waits, and let it get to its stop."""
    pid, parent = runtime.journal_word("summoner"), gdb.selected_inferior()
    before = set(gdb.inferiors())
    ask("add-inferior")
    (child,) = set(gdb.inferiors()) - before
    _quietly(f"inferior {child.num}")
    try:
        _quietly(f"attach {pid}")
    except gdb.error as error:
        _remove(child, parent)
        runtime.set_journal_word("summoner", 0)
        raise RefusalError(
            f"cannot follow into process {pid}: {error} `dangzero report text` has its finding; "
            "to stop there, `set follow-fork-mode child` and run again"
        ) from error
    _parents[child] = parent
    words.show([f"dangzero: following process {pid}, as inferior {child.num}."])
    gdb.execute("continue")


def on_exit(inferior: gdb.Inferior) -> gdb.Inferior | None:
    """The inferior to go back to, if this one was adopted."""
    parent = _parents.get(inferior)
    return parent if parent and parent.is_valid() and parent.pid else None


def root() -> gdb.Inferior:
    """The inferior from which the selected one descends."""
    inferior = gdb.selected_inferior()
    while inferior in _parents:
        inferior = _parents[inferior]
    return inferior


def end_all() -> None:
    """They belong to a program that GDB started, so they end with it."""
    top = root()
    for child in [] if top.was_attached else list(_parents):
        del _parents[child]
        with contextlib.suppress(gdb.error):
            if child.is_valid() and child.pid:
                ask(f"kill inferiors {child.num}")
            if child.is_valid():
                _remove(child, top)


def _remove(child: gdb.Inferior, parent: gdb.Inferior) -> None:
    _quietly(f"inferior {parent.num}")
    ask(f"remove-inferiors {child.num}")


def _quietly(command: str) -> None:
    with setting("suppress-cli-notifications", "on"):
        ask(command)
