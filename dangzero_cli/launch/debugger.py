"""Starting GDB with the extension: on a program, on a core file, or on a process."""

import contextlib
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from dangzero_cli import resources
from dangzero_cli.errors import EXIT_SIGNAL_BASE, DangzeroError
from dangzero_cli.launch import environment
from dangzero_cli.launch.launcher import Launch
from dangzero_cli.launch.program import Program

SCRIPT = resources.GDB_DIRECTORY / "dangzero-gdb.py"

_GUEST_PORT = 49152
# The program's stderr passes by gdbserver's, which is all chatter, on this descriptor.
_GUEST_STDERR = 9
_ADDED_BY_GDB = ("LINES", "COLUMNS")
_FOR_GDB_ALONE = (signal.SIGINT, signal.SIGQUIT)
_PASSED_TO_GDB = (signal.SIGTERM, signal.SIGHUP)


class Ending(msgspec.Struct, frozen=True):
    """What the extension saw. `status` is None unless the program exited."""

    status: int | None = None
    findings_shown: int = 0


class Debugger:
    """One GDB. As a context manager, it owns the scripts that it writes."""

    def __init__(self, commands: Sequence[str], *, batch: bool) -> None:
        self._gdb = _find("gdb")
        self._commands = commands
        self._batch = batch
        self.ending = Ending()

    def __enter__(self) -> "Debugger":
        self._directory = Path(tempfile.mkdtemp(prefix="dangzero-gdb-"))
        return self

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self._directory, ignore_errors=True)

    def run(self, program: Program, launch: Launch) -> int:
        """Run the program to its first finding. Each method returns GDB's exit status."""
        command, outcome = _debuggable(program), self._directory / "outcome"
        # Otherwise GDB reads its commands there.
        start = f"run({str(outcome)!r}, rewind_input={self._batch})"
        if launch.options.backend == "kml":
            with self._gdbserver(command, launch) as socket:
                status = self._start([f"connect({str(socket)!r})", start], [f"--se={command[0]}"])
        else:
            status = self._start([self._wrap(launch.variables), start], ["--args", *command])
        with contextlib.suppress(OSError):
            self.ending = msgspec.json.decode(outcome.read_bytes(), type=Ending)
        return status

    def open_core(self, core: Path, command: Sequence[str], variables: dict[str, str]) -> int:
        """`variables` are for `dangzero rerun`."""
        steps = [self._wrap(variables), f"open_core({str(core)!r})"]
        return self._start(steps, ["--args", *command] if command else [])

    def attach(self, pid: int, program: str | None) -> int:
        symbols = [f"--se={program}"] if program else []
        return self._start(["check_attached()"], [*symbols, f"--pid={pid}"])

    def _start(self, steps: Sequence[str], subject: Sequence[str]) -> int:
        script = self._directory / "start.py"
        calls = "".join(f"dangzero_gdb.launch.{step}\n" for step in steps)
        script.write_text(f"import dangzero_gdb.launch\n{calls}", encoding="utf-8")
        # GDB tells a Python script by its name, unless the user has turned that off.
        options = ["-q", "-ex", "set script-extension soft", "-x", str(SCRIPT), "-x", str(script)]
        options += ["-batch"] if self._batch else []
        options += [word for command in self._commands for word in ("-ex", command)]
        return _wait_for([self._gdb, *options, *subject])

    def _wrap(self, variables: dict[str, str]) -> str:
        return f"wrap({self._wrapper(variables)!r}, {variables!r})"

    def _wrapper(self, variables: dict[str, str], *lines: str) -> str:
        """A script that becomes the program, with the runtime loaded."""
        unset = [f"unset {name}" for name in _ADDED_BY_GDB if name not in os.environ]
        exports = [f"export {name}={shlex.quote(value)}" for name, value in variables.items()]
        path = self._directory / "wrapper.sh"
        path.write_bytes(os.fsencode("\n".join([*unset, *exports, *lines, 'exec "$@"\n'])))
        return str(path)

    @contextlib.contextmanager
    def _gdbserver(self, command: Sequence[str], launch: Launch) -> Iterator[Path]:
        from dangzero_cli.launch import vm

        # GDB splits arguments wrongly on their way to gdbserver, so they take another way.
        wrapper = self._wrapper(
            launch.variables | {"DANGZERO_JOURNAL": vm.JOURNAL},
            "shift",
            f"[ $# = 0 ] && set -- {shlex.join(command[1:])}",
            f'set -- {shlex.quote(command[0])} "$@"',
            f"exec 2>&{_GUEST_STDERR} {_GUEST_STDERR}>&-",
        )
        server = [_find("gdbserver"), "--multi", "--wrapper", "/bin/sh", shlex.quote(wrapper), "--"]
        start = f"exec {shlex.join(server)} 127.0.0.1:{_GUEST_PORT} {_GUEST_STDERR}>&2 2>/dev/null"
        job = vm.Job(
            command=("/bin/sh", "-c", start),
            environment=environment.original(),
            options=launch.options.guest,
            stdio=(0 if self._batch and not os.isatty(0) else None, 1, 2),
            journal=launch.journal,
        )
        with vm.background(job, _GUEST_PORT) as socket:
            yield socket


def _find(tool: str) -> str:
    path = shutil.which(tool)
    if not path:
        raise DangzeroError(f"{tool} is not installed", f"sudo apt-get install {tool}")
    return path


def _debuggable(program: Program) -> list[str]:
    """GDB cannot start a script, but it follows a shell into the interpreter."""
    path = os.path.abspath(program.executable)
    command = [path, *program.command[1:]]
    return (
        command
        if program.binary == program.executable
        else ["/bin/sh", "-c", 'exec "$@"', "sh", *command]
    )


def _wait_for(command: Sequence[str]) -> int:
    sys.stdout.flush()
    with subprocess.Popen(command, env=environment.original(), close_fds=False) as gdb:
        # Handlers, as GDB's children would inherit SIG_IGN.
        for number in _FOR_GDB_ALONE:
            signal.signal(number, lambda *_: None)
        for number in _PASSED_TO_GDB:
            signal.signal(number, lambda received, _: gdb.send_signal(received))
    return gdb.returncode if gdb.returncode >= 0 else EXIT_SIGNAL_BASE - gdb.returncode
