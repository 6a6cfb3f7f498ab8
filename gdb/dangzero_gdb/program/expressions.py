"""The expressions on a line of source. Only names, members and indexes are ever evaluated, so
the program's text can have no effect on the program."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

import gdb
from dangzero_cli.common.source_lines import NAME, STEP
from dangzero_gdb.program import members
from dangzero_gdb.program.runtime import setting

_ROOT = re.compile(rf"(?<![\w.$])(?<!->)(?<!::){NAME}(?:::{NAME})*", re.ASCII)
_STEP = re.compile(STEP, re.ASCII)
_PLAIN_INDEX = re.compile(r"(?!.*(\+\+|--))([\w\s.+*/%&-]|->)+", re.ASCII)


class Expression(NamedTuple):
    """`text` has the values of its indexes."""

    text: str
    value: gdb.Value


def on_line(line: str) -> list[Expression]:
    """In the selected frame: `a`, `a->b` and `a->b[2]` for `a->b[i]`."""
    with setting("print object", "off"):
        return [each for root in _ROOT.finditer(line) for each in _chain(line, root)]


def static_type(chain: str, block: gdb.Block) -> gdb.Type | None:
    """The type of `a->b[i]` in a scope that need have no frame."""
    root = _ROOT.match(chain)
    kind = root and _variable_type(root[0], block)
    for step in _STEP.findall(chain):
        bare = kind.strip_typedefs() if kind else None
        if bare and (bare.code == gdb.TYPE_CODE_ARRAY or bare.code in members.POINTERS):
            kind = bare.target()
        elif "[" in step:
            return None
        if kind and "[" not in step:
            kind = members.named(kind, step.strip("->. \t"))
    return kind


def _variable_type(name: str, block: gdb.Block) -> gdb.Type | None:
    symbol, is_member = gdb.lookup_symbol(name, block)
    if is_member:
        return static_type(f"this->{name}", block)
    return symbol.type if symbol and (symbol.is_variable or symbol.is_argument) else None


def _chain(line: str, root: re.Match[str]) -> Iterator[Expression]:
    try:
        symbol, is_member = gdb.lookup_symbol(root[0])
        if not is_member and not (symbol and (symbol.is_variable or symbol.is_argument)):
            return
        expression = _evaluate("this" if is_member else root[0])
        yield expression
        if is_member:
            yield (expression := _evaluate(f"this->{root[0]}"))
        end = root.end()
        while (step := _STEP.match(line, end)) and (text := _concrete(step[0])):
            yield (expression := _evaluate(expression.text + text))
            end = step.end()
    except gdb.error:
        return


def _evaluate(text: str) -> Expression:
    return Expression(text, gdb.parse_and_eval(text))


def _concrete(step: str) -> str | None:
    step = step.strip()
    if not step.startswith("["):
        return "".join(step.split())
    index = step[1:-1]
    return f"[{int(gdb.parse_and_eval(index))}]" if _PLAIN_INDEX.fullmatch(index) else None
