"""One process's errors and leaks, counted as Memcheck counts them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from dangzero_cli.fronts.valgrind import errors
from dangzero_cli.fronts.valgrind.errors import Error
from dangzero_cli.fronts.valgrind.settings import LEAK_KINDS, Settings
from dangzero_cli.model import Crash, Finding, Stack
from dangzero_cli.runs.events import Amount, HeapEvent

# How many frames tell two stacks apart. For errors it is "med", and "low" once there are many.
_RESOLUTIONS = {"low": 2, "med": 4}
_MANY_ERRORS = 100


@dataclass
class Context:
    """An error, and how often it happened."""

    error: Error
    unique: int
    suppressed_by: str | None = None
    is_error: bool = True  # a loss record may be shown and not count, or the other way round
    is_shown: bool = True
    hits: dict[int, int] = field(default_factory=dict)  # by the event's place in the journal

    @property
    def count(self) -> int:
        """A loss record counts once."""
        return sum(self.hits.values()) or 1


@dataclass
class Process:
    """What one of Memcheck's logs is about."""

    pid: int
    command: tuple[str, ...]
    contexts: dict[object, Context] = field(default_factory=dict)
    leaks: list[tuple[Finding, str | None]] = field(default_factory=list)  # with what hides each
    heap: HeapEvent | None = None
    crash: Crash | None = None
    signal: int | None = None
    _by_few_frames: dict[object, Context] = field(default_factory=dict)
    _shown: int = 0

    def add_error(self, error: Error, detail: object, suppressed_by: str | None) -> Context:
        """The error's context, which is new if it has no hits. `detail` keeps errors apart too."""
        coarse, fine = (
            (error.what, detail, suppressed_by, errors.innermost(error.stack, depth))
            for depth in _RESOLUTIONS.values()
        )
        if fine not in self.contexts:
            if self._shown >= _MANY_ERRORS and coarse in self._by_few_frames:
                return self._by_few_frames[coarse]
            self._by_few_frames[coarse] = self._add(fine, error, suppressed_by)
            self._shown += not suppressed_by
        return self.contexts[fine]

    def _add(self, key: object, error: Error, suppressed_by: str | None) -> Context:
        self.contexts[key] = Context(error, len(self.contexts), suppressed_by)
        return self.contexts[key]

    def close_leaks(self, settings: Settings) -> list[Context]:
        """Make the loss records, the smallest first."""
        if not settings.lists_leaks:
            return []
        records = sorted(self._records(settings), key=lambda each: _rank(each[0]))
        groups = sum(kind.groups for kind in self.heap.kinds.values()) if self.heap else 0
        unlisted = max(groups - len(self.leaks), 0)
        made = []
        for number, (leak, hidden_by) in enumerate(records, unlisted + 1):
            error = errors.of_leak(leak, number, unlisted + len(records))
            context = self._add(number, error, hidden_by)
            context.is_error = _kind(leak) in settings.errors_for_leak_kinds
            context.is_shown = _kind(leak) in settings.show_leak_kinds and not hidden_by
            made.append(context)
        return made

    def _records(self, settings: Settings) -> Iterator[tuple[Finding, str | None]]:
        """We record more frames than Memcheck was asked to, so our groups may be finer."""
        depth = _RESOLUTIONS.get(settings.leak_resolution, settings.num_callers)
        merged: dict[object, tuple[Finding, str | None]] = {}
        for leak, hidden_by in self.leaks:
            key = (_kind(leak), hidden_by, errors.innermost(leak.stacks.alloc or Stack(), depth))
            merged[key] = (_sum(merged[key][0], leak) if key in merged else leak, hidden_by)
        yield from merged.values()

    def leak_summary(self) -> dict[str, Amount]:
        """Bytes and blocks by kind, and those that are `suppressed`."""
        totals = self.heap.kinds if self.heap else {}
        summary: dict[str, Amount] = {kind: totals.get(kind, Amount()) for kind in LEAK_KINDS}
        summary["suppressed"] = Amount()
        for leak, hidden_by in self.leaks:
            for name, sign in ((_kind(leak), -1), ("suppressed", 1)) if hidden_by else ():
                was = summary[name]
                lost = was.bytes + sign * (leak.bytes or 0)
                summary[name] = Amount(bytes=lost, blocks=was.blocks + sign * leak.count)
        return summary

    def errors(self) -> list[Context]:
        """The contexts that count."""
        return [each for each in self.contexts.values() if each.is_error and not each.suppressed_by]

    def suppressed(self) -> list[Context]:
        """Those that would count, but for a suppression."""
        return [each for each in self.contexts.values() if each.is_error and each.suppressed_by]

    def used_suppressions(self) -> Counter[str]:
        """How often each was used."""
        used: Counter[str] = Counter()
        for context in self.contexts.values():
            if context.suppressed_by:
                used[context.suppressed_by] += context.count
        return used


def _kind(leak: Finding) -> str:
    return leak.leak_kind or "definite"


def _rank(leak: Finding) -> tuple[int, int]:
    return (leak.bytes or 0) + (leak.indirect_bytes or 0), leak.count


def _sum(one: Finding, other: Finding) -> Finding:
    return replace(
        one,
        count=one.count + other.count,
        bytes=(one.bytes or 0) + (other.bytes or 0),
        indirect_bytes=(one.indirect_bytes or 0) + (other.indirect_bytes or 0),
    )
