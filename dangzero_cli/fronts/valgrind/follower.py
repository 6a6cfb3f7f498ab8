"""Sorts a run's events by process, and has the logs write them."""

from collections.abc import Mapping

from dangzero_cli.fronts.valgrind.log import Log
from dangzero_cli.fronts.valgrind.process import Context, Process
from dangzero_cli.fronts.valgrind.settings import Settings
from dangzero_cli.model import Crash, Finding
from dangzero_cli.runs.events import CrashEvent, Event, FindingEvent, HeapEvent


class Follower:
    """Where a run merges the hits of all processes, Memcheck keeps each process apart."""

    def __init__(self, settings: Settings, log: Log) -> None:
        self._settings = settings
        self._log = log
        self._processes: dict[int, Process] = {}
        self._records: dict[int, list[Context]] = {}

    @property
    def first(self) -> Process | None:
        """The program that we started."""
        return next(iter(self._processes.values()), None)

    @property
    def has_errors(self) -> bool:
        """In any process."""
        return any(process.errors() for process in self._processes.values())

    @property
    def has_shown(self) -> bool:
        """Whether the logs hold an error or a loss record."""
        contexts = (each for one in self._processes.values() for each in one.contexts.values())
        return any(each.is_shown and not each.suppressed_by for each in contexts)

    def begin(self, pid: int, command: tuple[str, ...]) -> Process:
        """The process with this pid, whose log begins if it is new."""
        if pid not in self._processes:
            self._processes[pid] = Process(pid, command)
            self._log.begin(self._processes[pid])
        return self._processes[pid]

    def observe(
        self, at: int, event: FindingEvent | CrashEvent, seen: Finding | Crash, hider: str | None
    ) -> None:
        """Take an event, what it resolved to, and the suppression that hides it."""
        from dangzero_cli.fronts.valgrind import errors

        if self._ignores(event):
            return
        process = self.begin(event.pid, event.command)
        if isinstance(seen, Crash):
            process.crash, process.signal = seen, seen.signal
            error = errors.of_crash(seen, event.access, event.instruction)
        elif seen.kind == "leak":
            process.leaks.append((seen, hider))
            return
        else:
            error = errors.of_finding(seen, event.instruction)
        # Where a canary was noticed does not tell one overrun from another.
        overrun = seen.stacks.alloc if isinstance(seen, Finding) and seen.noticed else None
        context = process.add_error(error, overrun and overrun.frames, hider)
        if not context.hits and not hider:
            self._log.error(process, context)
        context.hits[at] = 1

    def settle(self, events: Mapping[int, Event]) -> None:
        """Take the final counts and each process's heap, from the whole journal."""
        for event in events.values():
            if isinstance(event, HeapEvent) and not self._ignores(event):
                self.begin(event.pid, event.command).heap = event
        for process in self._processes.values():
            for context in process.contexts.values():
                for at in context.hits:
                    context.hits[at] = getattr(events.get(at), "count", 1)
            records = process.close_leaks(self._settings)
            self._records[process.pid] = [record for record in records if record.is_shown]

    def end(self) -> None:
        """Close every log."""
        processes = list(self._processes.values())
        for process in (*processes[1:], *processes[:1]):
            self._log.end(process, self._records.get(process.pid, ()))

    def _ignores(self, event: FindingEvent | CrashEvent | HeapEvent) -> bool:
        settings, first = self._settings, self.first
        process = self._processes.get(event.pid)
        if settings.exit_on_first_error and process and process.errors():
            return True
        if isinstance(event, FindingEvent) and event.kind == "mismatched-free":
            return not settings.show_mismatched_frees
        is_fork = first is not None and event.pid != first.pid and event.command == first.command
        return settings.child_silent_after_fork and is_fork
