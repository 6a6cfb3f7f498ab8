"""Starting GDB with the extension: on a program, a core file or a process, or for an IDE."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import msgspec

from dangzero_cli import resources
from dangzero_cli.common import gdb_options
from dangzero_cli.common.ownership import Ownership
from dangzero_cli.errors import EXIT_SIGNAL_BASE, DangzeroError
from dangzero_cli.launch import environment, gdbserver
from dangzero_cli.launch.choice import Choice
from dangzero_cli.launch.gdb_wrapper import write_wrapper
from dangzero_cli.launch.mi_relay import relay
from dangzero_cli.launch.program import Program
from dangzero_cli.launch.session import Session

SCRIPT = resources.GDB_DIRECTORY / "dangzero-gdb.py"

_GDB_VARIABLE = "DANGZERO_GDB"
_FROM_TERMINAL = (signal.SIGINT, signal.SIGQUIT)
_PASSED_TO_GDB = (signal.SIGTERM, signal.SIGHUP)


class Ending(msgspec.Struct, frozen=True):
    """What the extension saw. `status` is None unless the program exited."""

    status: int | None = None
    findings_shown: int = 0
    has_run: bool = False


class Debugger:
    """One GDB. As a context manager, it owns the scripts that it writes."""

    def __init__(
        self,
        commands: Sequence[str] = (),
        *,
        batch: bool = False,
        ownership: Ownership | None = None,
    ) -> None:
        self._ownership = ownership or Ownership()
        self._gdb = _find_gdb()
        self._commands = commands
        self._batch = batch

    def __enter__(self) -> "Debugger":
        self._directory = Path(tempfile.mkdtemp(prefix="dangzero-gdb-"))
        return self

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self._directory, ignore_errors=True)

    def run(self, session: Session, bug: str) -> int:
        """Run the program to its first finding. Each method returns GDB's exit status."""
        command = _debuggable(session.program)
        with contextlib.ExitStack() as stack:
            steps = self._follow(stack, session, bug)
            if session.options.backend == "kml":
                stdin = 0 if self._batch and not os.isatty(0) else None
                server = gdbserver.serve(session, self._wrapper_path, command, (stdin, 1, 2))
                steps.append(f"connect({str(stack.enter_context(server))!r})")
                subject = [f"--se={command[0]}"]
            else:
                steps.append(self._wrap(session.variables))
                subject = ["--args", *command]
            # Otherwise GDB reads its commands there.
            return self._start([*steps, f"run(rewind_input={self._batch})"], subject)

    def run_for_ide(self, arguments: Sequence[str], session: Session, bug: str) -> int:
        """With GDB's own arguments. Whatever program it is then told to run is checked."""
        interpreter = gdb_options.interpreter(arguments)
        is_mi = interpreter.startswith("mi")
        with contextlib.ExitStack() as stack:
            steps = self._follow(stack, session, bug)
            if session.options.backend == "kml":
                # Our standard output is the IDE's line to GDB.
                terminal = gdb_options.value_of(arguments, "t", "tty")
                out = stack.enter_context(open(terminal, "wb")).fileno() if terminal else 2
                server = gdbserver.serve(session, self._wrapper_path, (), (None, out, out))
                steps.append(f"connect({str(stack.enter_context(server))!r})")
            else:
                steps.append(self._wrap(session.variables))
            scripts = self._scripts([*steps, f"serve_ide(relayed={is_mi})"], "-i")
            command = [self._gdb, *scripts, *arguments]
            return _wait_for(command, at_terminal=interpreter == "console", relayed=is_mi)

    def run_plain(self, arguments: Sequence[str]) -> int:
        return _wait_for([self._gdb, *arguments])

    def open_core(self, core: Path, command: Sequence[str], variables: dict[str, str]) -> int:
        """`variables` are for `dangzero rerun`."""
        steps = [self._wrap(variables), f"open_core({str(core)!r})"]
        return self._start(steps, ["--args", *command] if command else [])

    def attach(self, pid: int, program: str | None) -> int:
        symbols = [f"--se={program}"] if program else []
        return self._start(["check_attached()"], [*symbols, f"--pid={pid}"])

    @property
    def ending(self) -> Ending:
        with contextlib.suppress(OSError):
            return msgspec.json.decode((self._directory / "outcome").read_bytes(), type=Ending)
        return Ending()

    def _follow(self, stack: contextlib.ExitStack, session: Session, bug: str) -> list[str]:
        steps = [f"keep_outcome({str(self._directory / 'outcome')!r})"]
        if bug or session.options.suppressions or session.options.baseline:
            stack.enter_context(Choice(session, bug).served_at(self._directory / "choice"))
            steps.append(f"choose_by({str(self._directory / 'choice')!r})")
        mapping = session.options.source_map
        return steps + [f"map_source({old!r}, {new!r})" for old, new in mapping]

    def _start(self, steps: Sequence[str], subject: Sequence[str]) -> int:
        options = ["-q", *self._scripts(steps, "-"), *(["-batch"] if self._batch else [])]
        options += [word for command in self._commands for word in ("-ex", command)]
        return _wait_for([self._gdb, *options, *subject])

    def _scripts(self, steps: Sequence[str], prefix: str) -> list[str]:
        """GDB's options that take these steps: with `-i`, before it loads the program."""
        script = self._directory / "start.py"
        steps = [f"set_ownership{tuple(self._ownership)!r}", *steps]
        calls = "".join(f"dangzero_gdb.launch.{step}\n" for step in steps)
        script.write_text(f"import dangzero_gdb.launch\n{calls}", encoding="utf-8")
        # GDB tells a Python script by its name, unless the user has turned that off.
        by_name = [f"{prefix}ex", "set script-extension soft"]
        return [*by_name, f"{prefix}x", str(SCRIPT), f"{prefix}x", str(script)]

    @property
    def _wrapper_path(self) -> Path:
        return self._directory / "wrapper.sh"

    def _wrap(self, variables: dict[str, str]) -> str:
        write_wrapper(self._wrapper_path, variables)
        return f"wrap({str(self._wrapper_path)!r}, {variables!r})"


