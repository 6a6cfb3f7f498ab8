"""Running the program on this machine, as our child and in our process group."""

import os
import signal
from collections.abc import Callable

from dangzero_cli.errors import EXIT_SIGNAL_BASE
from dangzero_cli.launch.host.relay import RELAYED, Relay
from dangzero_cli.launch.host.spawn import spawn
from dangzero_cli.launch.host.stop import stop_with
from dangzero_cli.launch.launcher import POLL_SECONDS, Launch, Outcome

_AWAITED = RELAYED | {signal.SIGCHLD}


def run(launch: Launch, poll: Callable[[], None]) -> Outcome:
    """Run the program to its end, passing on the signals that were meant for it."""
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, _AWAITED)
    try:
        with Relay() as relay:
            return _supervise(spawn(launch, mask), relay, poll)
    finally:
        # These were meant for a program that has ended.
        while signal.sigtimedwait(_AWAITED, 0):
            pass
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _supervise(child: int, relay: Relay, poll: Callable[[], None]) -> Outcome:
    waker = None
    while True:
        received = signal.sigtimedwait(_AWAITED, POLL_SECONDS)
        if received and received.si_signo in RELAYED and received.si_pid != waker:
            relay.pass_on(received, child)
        changed, status = os.waitpid(child, os.WNOHANG | os.WUNTRACED)
        if not changed:
            poll()
        elif os.WIFSTOPPED(status):
            waker = stop_with(child, os.WSTOPSIG(status))
        elif os.WIFSIGNALED(status):
            return Outcome(EXIT_SIGNAL_BASE + os.WTERMSIG(status), os.WTERMSIG(status))
        else:
            return Outcome(os.WEXITSTATUS(status))
