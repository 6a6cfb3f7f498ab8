"""What a function's source text says about one of its lines.

This reads C, C++ and Rust by their looks, without parsing them. Where it recognises nothing, the
function is taken for no helper.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from dangzero_cli.common.short_names import bare_name

# A function with more lines than this does a job of its own, whatever it is handed.
_LONGEST_HELPER = 16
LINES_READ_ABOVE, LINES_READ_BELOW = 400, 100

_NOT_CODE = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])\'', re.DOTALL)
_PARAMETERS = r"\s*(?:<[^(){};]*>)?\s*\(((?:[^(){};]|\([^(){};]*\))*)\)"
_BODY_OPENS = r"[\w\s&]*(?:(?:->|:)[^;{]*)?\{"
_PARAMETER_NAME = re.compile(r"(\w+)\s*(?:\[[^]]*\]\s*)*(?:[,)=]|:(?!:)|$)")
_ASSIGNED = re.compile(r"(\*\s*)?(\w+)((?:(?:->|\.)\w+|\[[^]]*\])*)\s*=(?!=)")
_LOOP = re.compile(r"\b(for|while|goto|loop)\b\s*[({\w]|(?i:for_?each)")


class Traits(NamedTuple):
    """Run directories store these by position: add at the end, with a default."""

    twins: int = 0  # lines above it in its function that have the same text
    works_for_caller: bool = False  # a short function's line, on what the function was handed
    gives_to_caller: bool = False  # what the line makes is returned, or stored for the caller
    may_loop: bool = True


def read_traits(lines: Sequence[str], line: int, function: str | None) -> Traits:
    """`line` counts from 1, and is one of the file's `lines`."""
    first = max(line - LINES_READ_ABOVE, 0)
    window = "\n".join(lines[first : line + LINES_READ_BELOW])
    rows = _NOT_CODE.sub(lambda found: "\n" * found[0].count("\n"), window).split("\n")
    index = line - 1 - first
    code, own = "\n".join(rows), rows[index]
    own_start = sum(map(len, rows[:index])) + index
    name = bare_name(function or "")
    header = _header(code, name.rpartition("::")[2], own_start + len(own))
    if header:
        top = code.count("\n", 0, header.end())
    else:
        top = next((at for at in range(index - 1, -1, -1) if rows[at].startswith("}")), 0)
    text = lines[line - 1].split()
    twins = sum(each.split() == text for each in lines[first + top : line - 1])
    end = _body_end(code, header.end()) if header else 0
    if not header or end < own_start:
        return Traits(twins)
    body, onwards = code[header.end() : end], code[max(own_start, header.end()) : end]
    own = onwards.partition("\n")[0]
    handed = _handed(header[1], body)
    is_short = body.count("\n") <= _LONGEST_HELPER
    # A method is handed its object, whose members it names with no prefix.
    on_handed = "::" in name or not handed.isdisjoint(re.findall(r"\w+", own))
    gives = _gives(own, onwards, handed if is_short else set())
    return Traits(twins, is_short and on_handed, gives, _LOOP.search(body) is not None)


def _header(code: str, name: str, before: int) -> re.Match[str] | None:
    pattern = re.compile(rf"(?<![\w~]){re.escape(name)}{_PARAMETERS}{_BODY_OPENS}")
    found = [each for each in pattern.finditer(code) if each.start() < before] if name else []
    return found[-1] if found else None


def _body_end(code: str, start: int) -> int:
    depth = 1
    for brace in re.finditer("[{}]", code[start:]):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return start + brace.start()
    return len(code)


def _handed(parameters: str, body: str) -> set[str]:
    """The parameters, and the variables that are copied from them."""
    names = set(_PARAMETER_NAME.findall(parameters)) - {"void"}
    for variable, value in re.findall(r"(\w+)\s*=\s*(?:\([^()]*\)\s*)?&?(\w+)\b(?!\s*\()", body):
        if value in names:
            names.add(variable)
    return names


def _gives(own: str, onwards: str, handed: set[str]) -> bool:
    assignment = _ASSIGNED.search(own)
    if not assignment:
        if re.search(r"\breturn\b", own):
            return True
        # As in `posix_memalign(&block, ...)`, or `grow(list)` in a function that was handed it.
        first = re.search(r"\w\s*\(\s*(?:\([^()]*\)\s*)?&?(\w+)", own)
        return first is not None and (
            first[1] in handed or _is_passed_out(first[1], onwards, handed)
        )
    star, variable, member = assignment.groups()
    if variable in handed and (star or member):
        return True
    return not member and _is_passed_out(variable, onwards, handed)


def _is_passed_out(variable: str, onwards: str, handed: set[str]) -> bool:
    value = rf"\s*(?:\([^()]*\)\s*|\w*(?:cast<[^()]*>|memcpy|memset|strcpy)\s*\()?\(?{variable}\b"
    if re.search(rf"\breturn\b{value}(?!\s*(?:->|[.\[=!&|]))", onwards):
        return True
    stores = re.findall(rf"(\w+)(?:(?:->|\.)\w+|\[[^]]*\])*\s*={value}\s*;", onwards)
    return not handed.isdisjoint(stores)
