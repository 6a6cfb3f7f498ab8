"""Naming an object and its parts as the programmer would. A path is like `.peers[2].name`."""

from __future__ import annotations

import re

EPILOGUE_BYTES = 6
# How many wrappers of `free` may stand before a caller that knows the type.
FREEING_CALLERS = 4

_VTABLE = re.compile(r"\._vptr[.$].*")
# What std::array keeps its elements in, and then the rest of the C++ library's insides.
_ARRAY_INSIDES = re.compile(r"\.(_M_elems|__elems_)(?=\[)")
_LIBRARY_INSIDES = re.compile(r"\.(_M_|__\w+_\b).*")
_STANDARD_ALLOCATOR = re.compile(r"allocator<.*>::allocate\b")
_DELETING_DESTRUCTOR = re.compile(r"_Z.*D0Ev")
# `leave; ret`, as gcc ends a function, and `add $N, %rsp; pop %rbp; ret`, as clang does.
_EPILOGUE = re.compile(rb"\x90?\xc9\xc3|\x48\x83\xc4.\x5d\xc3", re.DOTALL)
_VERBS = {"read": "reads", "write": "writes", "execute": "calls", "free": "frees"}


def is_vtable(path: str) -> bool:
    return _VTABLE.search(path) is not None


def without_insides(expression: str) -> str:
    """As far as the user could have written it."""
    return _LIBRARY_INSIDES.sub("", _ARRAY_INSIDES.sub("", _VTABLE.sub("", expression)))


def is_standard_allocator(function: str | None) -> bool:
    """Whether its result's type is that of the object."""
    return _STANDARD_ALLOCATOR.search(function or "") is not None


def deleted_class(symbol: str | None, function: str | None, code_after: bytes) -> str | None:
    """The class, if this caller of `operator delete` is a virtual destructor freeing its object.

    That is the last thing that it does. Before, it may have deleted its members."""
    if _DELETING_DESTRUCTOR.fullmatch(symbol or "") and _EPILOGUE.match(code_after):
        return (function or "").rpartition("::~")[0] or None
    return None


def part(path: str) -> str | None:
    """``field `next` `` or ``element `[3]` ``."""
    public = without_insides(path)
    noun = "field" if public.startswith(".") else "element"
    return f"{noun} `{public.lstrip('.')}`" if public else None


def part_of(path: str, whole: str, offset: int, size: int) -> str:
    """``the field `next` of WHOLE``, or as much as can be said of what is at that offset."""
    if offset and not 0 <= offset < size:
        return f"{'before' if offset < 0 else 'past the end of'} {whole}"
    if is_vtable(path):
        return f"the vtable pointer of {whole}"
    if part(path):
        return f"the {part(path)} of {whole}"
    return f"inside {whole}" if offset else whole


def the_object(kind: str, location: str | None, *, freed: bool) -> str:
    """``the `struct session` freed at server.c:29``."""
    where = f" {'freed' if freed else 'allocated'} at {location}" if location else ""
    return f"the {kind}{where}"


def it_touches(access: str | None, what: str) -> str:
    """`It reads WHAT.`"""
    return f"It {_VERBS.get(access or '', 'uses')} {what}."