def _find_gdb() -> str:
    """`dangzero-gdb` may be on PATH under that name too."""
    if named := os.environ.get(_GDB_VARIABLE):
        if found := shutil.which(named):
            return found
        raise DangzeroError(f"{named} is no executable", f"{_GDB_VARIABLE} must name a GDB.")
    for folder in os.get_exec_path():
        found = shutil.which("gdb", path=folder or ".")
        if found and Path(found).resolve().name != "dangzero-gdb":
            return found
    raise DangzeroError("gdb is not installed", "sudo apt-get install gdb")


def _debuggable(program: Program) -> list[str]:
    """GDB cannot start a script, but it follows a shell into the interpreter."""
    path = os.path.abspath(program.executable)
    command = [path, *program.command[1:]]
    return (
        command
        if program.binary == program.executable
        else ["/bin/sh", "-c", 'exec "$@"', "sh", *command]
    )


def _wait_for(command: Sequence[str], *, at_terminal: bool = True, relayed: bool = False) -> int:
    """A terminal signals GDB itself, and an IDE the process that it started."""
    sys.stdout.flush()
    pipe = subprocess.PIPE if relayed else None
    variables = environment.original()
    with subprocess.Popen(command, env=variables, close_fds=False, stdin=pipe, stdout=pipe) as gdb:
        # Handlers, as GDB's children would inherit SIG_IGN.
        for number in (*_FROM_TERMINAL, *_PASSED_TO_GDB):
            if at_terminal and number in _FROM_TERMINAL:
                signal.signal(number, lambda *_: None)
            else:
                signal.signal(number, lambda received, _: gdb.send_signal(received))
        if relayed:
            relay(gdb)
    return gdb.returncode if gdb.returncode >= 0 else EXIT_SIGNAL_BASE - gdb.returncode
