"""Job control. The shell waits for us, so we stop when the program does."""

import os
import signal
import time
from pathlib import Path

from dangzero_cli.launch.launcher import POLL_SECONDS


def stop_with(child: int, number: int) -> int:
    """Stop with the program's stop signal, until either of us is continued.

    Returns the pid of the helper whose SIGCONT may be pending, and is not the program's.
    """
    waker = _start_waker(child)
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, ())
    try:
        # Raised while it is blocked, so that it merges with one that is pending.
        if _is_stopped(child) and signal.SIGCONT not in signal.sigpending():
            os.kill(os.getpid(), number)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, {number})
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        os.kill(waker, signal.SIGKILL)
        os.waitpid(waker, 0)
    return waker


def _start_waker(child: int) -> int:
    """Someone may continue or kill the program by its own pid, which would leave us stopped."""
    parent = os.getpid()
    if waker := os.fork():
        return waker
    try:
        while os.getppid() == parent:
            time.sleep(POLL_SECONDS)
            if not _is_stopped(child):
                os.kill(parent, signal.SIGCONT)
    finally:
        os._exit(0)


def _is_stopped(pid: int) -> bool:
    return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[0] in (b"T", b"t")
