"""Keeping the program's text as text."""

import shlex
import signal
from collections.abc import Iterable

from dangzero_cli.common.text import plural, printable

__all__ = ["plural", "printable", "shell_command", "signal_name"]


def shell_command(words: Iterable[str]) -> str:
    """A printable command line that gives the same bytes when pasted into a shell."""
    return " ".join(map(_quote, words))


def signal_name(number: int) -> str:
    """`SIGTERM`; most real-time signals have only a number."""
    return signal.Signals(number).name if number in set(signal.Signals) else f"signal {number}"


def _quote(word: str) -> str:
    if printable(word) == word:
        return shlex.quote(word)
    return "$'" + printable(word.replace("\\", "\\\\").replace("'", "\\'")) + "'"
