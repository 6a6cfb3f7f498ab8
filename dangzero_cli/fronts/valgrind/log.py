"""What the text log and the XML log have in common."""

import time
from collections.abc import Sequence
from typing import Protocol

from dangzero_cli.fronts.valgrind.process import Context, Process
from dangzero_cli.model import Frame

RUNTIME = "libdangzero.so"
_STARTED = time.monotonic()


class Log(Protocol):
    """Gets each process's beginning, its errors as they come, and its end."""

    def begin(self, process: Process) -> None:
        """Write the preamble."""

    def error(self, process: Process, context: Context) -> None:
        """Write an error that is new."""

    def end(self, process: Process, records: Sequence[Context]) -> None:
        """Write the loss records and the summaries. The first process to begin ends last."""


def elapsed() -> str:
    """Days, hours, minutes and seconds, as Valgrind writes them."""
    minutes, seconds = divmod(time.monotonic() - _STARTED, 60)
    hours, minutes = divmod(int(minutes), 60)
    return f"{hours // 24:02}:{hours % 24:02}:{minutes:02}:{seconds:06.3f} "


def function(frame: Frame, *, demangle: bool) -> str | None:
    """The frame's name."""
    if frame.function and frame.function.startswith("operator ") and module(frame) == RUNTIME:
        return frame.function + ("(unsigned long)" if "new" in frame.function else "(void*)")
    return frame.function if demangle else frame.mangled or frame.function


def module(frame: Frame) -> str | None:
    """The frame's file. Our entry points have a name and nothing else."""
    return RUNTIME if frame.offset is None and frame.module is None else frame.module
