"""Writing the suppression for a finding, in a form that Valgrind reads too."""

import os
import re
from collections.abc import Iterator

from dangzero_cli.model import Finding, Frame, Stack
from dangzero_cli.model.text import printable
from dangzero_cli.suppressions import valgrind_view
from dangzero_cli.suppressions.entry import ANY_FRAMES, Kind

MOST_FRAMES = 24  # the most that every version of Valgrind reads
INDENT = "   "
NO_STACK = "# Without a stack there is nothing to match: run again with a larger --frames."
TOO_WIDE = "# Warning: without function names, this may hide other bugs too."

_RUST_HASH = re.compile(r"17h[0-9a-f]{16}E$")  # changes with every build


def generate(finding: Finding) -> str:
    """The text that hides the finding, on other machines and after a rebuild too."""
    return "\n".join(entries(finding))


def entries(finding: Finding) -> list[str]:
    """One entry for each stack through which the bug was hit."""
    return list(dict.fromkeys([_entry(finding), *finding.other_suppressions]))


def _entry(finding: Finding) -> str:
    for kind, stack in _candidates(finding):
        if stack and stack.callers:
            site = stack.site.name if stack.site else None
            name = printable(f"{finding.kind} in {site}" if site else finding.kind)
            lines = [name, kind, *_extra_line(kind, stack, finding), *_frame_lines(kind, stack)]
            warning = [] if site else [TOO_WIDE]
            return "\n".join([*warning, "{", *(INDENT + line for line in lines), "}"])
    return NO_STACK


def _candidates(finding: Finding) -> Iterator[tuple[Kind, Stack | None]]:
    stacks = finding.stacks
    if finding.kind == "leak":
        yield Kind.LEAK, stacks.alloc
        return
    if finding.releases:
        yield Kind.FREE, stacks.access
    elif finding.is_system_call and stacks.access and stacks.access.entry:
        yield Kind.PARAM, stacks.access
    elif not finding.noticed:  # where an overrun was noticed is a matter of chance
        yield Kind.ADDR, stacks.access
    yield Kind.FREED, stacks.free
    yield Kind.ALLOCATED, stacks.alloc


def _extra_line(kind: Kind, stack: Stack, finding: Finding) -> list[str]:
    if kind == Kind.PARAM:
        return [f"{stack.entry}(buf)"]
    return [f"match-leak-kinds: {finding.leak_kind or 'definite'}"] if kind == Kind.LEAK else []


def _frame_lines(kind: Kind, stack: Stack) -> list[str]:
    if entry := _entry_lines(kind, stack.entry or ""):
        return [*entry, *map(_frame_line, stack.own_frames[1:])][:MOST_FRAMES]
    operators = valgrind_view.operator_frames(stack) if stack.entry else 0
    return [_frame_line(frame) for frame in stack.own_frames[operators:][:MOST_FRAMES]]


def _entry_lines(kind: Kind, entry: str) -> list[str]:
    """For an entry point that Valgrind knows by another name, or sees from the inside."""
    if prefix := valgrind_view.OPERATORS.get(entry):
        return [f"fun:{prefix}*"]
    if kind != Kind.ADDR or not entry:
        return []
    family = valgrind_view.string_family(entry)
    return [f"fun:{family}"] if family and "_chk" not in entry else [ANY_FRAMES, f"fun:{entry}"]


def _frame_line(frame: Frame) -> str:
    bare_name = frame.aliases[0] if frame.inlined and frame.aliases else None
    name = valgrind_view.string_function(frame) or bare_name or frame.mangled or frame.function
    if name:
        return "fun:" + _RUST_HASH.sub("17h*E", _literal(name))
    if frame.module:
        return "obj:*/" + _literal(os.path.basename(valgrind_view.real_path(frame.module)))
    return f"obj:{valgrind_view.UNKNOWN}"


def _literal(name: str) -> str:
    """The format has no escapes, so `?` stands in for what a line cannot hold."""
    text = "".join(each if each.isprintable() and each not in "*@" else "?" for each in name)
    return re.sub(r"^ | $", "?", text)
