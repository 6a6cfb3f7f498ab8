"""What findings about bounds and mismatched frees know beyond their object, and their advice."""

from __future__ import annotations

from typing import NamedTuple

from dangzero_cli.common.text import plural

FROM_CANARY = (
    "The pointer has the value of a canary, so it was read from just outside a heap object: "
    "`--bounds after` or `--bounds before` stops at that read."
)
_RELEASERS = {"operator new": "delete", "operator new[]": "delete[]"}


class CallExtent(NamedTuple):
    """All that a call to libc touches. A string that runs out of its object has no `bytes`."""

    start: int | None
    bytes: int | None


class DeleteClaim(NamedTuple):
    """What a delete said of its object, and the alignment that `new` was given."""

    size: int
    alignment: int | None
    new_alignment: int | None


def plain_name(entry: str) -> str:
    """`new[]` for `operator new[]`."""
    return entry.removeprefix("operator ")


def call_remarks(function: str, access: str, size: int | None, call: CallExtent) -> list[str]:
    """How much of the call lies outside an object of this size."""
    if size is None or call.start is None:
        return ["The pointer has strayed far from its object, which is therefore not known."]
    remarks = []
    if call.bytes is not None:
        inside = max(min(call.start + call.bytes, size) - max(call.start, 0), 0)
        remarks.append(
            f"{function} {access}s {plural(call.bytes, 'byte')} from offset {call.start} on, "
            f"{call.bytes - inside:,} of them outside the object."
        )
    elif 0 <= call.start < size:
        remarks.append(f"The string at offset {call.start} does not end inside the object.")
    if not 0 <= call.start <= size:
        remarks.append(f"{function} was given a pointer outside it; this is the nearest object.")
    return remarks


def mismatch(made_by: str, claim: DeleteClaim | None) -> str:
    """What follows `delete of a 72-byte object`."""
    if claim is None:
        return f"that {plain_name(made_by)} made"
    if claim.alignment == claim.new_alignment:
        return f"as if it had {plural(claim.size, 'byte')}"
    said, given = (each or "none" for each in (claim.alignment, claim.new_alignment))
    return f"with alignment {said}, where {plain_name(made_by)} had {given}"


def mismatch_cure(made_by: str, claim: DeleteClaim | None) -> str:
    if claim is None:
        return f"Release it with `{_RELEASERS.get(made_by, 'free')}`."
    return "It is deleted as another type than it was made as: is a base's destructor not virtual?"
