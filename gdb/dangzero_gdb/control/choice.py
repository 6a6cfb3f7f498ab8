"""Asking `dangzero gdb` whether a finding is one to stop at: only it can tell bugs apart."""

from __future__ import annotations

import contextlib
import socket

import gdb
from dangzero_gdb.program.runtime import Runtime


class _State:
    judge: str | None = None


def leave_to(judge: str) -> None:
    """`judge` is the socket of dangzero_cli/launch/choice.py."""
    _State.judge = judge


def is_wanted(runtime: Runtime) -> bool:
    """Of the finding that the selected process has just written to the journal."""
    if _State.judge:
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX) as judge:
            judge.connect(_State.judge)
            judge.sendall(
                f"{gdb.selected_inferior().pid} {runtime.journal_word('used')}\n".encode()
            )
            return judge.recv(1) != b"0"
    return True
