"""Symbolising each event once, and keeping the result in the run directory."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace

from dangzero_cli.model import Crash, Finding
from dangzero_cli.model.fingerprint import Position, numbered, position
from dangzero_cli.model.options import Options
from dangzero_cli.runs.directory import Record, RunDirectory
from dangzero_cli.runs.events import CrashEvent, Event, FindingEvent
from dangzero_cli.runs.input_files import with_input_files

if TYPE_CHECKING:
    from dangzero_cli.suppressions import Suppression
    from dangzero_cli.symbols import Symbolizer


class Records:
    """The findings and crashes of one run."""

    def __init__(self, directory: RunDirectory, options: Options) -> None:
        self._directory = directory
        self._options = options
        # `run` and `report` may both have stored an event. Later records refer to the first.
        self._records: dict[int, Record] = {}
        for record in directory.read_records():
            self._records.setdefault(record.at, record)
        self._first_of_bug = {
            _bug(record.finding): at for at, record in self._records.items() if record.finding
        }
        self.write_error: OSError | None = None

    @cached_property
    def _symbols(self) -> "Symbolizer":
        # Imported late: a run without findings must not pay for the DWARF reader.
        from dangzero_cli.symbols import Symbolizer

        return Symbolizer(self._options.source_map)

    @cached_property
    def _suppressions(self) -> list["Suppression"]:
        from dangzero_cli import suppressions

        return suppressions.load(self._directory.suppression_files())

    def add(self, at: int, event: FindingEvent | CrashEvent) -> Record:
        """The event's record, which is made and stored if it is new."""
        if at not in self._records:
            self._records[at] = self._make(at, event)
            try:
                self._directory.append_record(self._records[at])
            except OSError as error:
                self.write_error = error
        return self._records[at]

    def _make(self, at: int, event: FindingEvent | CrashEvent) -> Record:
        from dangzero_cli import suppressions
        from dangzero_cli.runs.resolver import resolve_crash, resolve_finding

        if isinstance(event, CrashEvent):
            return Record(at=at, crash=resolve_crash(event, self._symbols))
        finding = resolve_finding(event, self._symbols)
        if (name := suppressions.match(self._suppressions, finding)) is not None:
            return Record(at=at, suppressed=name)
        process = with_input_files(event.process)
        first = self._first_of_bug.setdefault(_bug(finding), at)
        if first != at:
            entry = suppressions.generate(finding)
            return Record(at=at, repeats=first, process=process, suppression=entry)
        return Record(at=at, finding=replace(finding, processes=(process,)))

    def crashes(self) -> tuple[Crash, ...]:
        """The crashes, in order."""
        return tuple(record.crash for record in self._records.values() if record.crash)

    def suppressed(self, events: Mapping[int, Event]) -> dict[str, int]:
        """The hits that each suppression hid."""
        hits: Counter[str] = Counter()
        for at, record in self._records.items():
            if record.suppressed is not None:
                event = events.get(at)
                hits[record.suppressed] += event.count if isinstance(event, FindingEvent) else 1
        return dict(hits)

    def hits(self, events: Mapping[int, Event]) -> Iterator[Finding]:
        """A finding for each event, with its final fingerprint and the count that it has now."""
        fingerprints = self._fingerprints()
        for at, record in self._records.items():
            first = self._records.get(at if record.repeats is None else record.repeats)
            if first is None or first.finding is None:
                continue
            hit = replace(first.finding, fingerprint=fingerprints[_bug(first.finding)])
            if record.process:
                hit = replace(hit, processes=(record.process,))
            hit = replace(hit, other_suppressions=(record.suppression or _suppression(hit),))
            if isinstance(event := events.get(at), FindingEvent):
                hit = replace(
                    hit,
                    count=event.count,
                    bytes=event.bytes,
                    indirect_bytes=event.indirect_bytes,
                    absorbed=event.absorbed,
                )
            yield hit

    def _fingerprints(self) -> dict[tuple[str, Position], str]:
        alike = defaultdict(list)
        for base, place in sorted(self._first_of_bug):
            alike[base].append(place)
        return {
            (base, place): numbered(base, ordinal)
            for base, places in alike.items()
            for ordinal, place in enumerate(places)
        }


def _bug(finding: Finding) -> tuple[str, Position]:
    return finding.fingerprint, position(finding)


def _suppression(finding: Finding) -> str:
    from dangzero_cli import suppressions

    return suppressions.generate(finding)
