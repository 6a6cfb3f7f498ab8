"""A stack as Valgrind would have seen it.

Valgrind replaces the allocator and libc's string functions with its own, so its innermost frames
have other names than ours, and lie in its own library.
"""

import os
import re
from functools import cache
from typing import NamedTuple

from dangzero_cli.model import Frame, Stack

UNKNOWN = "???"
UNKNOWN_INLINED = "UnknownInlinedFun"
BELOW_MAIN = "(below main)"
PRELOAD = "/usr/libexec/valgrind/vgpreload_memcheck-amd64-linux.so"
LIBC = "/usr/lib/x86_64-linux-gnu/libc.so.6"

# Our entry points, and how the names of their symbols start.
OPERATORS = {
    "operator new": "_Znw",
    "operator new[]": "_Zna",
    "operator delete": "_Zdl",
    "operator delete[]": "_Zda",
}

_START_UP = {"__libc_start_call_main", "__libc_start_main", "_start"}
_GLIBC = re.compile(r"/(libc|ld-linux-x86-64)\.so\.\d$")
_STRING_FUNCTION = re.compile(
    r"(?:__GI_)?_*(?P<name>(?:w?mem|rawmem|str|stp|wcs|wcp)[a-z]+|bcmp|bcopy|bzero|r?index)"
    r"(?:_l)?(?:_chk)?(?:_(?:sse|ssse|avx|evex|erms|generic)\w*)?"
)
# Those of the pattern above that call others, and that Valgrind leaves alone.
_NOT_REPLACED = re.compile(r"strn?dup|wcsdup|(str|wcs)(to|f|p|coll|xfrm|err|s[ie]).*|memalign")
# Names that share their code in libc, or in Valgrind. The first is the one that we write.
_SAME_CODE = (
    ("memmove", "memcpy", "mempcpy", "bcopy"),
    ("memcmp", "bcmp", "memcmpeq"),
    ("memset", "bzero"),
    ("strchr", "index"),
    ("strrchr", "rindex"),
)
_VARIANTS = ("{}", "__{}", "__GI_{}", "__{}_chk", "__{}_sse2", "__{}_avx2")
_ALIGNED = ("memalign", "posix_memalign", "aligned_alloc", "valloc", "pvalloc")
_ENDINGS = ("", "St11align_val_t", "RKSt9nothrow_t", "St11align_val_tRKSt9nothrow_t")
_NEW = tuple(f"_Zn{form}m{ending}" for form in "wa" for ending in _ENDINGS)
_DELETE = tuple(
    f"_Zd{form}Pv{size}{ending}" for form in "la" for size in ("", "m") for ending in _ENDINGS
)
_REALLOC = ("realloc", "reallocarray")
_ALLOCATOR = {
    "free": ("free", "cfree", *_DELETE),  # operator delete jumps to free, and leaves no frame
    **{name: (name,) for name in ("malloc", "calloc")},
    **dict.fromkeys(_REALLOC, _REALLOC),
    **dict.fromkeys(_ALIGNED, _ALIGNED),
}
_LIBC_SPELLINGS = ("{}", "{}64", "__{}", "__libc_{}", "__libc_{}64", "_IO_{}", "__{}_internal")


class Place(NamedTuple):
    """Everything that a `fun:`, `obj:` or `src:` line may call one frame."""

    functions: tuple[str, ...]
    objects: tuple[str, ...]
    sources: tuple[str, ...] = ()
    line: int | None = None
    is_replaced: bool = False


def views(stack: Stack) -> list[list[Place]]:
    """The lists of frames that may stand for this stack in a suppression."""
    callers = [_place(frame) for frame in stack.callers]
    if callers and "main" in callers[-1].functions:
        callers.append(Place((BELOW_MAIN, *_START_UP), (LIBC,)))
    if stack.entry is None:
        return [callers]
    if stack.entry.startswith("operator delete"):
        return [[_replaced((stack.entry, *_ALLOCATOR["free"])), *callers]]
    if stack.entry in OPERATORS:
        new = _replaced((stack.entry, *_NEW))
        return [[new, *callers], [_replaced(("malloc",)), new, *callers]]
    if stack.entry not in _ALLOCATOR:
        return [[_libc_function(stack.entry), *callers]]
    entry = _replaced(_ALLOCATOR[stack.entry])
    found = [[entry, *callers]]
    if operators := operator_frames(stack):
        names = _DELETE if stack.entry == "free" else _NEW
        found.append([_replaced(names), *callers[operators:]])
    elif stack.entry in _ALIGNED:
        found.append([entry, entry, *callers])  # its posix_memalign calls its memalign
    elif stack.entry in _REALLOC:
        malloc = _replaced(("malloc",))  # its realloc of NULL calls, or jumps to, its malloc
        found += [[malloc, *callers], [malloc, entry, *callers]]
    return found


def operator_frames(stack: Stack) -> int:
    """How many of the first callers are the C++ runtime's operator new or delete."""
    operators = (frame.mangled in _NEW + _DELETE and not frame.is_user for frame in stack.callers)
    return next((index for index, found in enumerate(operators) if not found), len(stack.callers))


def string_function(frame: Frame) -> str | None:
    """`strlen` for a frame in any of libc's variants of it."""
    in_glibc = frame.module is not None and _GLIBC.search(frame.module)
    return string_family(frame.function or "") if in_glibc else None


@cache
def string_family(name: str) -> str | None:
    """`memmove` for `__memcpy_sse2_unaligned`; None for what is no string function."""
    match = _STRING_FUNCTION.fullmatch(name)
    if match is None or _NOT_REPLACED.fullmatch(match["name"]):
        return None
    return _same_code(match["name"])[0]


def _same_code(name: str) -> tuple[str, ...]:
    return next((names for names in _SAME_CODE if name in names), (name,))


def _libc_function(name: str) -> Place:
    spellings = tuple(spelling.format(name) for spelling in _LIBC_SPELLINGS)
    place = _place(Frame(function=name, module=LIBC))
    objects = (*place.objects, LIBC.removeprefix("/usr"))
    return place._replace(functions=(*spellings, *place.functions), objects=objects)


def _replaced(names: tuple[str, ...]) -> Place:
    return Place(names, (PRELOAD,), ("vg_replace_malloc.c",), is_replaced=True)


def _place(frame: Frame) -> Place:
    names = [*filter(None, (frame.mangled, frame.function)), *frame.aliases] or [UNKNOWN]
    if frame.inlined:
        names.append(UNKNOWN_INLINED)
    if frame.function in _START_UP:
        names.append(BELOW_MAIN)
    objects = (frame.module, real_path(frame.module)) if frame.module else (UNKNOWN,)
    sources = [os.path.basename(frame.file), frame.file] if frame.file else [UNKNOWN]
    family = string_function(frame)
    if family is None:
        return Place(tuple(names), objects, tuple(sources), frame.line)
    names += [variant.format(name) for name in _same_code(family) for variant in _VARIANTS]
    sources.append("vg_replace_strmem.c")
    return Place(tuple(names), (*objects, PRELOAD), tuple(sources), is_replaced=True)


@cache
def real_path(module: str) -> str:
    """Valgrind names a library by the file that its links lead to."""
    return os.path.realpath(module)
