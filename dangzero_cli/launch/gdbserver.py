"""Running gdbserver in the guest, for a GDB on the host."""

import contextlib
import shlex
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from dangzero_cli.errors import DangzeroError
from dangzero_cli.launch import environment
from dangzero_cli.launch.gdb_wrapper import write_wrapper
from dangzero_cli.launch.session import Session

_PORT = 49152
# The program's stderr passes by gdbserver's, which is all chatter, on this descriptor.
_STDERR = 9


@contextlib.contextmanager
def serve(
    session: Session, wrapper: Path, command: Sequence[str], stdio: tuple[int | None, int, int]
) -> Iterator[Path]:
    """Yields the socket that leads to it. Without a command, GDB is to name the program."""
    from dangzero_cli.launch import vm

    gdbserver = shutil.which("gdbserver")
    if not gdbserver:
        raise DangzeroError("gdbserver is not installed", "sudo apt-get install gdbserver")
    variables = session.variables | {"DANGZERO_JOURNAL": vm.JOURNAL}
    write_wrapper(wrapper, variables, *_own_arguments(command), f"exec 2>&{_STDERR} {_STDERR}>&-")
    server = [gdbserver, "--multi", "--wrapper", "/bin/sh", shlex.quote(str(wrapper)), "--"]
    start = f"exec {shlex.join(server)} 127.0.0.1:{_PORT} {_STDERR}>&2 2>/dev/null"
    job = vm.Job(
        command=("/bin/sh", "-c", start),
        environment=environment.original(),
        options=session.options.guest,
        stdio=stdio,
        journal=session.journal_path,
    )
    with vm.background(job, _PORT) as socket:
        yield socket


def _own_arguments(command: Sequence[str]) -> Iterator[str]:
    """GDB splits arguments wrongly on their way to gdbserver, so they take another way."""
    if command:
        yield "shift"
        yield f"[ $# = 0 ] && set -- {shlex.join(command[1:])}"
        yield f'set -- {shlex.quote(command[0])} "$@"'
