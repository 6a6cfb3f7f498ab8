"""What a line of C or C++ says about the pointer that it allocates or frees."""

from __future__ import annotations

import re

NAME = r"[A-Za-z_]\w*"
STEP = rf"\s*(?:->|\.)\s*{NAME}|\s*\[[^][]*\]"

_NOT_CODE = re.compile(r"""  "(\\.|[^"\\])*" | '(\\.|[^'\\])*' | /\*.*?(\*/|$) | //.*  """, re.X)
_MAX_LINE = 1000  # longer ones are generated
_CHAIN = rf"{NAME}(?:{STEP})*"
_CALL = rf"\s*(?:\([^()]*\*\s*\)|\w+_cast<[^()]*>\s*\()?\s*{NAME}(?:::{NAME})*\s*\("
_ASSIGNMENT = re.compile(rf"((?:(?<=[(;{{])\*|^\s*\*)?{_CHAIN})\s*={_CALL}")
_RETURN = re.compile(rf"\breturn\b{_CALL}")
_NEW = re.compile(rf"\bnew\s+((?:{NAME}::)*{NAME}(?:<[^()]*>)?)")
_RELEASE = re.compile(rf"\b(?:delete\s+|\w*free\w*\s*\(\s*)({_CHAIN})\s*[);]", re.IGNORECASE)


def code(line: str | None) -> str:
    """A line without its strings and comments."""
    return _NOT_CODE.sub(" ", (line or "")[:_MAX_LINE])


def receiver(line: str | None) -> str | None:
    """`a->b[i]` for `a->b[i] = malloc(n)`, and `a[0]` for `*a = malloc(n)`."""
    assigned = _ASSIGNMENT.findall(code(line))
    chain: str = assigned[0].strip() if len(assigned) == 1 else ""
    return f"{chain[1:]}[0]" if chain.startswith("*") else chain or None


def returns_call(line: str | None) -> bool:
    """Whether it is like `return malloc(n)`."""
    return not _ASSIGNMENT.search(code(line)) and bool(_RETURN.search(code(line)))


def constructed(line: str | None) -> str | None:
    """`shop::Cart` for `new shop::Cart(3)`."""
    return _only(_NEW, line)


def released(line: str | None) -> str | None:
    """`a->b` for `free(a->b)` or `delete a->b`."""
    return _only(_RELEASE, line)


def _only(pattern: re.Pattern[str], line: str | None) -> str | None:
    found = set(pattern.findall(code(line)))
    return found.pop() if len(found) == 1 else None
