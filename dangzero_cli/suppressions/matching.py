"""Whether a suppression covers a finding."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from functools import cache

from dangzero_cli.model import Finding
from dangzero_cli.suppressions import valgrind_view
from dangzero_cli.suppressions.entry import ANY_FRAMES, Kind, Pattern, Suppression
from dangzero_cli.suppressions.valgrind_view import Place

EVERY_STACK = ("access", "free", "alloc")

_SOURCE_LINE = re.compile(r"(.*):(\d{1,10})")
_CALL_DECORATION = re.compile(r"^(new)?[fl]?|(at|to|from)?\d*$")


def match(suppressions: Sequence[Suppression], finding: Finding) -> str | None:
    """The name of the first entry that covers the finding."""
    if not suppressions:
        return None
    stacks = {role: getattr(finding.stacks, role) for role in EVERY_STACK}
    views = {role: valgrind_view.views(stack) if stack else [] for role, stack in stacks.items()}
    roles = _roles(finding)
    call = _stem(finding.stacks.access.entry or "") if finding.stacks.access else ""
    from_inside = (Kind.PARAM, Kind.ADDR) if finding.libc_call else (Kind.PARAM,)
    for entry in suppressions:
        if (finding.leak_kind or "definite") not in entry.leak_kinds:
            continue
        candidates = [places for role in roles.get(entry.kind, ()) for places in views[role]]
        if candidates and entry.kind in from_inside:
            if any(_names_the_call(entry.patterns, places) for places in views["access"]):
                return entry.name
            if entry.kind == Kind.PARAM and _stem(entry.system_call) != call:
                continue
        if any(_matches(entry.patterns, places) for places in candidates):
            return entry.name
    return None


def _roles(finding: Finding) -> dict[Kind, tuple[str, ...]]:
    """The kinds of entry that apply to a finding, and the stacks that each may match."""
    if finding.kind == "leak":
        return {Kind.LEAK: ("alloc",)}
    roles: dict[Kind, tuple[str, ...]] = {
        Kind.USED: ("access",),
        Kind.FREED: ("free",),
        Kind.ALLOCATED: ("alloc",),
    }
    roles[Kind.FREE if finding.releases else Kind.ADDR] = EVERY_STACK
    if finding.is_system_call:
        roles[Kind.PARAM] = EVERY_STACK
    if finding.access == "execute":
        roles[Kind.JUMP] = EVERY_STACK
    return roles


def _names_the_call(patterns: Sequence[Pattern], places: list[Place]) -> bool:
    """Our stack starts at the libc function that the program called, and Valgrind's inside it."""
    return any(
        _matches(patterns[index:], places)
        for index, pattern in enumerate(patterns)
        if pattern.field == "fun" and pattern.text.strip("*?")
    )


def _stem(call: str) -> str:
    """What `fopen64`, `open` and `openat` have in common."""
    return _CALL_DECORATION.sub("", call)


def _matches(patterns: Sequence[Pattern], places: list[Place]) -> bool:
    """Whether the patterns match the innermost frames. Several `...` cost no backtracking."""
    reached: Sequence[int] = [0]
    for pattern in patterns:
        if pattern.field == ANY_FRAMES:
            reached = range(reached[0], len(places) + 1)
        else:
            reached = [at + 1 for at in reached if at < len(places) and _fits(pattern, places[at])]
            if not reached:
                return False
    return True


def _fits(pattern: Pattern, place: Place) -> bool:
    text = pattern.text
    if pattern.field == "fun":
        name = text.partition("@")[0]  # without its symbol version
        if place.is_replaced and valgrind_view.string_family(name) in place.functions:
            return True
        return _any_fits(name, place.functions)
    if pattern.field == "obj":
        # Valgrind's library has had many homes.
        return (place.is_replaced and "vgpreload" in text) or _any_fits(text, place.objects)
    if numbered := _SOURCE_LINE.fullmatch(text):
        same_line = place.is_replaced or int(numbered[2]) == place.line
        return same_line and _any_fits(numbered[1], place.sources)
    return _any_fits(text, place.sources)


def _any_fits(text: str, names: Iterable[str]) -> bool:
    glob = _as_glob(text)
    return text in names if glob is None else any(fnmatchcase(name, glob) for name in names)


@cache
def _as_glob(text: str) -> str | None:
    """Only * and ? are wild: a bracket is itself, as in `operator[]`."""
    return text.replace("[", "[[]") if "*" in text or "?" in text else None
