"""Keeping the program's text as text."""

import os
import re
import shlex
from collections.abc import Iterable

# Control characters but the tab, line separators, direction overrides, and what XML forbids.
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    r"""One line of valid Unicode: control characters and stray bytes become `\x1b`, `\xff`."""
    return text if text.isprintable() else _UNPRINTABLE.sub(_escape, text)


def _escape(match: re.Match[str]) -> str:
    return "".join(f"\\x{byte:02x}" for byte in os.fsencode(match[0]))


def shell_command(words: Iterable[str]) -> str:
    """A printable command line that gives the same bytes when pasted into a shell."""
    return " ".join(map(_quote, words))


def _quote(word: str) -> str:
    if printable(word) == word:
        return shlex.quote(word)
    return "$'" + printable(word.replace("\\", "\\\\").replace("'", "\\'")) + "'"


def plural(count: int, noun: str, nouns: str | None = None) -> str:
    """`1 object`, `1,204 objects`."""
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"
