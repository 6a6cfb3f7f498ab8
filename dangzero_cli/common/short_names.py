"""C++ and Rust names, as a person would write them."""

from __future__ import annotations

import functools
import re
from typing import NamedTuple, Union

# Longer names lose their template arguments, the deepest first, and then their parameters.
_COMFORTABLE_LENGTH = 60
_DEEPEST_SHOWN = 3
_DEEPEST_READ = 100

_OPERATOR = r"\boperator(?:\(\)|\[\]|<=>|<<=?|>>=?|[<>]=?|->\*?|,| (?:new|delete)\[\]| (?=\w))"
_TOKEN = re.compile(rf"{_OPERATOR}|->|\w+|.", re.DOTALL)
_CLOSERS = {"<": ">", "(": ")", "{": "}", "[": "]"}
_NOISE = re.compile(
    r"\(anonymous namespace\)::|\[abi:\w+\]| \[clone [^]]*\]|(?<=std::)(__cxx11|__1|__debug)::"
)
_DEFAULT_ARGUMENT = re.compile(
    r"std::(allocator|char_traits|less|equal_to|hash|default_delete)<|\(__gnu_cxx::_Lock_policy\)"
    r"|alloc::alloc::Global$"
)
_TYPEDEFS = (
    (re.compile(r"std::basic_(\w+)<char>"), r"std::\1"),
    (re.compile(r"std::basic_(\w+)<wchar_t>"), r"std::w\1"),
    (re.compile(r"(?:\(\))?::\{lambda\(.*?\)#\d+\}(::operator\(\)(?=[(<]|$))?"), "::lambda"),
)


class _Brackets(NamedTuple):
    opener: str
    arguments: list[list[_Part]]


_Part = Union[str, _Brackets]


@functools.lru_cache(4096)
def short_name(name: str) -> str:
    """`std::vector<std::string>::clear()`, for the 200 characters that the compiler calls it."""
    if not any(mark in name for mark in "<([{"):
        return name
    parts = _without_result_type(_parse(_NOISE.sub("", name)))
    for depth in (_DEEPEST_READ, *range(_DEEPEST_SHOWN, -1, -1)):
        text = _write(parts, depth)
        if len(text) <= _COMFORTABLE_LENGTH:
            return text
    return _write(parts, 0, parameters=False)


def bare_name(name: str) -> str:
    """`shop::Cart::add`: what all instances of a template, from any compiler, have in common."""
    parts = _without_result_type(_parse(_NOISE.sub("", name)))
    calls = [at for at, part in enumerate(parts) if at and part[0] == "(" and part != "("]
    is_scope = calls and ":" in parts[calls[-1] :]
    named = parts if is_scope or not calls else parts[: calls[-1]]
    words = (
        part if isinstance(part, str) else _write([part], 0) if not at or part.opener == "{" else ""
        for at, part in enumerate(named)
    )
    return _with_typedefs("".join(words)).strip()


def _parse(name: str) -> list[_Part]:
    """A name with unbalanced brackets stays one piece."""
    opened = [_Brackets("", [[]])]
    for token in _TOKEN.findall(name):
        if token in _CLOSERS:
            opened.append(_Brackets(token, [[]]))
            opened[-2].arguments[-1].append(opened[-1])
            if len(opened) > _DEEPEST_READ:
                return [name]
        elif token == _CLOSERS.get(opened[-1].opener):
            opened.pop()
        elif token == "," and len(opened) > 1:
            opened[-1].arguments.append([])
        else:
            opened[-1].arguments[-1].append(token)
    return opened[0].arguments[0] if len(opened) == 1 else [name]


def _without_result_type(parts: list[_Part]) -> list[_Part]:
    """Only a function template has one in its name."""
    start = 0
    for at, part in enumerate(parts):
        if isinstance(part, _Brackets):
            if part.opener == "(" and at and parts[at - 1] not in ("decltype", " "):
                return parts[start:]
        elif part.startswith("operator"):
            return parts[start:]
        elif part == " ":
            start = at + 1
    return parts


def _write(parts: list[_Part], depth: int, *, parameters: bool = True) -> str:
    """Template arguments that are nested deeper than `depth` become `...`."""
    words = []
    for at, part in enumerate(parts):
        if isinstance(part, str):
            words.append(part)
            continue
        # Rust's `<Type as Trait>::method` starts with brackets that are no arguments.
        is_template = part.opener == "<" and at > 0
        if is_template and not depth:
            inner = "char" if part.arguments[0] == ["char"] else "..."
        elif part.opener == "(" and not parameters and part.arguments != [[]]:
            inner = "..."
        else:
            first, *rest = (_write(each, depth - is_template) for each in part.arguments)
            needed = (each for each in rest if not (is_template and _DEFAULT_ARGUMENT.match(each)))
            inner = ", ".join([first, *needed])
        words.append(f"{part.opener}{inner}{_CLOSERS[part.opener]}")
    return _with_typedefs("".join(words).strip())


def _with_typedefs(text: str) -> str:
    for pattern, replacement in _TYPEDEFS:
        text = pattern.sub(replacement, text)
    return text
