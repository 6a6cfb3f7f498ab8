"""What `dangzero gdb` does before the user's own commands. dangzero_cli/launch/debugger.py calls
these from a script that it writes."""

import json
from pathlib import Path

import gdb
from dangzero_gdb import commands
from dangzero_gdb.control import children, core, rerun
from dangzero_gdb.errors import RefusalError
from dangzero_gdb.guard import guarded
from dangzero_gdb.program import runtime as runtimes
from dangzero_gdb.program.runtime import ask, quoted
from dangzero_gdb.story.words import printable

_EXIT_FAILED = 125
_REMOTE_PATIENCE_SECONDS = 120  # the guest may be emulated, on a busy machine


@guarded
def wrap(wrapper: str, variables: dict[str, str]) -> None:
    """Have `run` load the runtime into the program alone, and not into GDB's shell."""
    if gdb.parameter("startup-with-shell") and not gdb.parameter("exec-wrapper"):
        ask(f"set exec-wrapper /bin/sh {quoted(wrapper)}")
        return
    # The user's own settings leave no room for our wrapper.
    for name, value in variables.items():
        ask(f"set environment {name}={value}")


@guarded
def connect(socket: str) -> None:
    """The guest sees the host's files under the same paths."""
    ask("set sysroot /")
    ask(f"set remotetimeout {_REMOTE_PATIENCE_SECONDS}")
    ask(f"target extended-remote {socket}")
    ask("set remote exec-file program")


@guarded
def run(outcome: str, *, rewind_input: bool) -> None:
    """Run to the first stop. How the program ends is kept in the file `outcome`."""
    status = {"status": None, "findings_shown": 0}

    def on_exit(event: gdb.ExitedEvent) -> None:
        if event.inferior == children.root():
            status["status"] = getattr(event, "exit_code", None)

    def on_quit(_event: gdb.GdbExitingEvent) -> None:
        status["findings_shown"] = commands.watcher.findings_shown
        Path(outcome).write_text(json.dumps(status))

    gdb.events.exited.connect(on_exit)
    gdb.events.gdb_exiting.connect(on_quit)
    if rewind_input:
        rerun.remember_input()
    gdb.execute("run")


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
