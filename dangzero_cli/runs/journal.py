"""Creating and reading the journal. docs/journal.md describes the format.

It is read with pread and never mapped: a mapping of a sparse file faults on a full disk, and
counts against the `ulimit -v` that was meant for the program.
"""

import os
import re
import resource
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from dangzero_cli import resources
from dangzero_cli.model import Coverage, Scans
from dangzero_cli.runs.events import Event, parse_event

_LAYOUT = {
    name: int(number)
    for name, number in re.findall(r"JOURNAL_(\w+) = (\d+)", resources.JOURNAL_LAYOUT.read_text())
}
_HEADER_BYTES = _LAYOUT["HEADER_BYTES"]
_HEADER = struct.Struct(f"<{_HEADER_BYTES // 8}Q")
_JOURNAL_BYTES = 64 << 20
_SEAT_BYTES = _LAYOUT["SEAT_BYTES"]
_SEAT = struct.Struct(f"<Q{_SEAT_BYTES - 8}s")
_SEAT_FLAGS = ("expected", "signalled", "main", "sandboxed", "interrupted", "finding")
# Under a `ulimit -f` below this, events need the room more than the roster does.
_LEAST_WITH_SEATS = 1 << 20
# Backed by disk from the start, so that the first findings have room whatever fills it later.
_RESERVED_BYTES = 64 << 10
_EVENT_START = b'{"event":'
_KIND = re.compile(rb'"(?:event|kind)": ?"([\w-]{1,40})"')
_LINE = re.compile(rb"[^\n]*\n|[^\n]+")


class QueueBounds(Struct, frozen=True):
    """How long a free may wait under --fast."""

    objects: int = _LAYOUT["QUEUE_OBJECTS"]
    bytes: int = _LAYOUT["QUEUE_BYTES"]
    milliseconds: int = _LAYOUT["QUEUE_MILLISECONDS"]


class Counters(Struct, frozen=True, kw_only=True):
    """What the runtime counted, over all processes."""

    used: int
    processes: int
    findings: int
    lost: int
    mechanisms: tuple[str, ...]
    coverage: Coverage
    unguarded: int
    scans: Scans
    # Freed objects that were opened again, and the fewest frees for which one had stayed closed.
    reopened: int
    least_reopened_age: int
    # The frees under --fast.
    revoked_at_once: int
    queued: int


class Seat(Struct, frozen=True, kw_only=True):
    """A process that has not signed off, or a program that has not signed in."""

    name: str
    pid: int  # 0 if it is not known
    signal: int  # that its parent saw it die of, or 0
    flags: frozenset[str]  # of journal_layout.h, in lower case


class Roster(Struct, frozen=True):
    """The seats that are taken, and how many more would be if there were room."""

    seats: tuple[Seat, ...]
    unseated: int


