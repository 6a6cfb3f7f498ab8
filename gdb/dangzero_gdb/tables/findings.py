"""The runtime's verdicts."""

from __future__ import annotations

from typing import NamedTuple

from dangzero_cli.common.bounds import CallExtent, DeleteClaim
from dangzero_gdb.tables.layout import Struct, Tables, number
from dangzero_gdb.tables.objects import HeapObject, Moment

_UNKNOWN_BYTES = 2**64 - 1


class Finding(NamedTuple):
    """The fields are those of docs/journal.md."""

    kind: str
    access: str | None
    address: int
    target: HeapObject | None
    moment: Moment
    # The thread's control block, and the guilty frame: 0 for an overrun that showed at exit.
    thread: int
    pc: int
    sp: int
    overrun_of: HeapObject | None = None
    call_name: str = ""
    region: str = ""
    noticed: str = ""
    absorbed: bool = False
    overrun_address: int = 0
    libc_call: CallExtent | None = None
    claim: DeleteClaim | None = None
    from_canary: bool = False


def recent_findings(tables: Tables) -> list[Finding]:
    """The latest first. Leaks are left out: they have no moment to stop at."""
    layout = tables.layout
    kept = layout.size("debug_state.findings") // layout.size("debug_finding")
    count = number(tables.state("finding_count"))
    ring = tables.array("debug_finding", tables.state_address("findings"), min(count, kept))
    found = (_finding(ring[(count - 1 - age) % kept]) for age in range(len(ring)))
    return [finding for finding in found if finding.kind != "leak"]


def _finding(row: Struct) -> Finding:
    return Finding(
        kind=row.layout.names("kind")[row["kind"]],
        access=row.layout.names("access").get(row["access"]),
        address=row["address"],
        target=_object(row.part("object", "object")),
        moment=_moment(row.part("moment", "moment")),
        thread=row["thread"],
        pc=row["pc"],
        sp=row["sp"],
        overrun_of=_object(row.part("overrun_of", "object")),
        call_name=row.text("call_name"),
        region=row.text("region"),
        noticed=row.text("noticed"),
        absorbed=bool(row["absorbed"]),
        overrun_address=row["overrun_address"] or row["address"],
        libc_call=_call(row.part("libc_call", "extent_of_call"), row.part("object", "object")),
        claim=_claim(row.part("mismatch", "mismatch")),
        from_canary=bool(row["from_canary"]),
    )


def _call(row: Struct, target: Struct) -> CallExtent | None:
    start = row["start"] - target["address"] if target["address"] else None
    size = None if row["bytes"] == _UNKNOWN_BYTES else row["bytes"]
    return CallExtent(start, size) if row["bytes"] else None


def _claim(row: Struct) -> DeleteClaim | None:
    if not row["is_known"]:
        return None
    return DeleteClaim(row["size"], row["alignment"] or None, row["new_alignment"] or None)


def _object(row: Struct) -> HeapObject | None:
    if not row["address"]:
        return None
    found = HeapObject(row["address"], row["size"], bool(row["freed"]))
    allocation = _moment(row.part("allocation", "moment"))
    # --mode survive has no records, but knows the stacks.
    if not (row["record"] or allocation.stack):
        return found
    release = _moment(row.part("release", "moment")) if found.freed else None
    return found._replace(allocation=allocation, release=release)


def _moment(row: Struct) -> Moment:
    return Moment(row["stack"], row["thread"], row["serial"])
