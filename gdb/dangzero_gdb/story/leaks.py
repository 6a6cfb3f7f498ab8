"""`dangzero leaks`: what nothing points to now, by allocation stack."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

import gdb
from dangzero_cli.common import sentences
from dangzero_gdb.errors import RefusalError
from dangzero_gdb.program.runtime import Runtime
from dangzero_gdb.story import census, origin, reach, words
from dangzero_gdb.story.reach import Lost

LISTED_STACKS = 10


def describe(runtime: Runtime, *, everything: bool) -> Iterator[str]:
    """The stack that has lost the most bytes first."""
    if runtime.mode == "survive":
        raise RefusalError("--mode survive moves objects out of sight; use --mode detect")
    if not all(thread.is_stopped() for thread in gdb.selected_inferior().threads()):
        raise RefusalError("some threads are running; stop them with `interrupt -a`")
    by_stack = defaultdict(list)
    lost = reach.find_lost(runtime)
    for each in lost:
        by_stack[each.target.stack].append(each)
    ranked = sorted(by_stack.values(), key=_total_bytes, reverse=True)
    listed = ranked if everything else ranked[:LISTED_STACKS]
    total = f"{_sentence(lost)}." if lost else "No leaks: the program can reach every live object."
    more = len(ranked) - len(listed)
    rest = [f"and {words.plural(more, 'more stack')}, which -all lists"] if more else []
    yield from words.paragraphs([total], *(_leak(runtime, each) for each in listed), rest)


def _leak(runtime: Runtime, lost: list[Lost]) -> Iterator[str]:
    example = lost[0].target
    made = origin.places_of(runtime, example.stack)
    kind = census.made_as(made).replace(", as", ", allocated as", 1)
    yield f"leak: {_sentence(lost)}"
    yield f"  {'One is' if lost[1:] else 'It is'} at {example.address:#x}{kind}."
    if example.stack:
        yield from words.stack_lines(runtime.depot.stack(example.stack).entry, made)
    else:
        yield f"  {census.no_stack(runtime)}"


def _sentence(lost: list[Lost]) -> str:
    direct = sum(each.target.size for each in lost)
    indirect = _total_bytes(lost) - direct
    return sentences.sentence(
        sentences.Facts("leak", objects=len(lost), lost_bytes=direct, indirect_bytes=indirect)
    )


def _total_bytes(lost: list[Lost]) -> int:
    return sum(each.target.size + each.indirect_bytes for each in lost)