def create_journal(path: Path, *, watched: bool, mode: int = 0o600) -> None:
    """Make an empty journal. `watched` tells the runtime that a CLI prints its events."""
    words = [0] * (_HEADER_BYTES // 8)
    words[_LAYOUT["WORD_FORMAT"]] = _LAYOUT["FORMAT"]
    words[_LAYOUT["WORD_WATCHED"]] = watched
    limit = resource.getrlimit(resource.RLIMIT_FSIZE)[0]
    size = _JOURNAL_BYTES if limit == resource.RLIM_INFINITY else min(limit, _JOURNAL_BYTES)
    seats = words[_LAYOUT["WORD_SEATS"]] = _LAYOUT["MAX_SEATS"] if size >= _LEAST_WITH_SEATS else 0
    events_start = _HEADER_BYTES + seats * _SEAT_BYTES
    with path.open("xb") as file:
        os.fchmod(file.fileno(), mode)
        file.write(_HEADER.pack(*words) + bytes(min(seats, _LAYOUT["BACKED_SEATS"]) * _SEAT_BYTES))
        file.seek(events_start)
        file.write(bytes(max(0, min(size - events_start, _RESERVED_BYTES))))
        file.truncate(size)


class Journal:
    """A reader that follows a journal while processes write to it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._end = 0
        # Ranges that were reserved, but held no whole event when last read.
        self._unfinished: list[tuple[int, int]] = []
        # The whole events so far that this version cannot read, by the names of their kinds.
        self.unknown: list[str] = []

    @property
    def torn(self) -> bool:
        """Whether the last read met an event that its process had not finished, or a cut file."""
        return bool(self._unfinished)

    def counters(self) -> Counters:
        """The header's counters as they are now."""
        words = self._words()
        aliased = _stripe_sum(words, "STRIPE_PROTECTED")
        # A parent and its child may each give up an object that was counted once.
        reopened = min(words[_LAYOUT["WORD_REOPENED"]], aliased)
        return Counters(
            used=words[_LAYOUT["WORD_USED"]],
            processes=words[_LAYOUT["WORD_PROCESSES"]],
            findings=words[_LAYOUT["WORD_FINDINGS"]],
            lost=words[_LAYOUT["WORD_LOST"]],
            mechanisms=tuple(
                name.removeprefix("MECHANISM_").lower()
                for name, bit in _LAYOUT.items()
                if name.startswith("MECHANISM_") and words[_LAYOUT["WORD_MECHANISMS"]] & bit
            ),
            coverage=Coverage(
                aliased + _stripe_sum(words, "STRIPE_UNPROTECTED"), aliased - reopened
            ),
            reopened=reopened,
            least_reopened_age=words[_LAYOUT["WORD_LEAST_REOPENED_AGE"]],
            unguarded=words[_LAYOUT["WORD_UNGUARDED"]],
            revoked_at_once=_stripe_sum(words, "STRIPE_AT_ONCE"),
            queued=_stripe_sum(words, "STRIPE_QUEUED"),
            scans=Scans(
                count=words[_LAYOUT["WORD_SCANS"]],
                total_ns=words[_LAYOUT["WORD_SCAN_NS"]],
                longest_pause_ns=words[_LAYOUT["WORD_LONGEST_PAUSE_NS"]],
                concurrent=words[_LAYOUT["WORD_CONCURRENT_SCANS"]],
            ),
        )

    def roster(self) -> Roster:
        """The roster as it is now. It is empty in format 1."""
        words = self._words()
        seats = tuple(
            _seat(*each) for each in _SEAT.iter_unpack(self._used_seats(words)) if each[0]
        )
        unseated = words[_LAYOUT["WORD_UNSEATED"]] + words[_LAYOUT["WORD_UNSEATED_STARTS"]]
        return Roster(seats, unseated)

    def new_events(self) -> dict[int, Event]:
        """The events finished since the last call, by their offset."""
        ranges, self._unfinished = self._unfinished, []
        used = self._used()
        if used > self._end:
            ranges.append((self._end, used))
            self._end = used
        return {at: event for start, end in ranges for at, event in self._events_in(start, end)}

    def contents(self) -> bytes:
        """A journal that says the same, without the unused seats and space."""
        words = list(self._words())
        seats = self._used_seats(words)
        words[_LAYOUT["WORD_SEATS"]] = len(seats) // _SEAT_BYTES
        return _HEADER.pack(*words) + seats + self._read(self._events_start(), self._used())

    def stop_watching(self) -> None:
        """Tell the processes that are left to print their own findings."""
        with self.path.open("r+b") as file:
            os.pwrite(file.fileno(), bytes(8), 8 * _LAYOUT["WORD_WATCHED"])

    def _events_in(self, start: int, end: int) -> Iterator[tuple[int, Event]]:
        data = self._read(self._events_start() + start, end - start)
        for line in _LINE.finditer(data):
            # A writer that is slow, or was killed, leaves NULs in front of the next event.
            text = line[0].rpartition(b"\0")[2]
            is_whole = text.startswith(_EVENT_START) and text.endswith(b"\n")
            at = line.end() - len(text) if is_whole else line.end()
            if at > line.start():
                self._unfinished.append((start + line.start(), start + at))
            if is_whole and (event := parse_event(text)):
                yield start + at, event
            elif is_whole:
                self.unknown.append(b" ".join(_KIND.findall(text)[:2]).decode() or "nameless")
        if len(data) < end - start:
            self._unfinished.append((start + len(data), end))

    def _events_start(self) -> int:
        return _HEADER_BYTES + _seat_count(self._words()) * _SEAT_BYTES

    def _used_seats(self, words: Sequence[int]) -> bytes:
        size = min(_seat_count(words), words[_LAYOUT["WORD_SEATS_USED"]]) * _SEAT_BYTES
        return self._read(_HEADER_BYTES, size).ljust(size, b"\0")

    def _used(self) -> int:
        return min(self._words()[_LAYOUT["WORD_USED"]], _JOURNAL_BYTES - _HEADER_BYTES)

    def _words(self) -> tuple[int, ...]:
        return _HEADER.unpack(self._read(0, _HEADER_BYTES).ljust(_HEADER_BYTES, b"\0"))

    def _read(self, offset: int, size: int) -> bytes:
        try:
            with self.path.open("rb", buffering=0) as file:
                return os.pread(file.fileno(), size, offset)
        except FileNotFoundError:
            return b""


def _seat_count(words: Sequence[int]) -> int:
    return min(words[_LAYOUT["WORD_SEATS"]], _LAYOUT["MAX_SEATS"])


def _seat(word: int, name: bytes) -> Seat:
    flags = word >> _LAYOUT["SEAT_FLAGS_SHIFT"]
    return Seat(
        name=os.fsdecode(name.partition(b"\0")[0]),
        pid=word % (1 << _LAYOUT["SEAT_PID_BITS"]),
        signal=word >> _LAYOUT["SEAT_SIGNAL_SHIFT"] & 0xFF,
        flags=frozenset(each for each in _SEAT_FLAGS if flags & _LAYOUT[f"SEAT_{each.upper()}"]),
    )


def _stripe_sum(words: tuple[int, ...], name: str) -> int:
    first, step = _LAYOUT["WORD_STRIPES"] + _LAYOUT[name], _LAYOUT["STRIPE_WORDS"]
    return sum(words[first : first + step * _LAYOUT["STRIPE_COUNT"] : step])
