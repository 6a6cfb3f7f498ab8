"""Reading an x86-64 call backwards, from the address that it returns to."""

from __future__ import annotations

import re

LONGEST_CALL = 7

# `call *reg` and `call *disp(reg)`, with or without an index. Not `call *disp(%rip)`: that is how
# code without a PLT calls a library. A small negative displacement ends in ff, which a direct
# call's does too, so that is tried first.
_DIRECT = re.compile(rb"\xe8...[\x00-\x0f\xf0-\xff]\Z", re.DOTALL)
_THROUGH_POINTER = re.compile(
    rb"\xff([\xd0-\xd7\x10-\x13\x16\x17]|[\x14\x50-\x53\x55-\x57].|\x54..|[\x90-\x93\x95-\x97]....|"
    rb"[\x14\x94].....)\Z",
    re.DOTALL,
)


def is_indirect(code: bytes) -> bool:
    """Whether these bytes end in a call through a pointer."""
    return not _DIRECT.search(code) and _THROUGH_POINTER.search(code) is not None
