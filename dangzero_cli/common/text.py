"""Keeping the program's text as text, and counting in English."""

from __future__ import annotations

import os
import re

# Control characters but the tab, line separators, direction overrides, and what XML forbids.
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    r"""One line of valid Unicode: control characters and stray bytes become `\x1b`, `\xff`."""
    return text if text.isprintable() else _UNPRINTABLE.sub(_escape, text)


def _escape(match: re.Match[str]) -> str:
    return "".join(f"\\x{byte:02x}" for byte in os.fsencode(match[0]))


def plural(count: int, noun: str, nouns: str | None = None) -> str:
    """`1 object`, `1,204 objects`."""
    return f"{count:,} {noun if count == 1 else nouns or noun + 's'}"


def sized(size: int, noun: str = "object") -> str:
    """`a 24-byte object`, `an 80-byte object`."""
    spoken_first = f"{size:,}".partition(",")[0]
    article = "an" if spoken_first.startswith("8") or spoken_first in ("11", "18") else "a"
    return f"{article} {size}-byte {noun}"
