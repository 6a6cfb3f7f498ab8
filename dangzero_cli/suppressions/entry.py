"""One entry of a suppression file."""

from enum import StrEnum
from typing import NamedTuple

ANY_FRAMES = "..."
LEAK_KINDS = frozenset(("definite", "indirect", "possible", "reachable"))


class Kind(StrEnum):
    """The kinds that can match a finding, as an entry's second line spells them."""

    ADDR = "Memcheck:Addr1"
    FREE = "Memcheck:Free"
    JUMP = "Memcheck:Jump"
    LEAK = "Memcheck:Leak"
    PARAM = "Memcheck:Param"
    # Valgrind skips these, as another tool's. Each is matched against one stack only.
    USED = "dangzero:Used"
    FREED = "dangzero:Freed"
    ALLOCATED = "dangzero:Allocated"


class Pattern(NamedTuple):
    """One frame line: `fun:`, `obj:` or `src:` and its text, or `...`."""

    field: str
    text: str = ""


class Suppression(NamedTuple):
    name: str
    kind: Kind
    patterns: tuple[Pattern, ...]
    system_call: str = ""  # for Param: "write", from "write(buf)"
    leak_kinds: frozenset[str] = LEAK_KINDS
