"""Starting the program with the process state that we were started with."""

import ctypes
import errno
import os
import signal
from collections.abc import Iterable

from dangzero_cli.errors import NotExecutableError, NotFoundError
from dangzero_cli.launch.environment import inherited_dispositions
from dangzero_cli.launch.launcher import Launch

_PR_SET_PDEATHSIG = 1


def spawn(launch: Launch, mask: Iterable[int]) -> int:
    """Return the program's pid. Our own descriptors close on exec; inherited ones stay."""
    # We must be able to wait for the child, even if our parent left SIGCHLD ignored.
    on_child_exit = signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    parent = os.getpid()
    errors, report_error = os.pipe()
    gate, open_gate = os.pipe()
    child = os.fork()
    if child == 0:
        try:
            _die_with(parent)
            signal.signal(signal.SIGCHLD, on_child_exit)
            os.close(open_gate)
            os.read(gate, 1)
            _restore_signals(mask)
            os.execve(launch.executable, launch.command, launch.environment)
        except OSError as error:
            os.write(report_error, str(error.errno).encode())
        finally:
            os._exit(NotExecutableError.exit_status)
    os.close(report_error)
    os.close(gate)
    if launch.announce:
        launch.announce(child)
    os.close(open_gate)
    with open(errors, "rb") as pipe:
        failure = pipe.read()
    if failure:
        os.waitpid(child, 0)
        kind = NotFoundError if int(failure) == errno.ENOENT else NotExecutableError
        raise kind(f"{launch.executable}: cannot be executed: {os.strerror(int(failure))}")
    return child


def _die_with(parent: int) -> None:
    """SIGKILL is the one signal that we cannot pass on, so the kernel does."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    if os.getppid() != parent:
        signal.raise_signal(signal.SIGKILL)


def _restore_signals(mask: Iterable[int]) -> None:
    for number, disposition in inherited_dispositions().items():
        signal.signal(number, disposition)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)
