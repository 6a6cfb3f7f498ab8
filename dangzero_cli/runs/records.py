"""Symbolising each event once, and keeping the result in the run directory."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace

from dangzero_cli.model import Crash, Finding
from dangzero_cli.model.fingerprint import Position, as_released, fingerprint, numbered, position
from dangzero_cli.model.options import Options
from dangzero_cli.runs.directory import Record, RunDirectory
from dangzero_cli.runs.events import CrashEvent, Event, FindingEvent
from dangzero_cli.runs.input_files import with_input_files
from dangzero_cli.runs.vouched import Vouched

if TYPE_CHECKING:
    from dangzero_cli.suppressions import Suppression
    from dangzero_cli.symbols import Symbolizer

# Sees each event that is symbolised: its offset, itself, what it means, and what suppresses it.
Observer = Callable[[int, FindingEvent | CrashEvent, Finding | Crash, str | None], None]


class Records:
    """The findings and crashes of one run."""

    def __init__(self, directory: RunDirectory, options: Options) -> None:
        self._directory = directory
        self._options = options
        # `run` and `report` may both have stored an event. Later records refer to the first.
        self._records: dict[int, Record] = {}
        for record in directory.read_records():
            self._records.setdefault(record.at, record)
        self._first_alike = {
            self._likeness(record.finding): at
            for at, record in self._records.items()
            if record.finding
        }
        self.observer: Observer = lambda *_: None
        self.write_error: OSError | None = None

    @cached_property
    def _symbols(self) -> "Symbolizer":
        # Imported late: a run without findings must not pay for the DWARF reader.
        from dangzero_cli.symbols import Symbolizer

        trusts = Vouched(self._directory).trusts
        return Symbolizer(self._options.source_map, trusts, self._options.ownership)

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
            crash = resolve_crash(event, self._symbols)
            self.observer(at, event, crash, None)
            return Record(at=at, crash=crash)
        finding = replace(resolve_finding(event, self._symbols), leak_kind=event.leak_kind)
        finding = replace(finding, fingerprint=fingerprint(self._for_fingerprint(finding)))
        name = suppressions.match(self._suppressions, finding)
        self.observer(at, event, finding, name)
        if event.leak_kind and event.leak_kind not in self._options.leak_findings:
            return Record(at=at)
        if name is not None:
            return Record(at=at, suppressed=name)
        process = with_input_files(event.process)
        first = self._first_alike.setdefault(self._likeness(finding), at)
        if first != at:
            entry = suppressions.generate(finding)
            return Record(at=at, repeats=first, process=process, suppression=entry)
        return Record(at=at, finding=replace(finding, processes=(process,)))

    def finding_of(self, record: Record) -> Finding | None:
        """Its own, or the one that it repeats."""
        first = record if record.repeats is None else self._records.get(record.repeats, record)
        return first.finding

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
            final = fingerprints[first.at]
            hit = replace(first.finding, fingerprint=final, bug=first.finding.bug or final)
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
                    tests=(event.test,) if event.test else (),
                )
            yield hit

    def _fingerprints(self) -> dict[int, str]:
        """For each record with a finding. Those that differ only by their lines are numbered."""
        keys = {
            at: self._likeness(each.finding) for at, each in self._records.items() if each.finding
        }
        places = defaultdict(set)
        for _, base, place in keys.values():
            places[base].add(place)
        ordinals = {
            (base, place): ordinal
            for base, alike in places.items()
            for ordinal, place in enumerate(sorted(alike))
        }
        return {at: numbered(base, ordinals[base, place]) for at, (_, base, place) in keys.items()}

    def _likeness(self, finding: Finding) -> tuple[str, str, Position]:
        """Hits that agree in this are stored once."""
        return finding.bug, finding.fingerprint, position(self._for_fingerprint(finding))

    def _for_fingerprint(self, finding: Finding) -> Finding:
        return as_released(finding) if self._options.frames == Options().frames else finding


def _suppression(finding: Finding) -> str:
    from dangzero_cli import suppressions

    return suppressions.generate(finding)
