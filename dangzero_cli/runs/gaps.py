"""Everything that a run left unchecked. A run is clean only if this module finds nothing."""

from collections.abc import Iterable, Iterator

from dangzero_cli.model import Gap
from dangzero_cli.model.text import plural
from dangzero_cli.model.verdict import MODE_LIMITS
from dangzero_cli.runs.directory import Manifest, RunDirectory
from dangzero_cli.runs.events import Event, RefusalEvent, WarningEvent
from dangzero_cli.runs.journal import Counters, Journal, QueueBounds


def warning_text(event: WarningEvent | RefusalEvent) -> str:
    """An event's message, which names the program if that went unchecked."""
    if isinstance(event, RefusalEvent) and event.program not in event.message:
        return f"{event.program} is not checked: {event.message}"
    return event.message


def told_by_runtime(events: Iterable[Event]) -> Iterator[Gap]:
    """What a process knew that it could not check."""
    for event in events:
        if isinstance(event, WarningEvent):
            yield Gap(warning_text(event), excused=event.excused)
        elif isinstance(event, RefusalEvent):
            yield Gap(warning_text(event))


def of_recording(
    directory: RunDirectory, manifest: Manifest, journal: Journal, counters: Counters
) -> Iterator[Gap]:
    """Why the report may lack something that happened."""
    if manifest.failure:
        yield Gap(manifest.failure)
    elif manifest.command and manifest.program_exit is None:
        if directory.is_locked():
            yield _incomplete("it is still going on")
        else:
            yield _incomplete("it was killed, or its disk filled, before it ended")
    if not journal.path.is_file():
        yield _incomplete("its journal is missing, so counts and warnings are unknown")
    if journal.unknown:
        yield Gap(
            f"the journal holds {plural(len(journal.unknown), 'event')} that this version cannot "
            f"read (the first: {journal.unknown[0]}), as a later dangzero wrote it or the program "
            "overwrote it; read it with the version that ran the program"
        )
    if counters.lost:
        events = plural(counters.lost, "event")
        yield _incomplete(f"{events} found no room, as the disk or the journal was full")
    elif journal.torn:
        yield _incomplete("an event was cut short, by a kill or a full disk")


def of_coverage(manifest: Manifest, counters: Counters, *, explained: bool) -> Iterator[Gap]:
    """What the counters show. `explained` means that another gap already gives the cause."""
    if counters.reopened:
        yield Gap(
            f"protection reached back at least {plural(counters.least_reopened_age, 'free')}: "
            f"beyond that, a use of {plural(counters.reopened, 'freed object')} that something "
            "may still have pointed to would have gone unseen",
            excused=True,
        )
    unprotected = counters.coverage.objects - counters.coverage.protected - counters.reopened
    if not counters.processes and not explained:
        yield Gap("the runtime did not start in any process")
    elif manifest.options.sample and unprotected:
        yield Gap(f"--sample left {plural(unprotected, 'object')} unprotected", excused=True)
    elif manifest.options.mode == "detect" and unprotected and not explained:
        yield Gap(f"{plural(unprotected, 'object')} had no alias, and went unchecked")
    if counters.unguarded:
        yield Gap(
            f"--bounds left {plural(counters.unguarded, 'object')} without a guard, the commonest "
            "first, as it met its budget of memory (--bounds-memory) or of mappings "
            "(vm.max_map_count)"
        )


def of_mode(manifest: Manifest) -> Iterator[Gap]:
    """What the mode does not look for."""
    if limit := MODE_LIMITS.get(manifest.options.mode):
        yield Gap(limit, excused=True)


def of_queues(manifest: Manifest, counters: Counters) -> Iterator[Gap]:
    """What --fast gave up. In the guest it changes nothing."""
    if not manifest.options.fast or manifest.options.backend == "kml":
        return
    frees, bounds = counters.revoked_at_once + counters.queued, QueueBounds()
    # Rounded down, so that 100% means every free.
    percent = counters.revoked_at_once * 10_000 // frees / 100 if frees else 100
    yield Gap(
        f"--fast revoked {percent:g}% of {plural(frees, 'free')} at once; a plain read of another "
        f"goes unseen until {bounds.objects:,} objects or {bounds.bytes / 2**20:g} MiB wait, "
        f"its thread sleeps, or a free comes after {bounds.milliseconds} ms",
        excused=True,
    )


def _incomplete(why: str) -> Gap:
    return Gap(f"the run is incomplete: {why}")
