"""The gaps that come of how a run's processes ended: crashes, and seats that are still taken."""

import signal
from collections import defaultdict
from collections.abc import Iterator, Sequence

from dangzero_cli.model import Crash, Gap
from dangzero_cli.model.text import plural, shell_command, signal_name
from dangzero_cli.runs.directory import Manifest
from dangzero_cli.runs.journal import Roster, Seat

_NAMED_PIDS = 5
_MISSED = "missed the last checks"


def of_crashes(manifest: Manifest, crashes: Sequence[Crash]) -> Iterator[Gap]:
    """The program's own end by a signal, and each crash."""
    if manifest.signal and not any(crash.signal == manifest.signal for crash in crashes):
        yield Gap(f"the program was ended by {signal_name(manifest.signal)}")
    for crash in crashes:
        process = crash.process
        name = shell_command(process.command or [process.program])
        yield Gap(f"{name} (pid {process.pid}) died of {signal_name(crash.signal)}")


def of_roster(manifest: Manifest, roster: Roster, *, may_be_running: bool) -> Iterator[Gap]:
    """Each process that did not sign off, and each program that was started and did not sign in."""
    alike = defaultdict(list)
    for seat in roster.seats:
        # Killed while it was being loaded, it ran none of its code.
        if "signalled" not in seat.flags or seat.signal:
            number = seat.signal or (manifest.signal if "main" in seat.flags else None)
            alike[seat.name, _fate(seat, number, may_be_running)].append(seat.pid)
    for (name, fate), pids in alike.items():
        yield Gap(f"{name or 'a process'}{_which(pids)} {fate}")
    if roster.unseated:
        processes = plural(roster.unseated, "process", "processes")
        yield Gap(f"{processes} {_MISSED} or never signed in; the journal had no room for names")


def _which(pids: Sequence[int]) -> str:
    known = [str(pid) for pid in pids if pid]
    if len(pids) == 1:
        return f" (pid {known[0]})" if known else ""
    listed = ", ".join(known[:_NAMED_PIDS] + ["..."] * (len(known) > _NAMED_PIDS))
    return f" ({len(pids):,} processes{f': {listed}' if listed else ''})"


def _fate(seat: Seat, number: int | None, may_be_running: bool) -> str:
    if "expected" in seat.flags:
        cause = f"it died of {signal_name(number)}" if number else "it is static, or failed to load"
        return f"was started, but the runtime never ran in it: {cause}"
    return f"{_MISSED}: {_cause(seat, number, may_be_running)}"


def _cause(seat: Seat, number: int | None, may_be_running: bool) -> str:
    if "finding" in seat.flags:
        return "it could not go on after a finding"
    if "interrupted" in seat.flags:
        return "it ended in a signal handler, while the runtime was changing its tables"
    if number == signal.SIGSYS and "sandboxed" in seat.flags:
        return "its seccomp filter killed it with SIGSYS"
    if number:
        return f"it was killed by {signal_name(number)}"
    if may_be_running:
        return "it is still running, or was killed"
    if "sandboxed" in seat.flags:
        return "a signal ended it under its seccomp filter, perhaps the filter's own SIGSYS"
    return "it was killed, or ended by an inline system call, as Go programs do"
