"""Passing on a signal, unless the program has had it too.

Ctrl-C, `kill %1` and `timeout` signal the whole process group, while `kill PID` signals us alone,
and nothing in a signal tells which it was. So an idle witness stays in the group with every signal
blocked: what is pending there went to the group.
"""

import contextlib
import os
import re
import signal
import time
from pathlib import Path
from typing import Self

RELAYED = frozenset(signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP, signal.SIGCHLD})
# `timeout` and service managers signal us first, and the others right after.
_SETTLE_SECONDS = 0.02
# PATH is set for the program, and need not lead to it.
_CAT = "/bin/cat"


class Relay:
    """Owns the witness. Every signal in RELAYED must be blocked while it lives."""

    def __enter__(self) -> Self:
        self._witness = _Witness()
        self._sent_to_group: set[int] = set()
        return self

    def __exit__(self, *_: object) -> None:
        self._witness.end()

    def pass_on(self, received: signal.struct_siginfo, child: int) -> None:
        """Deliver a signal that we received to where it would have gone without us."""
        number = received.si_signo
        if received.si_pid == os.getpid():
            return  # Our own SIGPIPE or SIGXFSZ.
        with contextlib.suppress(ProcessLookupError, PermissionError):
            if self._went_to_group(number):
                # In our place the program would lead the group, and could not have left it.
                if os.getpgrp() == os.getpid() and os.getpgid(child) != os.getpgrp():
                    os.kill(child, number)
            else:
                os.kill(os.getppid() if received.si_pid == child else child, number)

    def _went_to_group(self, number: int) -> bool:
        if number not in self._sent_to_group | self._witness.pending():
            time.sleep(_SETTLE_SECONDS)
        if self._witness.pending():
            # Pending signals cannot be cleared from outside.
            used, self._witness = self._witness, _Witness()
            self._sent_to_group |= used.pending()
            used.end()
        if number not in self._sent_to_group:
            return False
        # Another of the same kind may have come meanwhile, and the witness counts only to one.
        signal.sigtimedwait({number}, 0)
        self._sent_to_group = (self._sent_to_group - {number}) & signal.sigpending()
        return True


class _Witness:
    """A `cat` that reads from us, so that it ends when we do, however we end."""

    def __init__(self) -> None:
        read_end, self._write_end = os.pipe()
        self._pid = os.posix_spawnp(
            _CAT if os.path.exists(_CAT) else "cat",
            ["cat"],
            {},
            file_actions=[
                (os.POSIX_SPAWN_DUP2, read_end, 0),
                (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0),
                (os.POSIX_SPAWN_DUP2, 1, 2),
            ],
        )
        os.close(read_end)

    def pending(self) -> set[int]:
        status = Path(f"/proc/{self._pid}/status").read_text()
        bits = int(re.findall(r"ShdPnd:\s*(\w+)", status)[0], 16)
        return {number for number in RELAYED if bits >> (number - 1) & 1}

    def end(self) -> None:
        os.kill(self._pid, signal.SIGKILL)
        os.close(self._write_end)
        with contextlib.suppress(ChildProcessError):  # SIGCHLD is ignored.
            os.waitpid(self._pid, 0)
