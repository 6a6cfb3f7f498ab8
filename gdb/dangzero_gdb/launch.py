"""What `dangzero gdb` does before the user's own commands. dangzero_cli/launch/debugger.py calls
these from a script that it writes."""

import json
import os
from pathlib import Path
from typing import ClassVar

import gdb
from dangzero_cli.common.ownership import Ownership
from dangzero_gdb import commands
from dangzero_gdb.control import children, choice, core, ide, rerun
from dangzero_gdb.errors import RefusalError
from dangzero_gdb.guard import guarded
from dangzero_gdb.program import places
from dangzero_gdb.program import runtime as runtimes
from dangzero_gdb.program.runtime import ask, quoted
from dangzero_gdb.story.words import printable

_EXIT_FAILED = 125
_REMOTE_PATIENCE_SECONDS = 120  # the guest may be emulated, on a busy machine


class _State:
    wrapper = ""
    variables: ClassVar[dict[str, str]] = {}
    has_run = False
    starts_before = 0


@guarded
def wrap(wrapper: str, variables: dict[str, str]) -> None:
    """Have `run` load the runtime into the program alone, and not into GDB's shell."""
    _State.wrapper, _State.variables = f"/bin/sh {quoted(wrapper)}", variables
    _load_runtime()


def _load_runtime() -> None:
    users_wrapper = gdb.parameter("exec-wrapper") not in (None, "", _State.wrapper)
    if gdb.parameter("startup-with-shell") and not users_wrapper:
        ask(f"set exec-wrapper {_State.wrapper}")
        return
    # The user's own settings leave no room for our wrapper.
    if not users_wrapper:
        ask("unset exec-wrapper")
    _, _, preloaded = ask("show environment LD_PRELOAD").strip().partition(" = ")
    for name, value in _State.variables.items():
        others = preloaded.split(":") if name == "LD_PRELOAD" and preloaded else []
        merged = ":".join(dict.fromkeys([*value.split(":"), *others])) if others else value
        ask(f"set environment {name}={merged}")


@guarded
def connect(socket: str) -> None:
    """The guest sees the host's files under the same paths."""
    ask("set sysroot /")
    ask(f"set remotetimeout {_REMOTE_PATIENCE_SECONDS}")
    ask(f"target extended-remote {socket}")
    ask("set remote exec-file program")


@guarded
def choose_by(judge: str) -> None:
    choice.leave_to(judge)


@guarded
def map_source(old: str, new: str) -> None:
    ask(f"set substitute-path {quoted(old)} {quoted(new)}")


def set_ownership(own: tuple[str, ...], library: tuple[str, ...]) -> None:
    places.ownership = Ownership(own, library)


@guarded
def keep_outcome(path: str) -> None:
    """Write how the program ended to this file, when GDB ends."""
    outcome: dict[str, int | None] = {"status": None}

    def on_exit(event: gdb.ExitedEvent) -> None:
        if event.inferior == children.root():
            outcome["status"] = getattr(event, "exit_code", None)

    def on_quit(_event: gdb.GdbExitingEvent) -> None:
        seen = {"findings_shown": commands.watcher.findings_shown, "has_run": _State.has_run}
        Path(path).write_text(json.dumps(outcome | seen))

    gdb.events.exited.connect(on_exit)
    gdb.events.gdb_exiting.connect(on_quit)


@guarded
def run(*, rewind_input: bool) -> None:
    """Run to the first stop."""
    if rewind_input:
        rerun.remember_input()
    _State.has_run = True
    gdb.execute("run")


@guarded
def serve_ide(*, relayed: bool) -> None:
    """The IDE names the program and changes GDB's settings later, so look at them at each start."""
    if relayed:
        ide.set_relayed()
    for command in ("run", "start", "starti"):
        gdb.execute(f"define hook-{command}\npython {__name__}.before_start()\nend")
    gdb.events.exited.connect(_warn_if_unchecked)


@guarded
def before_start() -> None:
    _State.has_run, _State.starts_before = True, commands.watcher.runtime_starts
    progspace = gdb.current_progspace()
    if _State.wrapper:
        _load_runtime()
    elif progspace and progspace.filename:
        ask(f"set remote exec-file {progspace.filename}")
        if not gdb.parameter("cwd"):
            ask(f"set cwd {os.getcwd()}")


def _warn_if_unchecked(event: gdb.ExitedEvent) -> None:
    has_ended = _State.has_run and hasattr(event, "exit_code")
    if has_ended and commands.watcher.runtime_starts == _State.starts_before:
        ide.tell(["dangzero: nothing was checked; `dangzero run PROG` says why."])


@guarded
def open_core(path: str) -> None:
    try:
        core.open_core(path)
    except (RefusalError, gdb.error) as error:
        _give_up(error)
    commands.explain_core()


@guarded
def check_attached() -> None:
    """Say at once if the commands will not work."""
    if not gdb.selected_inferior().pid:
        _give_up("GDB could not attach; see /proc/sys/kernel/yama/ptrace_scope, or be root")
    runtimes.current()


def _give_up(reason: object) -> None:
    """There is nothing to debug, so the user's commands would only fail one by one."""
    gdb.write(printable(f"dangzero: error: {reason}") + "\n", gdb.STDERR)
    gdb.execute(f"quit {_EXIT_FAILED}")
