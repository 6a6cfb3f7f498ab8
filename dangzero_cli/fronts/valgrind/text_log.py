"""Memcheck's text."""

import os
import re
import signal
from collections.abc import Iterable, Iterator, Sequence

from dangzero_cli.fronts.valgrind import about, errors, log
from dangzero_cli.fronts.valgrind.destination import Destination
from dangzero_cli.fronts.valgrind.errors import Error
from dangzero_cli.fronts.valgrind.process import Context, Process
from dangzero_cli.fronts.valgrind.settings import Settings
from dangzero_cli.model import Frame, Stack
from dangzero_cli.model.text import printable, signal_name


class TextLog:
    """A `Log`. With --xml it has our notes alone."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._destination = Destination("log", settings.log)
        self._commands: set[tuple[str, ...]] = set()
        self._threads: dict[int, int] = {}

    def note(self, pid: int, lines: Iterable[str]) -> None:
        """Write our own words, even with -q."""
        self._write(pid, (f"dangzero: {line}" for line in lines))

    def begin(self, process: Process) -> None:
        words = (re.sub(r"[ <>\\]", r"\\\g<0>", word) for word in process.command)
        lines = [*about.PREAMBLE, f"Command: {' '.join(words)}", ""]
        # A forked child goes on in its parent's log, unless it has its own.
        is_known = process.command in self._commands and not self._destination.is_per_process
        self._commands.add(process.command)
        self._write(process.pid, () if self._settings.quiet or is_known else lines)

    def error(self, process: Process, context: Context) -> None:
        lines = list(self._error(context.error))
        thread = 1 if context.error.leaked else context.error.stack.thread or 1
        if thread != self._threads.get(process.pid, 1):
            self._threads[process.pid] = thread
            lines.insert(0, f"Thread {thread}:")
        begin, end = ([marker] if marker else [] for marker in self._settings.error_markers)
        self._write(process.pid, [*begin, *lines, "", *end])
        if self._settings.gen_suppressions and context.error.suppression:
            entry = map(printable, context.error.suppression.split("\n"))
            self._destination.write(process.pid, "\n".join(entry) + "\n")

    def end(self, process: Process, records: Sequence[Context]) -> None:
        quiet = self._settings.quiet
        self._write(process.pid, self._termination(process))
        if not quiet:
            self._write(process.pid, ["", *_heap_summary(process)])
        for record in records:
            self.error(process, record)
        if not quiet:
            self._write(process.pid, self._leak_summary(process))
        if not quiet or self._settings.show_error_list:
            self._write(process.pid, self._error_summary(process))

    def _write(self, pid: int, lines: Iterable[str]) -> None:
        prefix = f"=={log.elapsed() if self._settings.time_stamp else ''}{pid}== "
        self._destination.write(pid, "".join(f"{prefix}{printable(line)}\n" for line in lines))

    def _error(self, error: Error) -> Iterator[str]:
        yield error.what
        yield from self._stack(error.stack)
        for aside in error.asides:
            yield f" {aside.text}"
            yield from self._stack(aside.stack)

    def _stack(self, stack: Stack | None) -> Iterator[str]:
        settings = self._settings
        frames = errors.frames(stack, below_main=settings.show_below_main) if stack else ()
        for index, frame in enumerate(frames[: settings.num_callers]):
            name = log.function(frame, demangle=settings.demangle) or "???"
            yield f"   {'by' if index else 'at'} 0x{frame.offset or 0:X}: {name}{self._at(frame)}"

    def _at(self, frame: Frame) -> str:
        if not (frame.file and frame.line):
            return f" (in {log.module(frame)})" if log.module(frame) else ""
        path = frame.file if self._settings.fullpath_after else os.path.basename(frame.file)
        for prefix in filter(None, self._settings.fullpath_after):
            if prefix in frame.file:
                return f" ({frame.file.partition(prefix)[2]}:{frame.line})"
        return f" ({path}:{frame.line})"

    def _termination(self, process: Process) -> Iterator[str]:
        crash = process.crash
        # With -q, Valgrind tells of a fault only.
        if not process.signal or (self._settings.quiet and not crash):
            return
        yield ""
        name = signal_name(process.signal)
        yield f"Process terminating with default action of signal {process.signal} ({name})"
        if crash and crash.signal == signal.SIGSEGV and crash.address is not None:
            yield f" Access not within mapped region at address 0x{crash.address:X}"
        yield from self._stack(crash.stack if crash else None)

    def _leak_summary(self, process: Process) -> Iterator[str]:
        if self._settings.leak_check == "no":
            yield from ("For a detailed leak analysis, rerun with: --leak-check=full", "")
        elif process.heap and not process.heap.in_use.blocks:
            yield from ("All heap blocks were freed -- no leaks are possible", "")
        elif process.heap:
            yield "LEAK SUMMARY:"
            summary = process.leak_summary()
            for kind, amount in summary.items():
                label = kind if kind == "suppressed" else errors.leak_phrase(kind)
                yield f"{label:>18}: {amount.bytes:,} bytes in {amount.blocks:,} blocks"
            if not self._settings.lists_leaks:
                yield "Rerun with --leak-check=full to see details of leaked memory"
            elif summary["reachable"].blocks and "reachable" not in self._settings.show_leak_kinds:
                yield "To see reachable blocks too, rerun with: --show-leak-kinds=all"
            yield ""

    def _error_summary(self, process: Process) -> Iterator[str]:
        counted, hidden = process.errors(), process.suppressed()
        if self._settings.show_error_list:
            for number, context in enumerate(counted, 1):
                if not context.error.leaked:
                    yield f"{context.count} errors in context {number} of {len(counted)}:"
                    yield from (*self._error(context.error), "")
            for name, count in process.used_suppressions().items():
                yield f"used_suppression: {count:6} {name}"
        yield (
            f"ERROR SUMMARY: {sum(each.count for each in counted)} errors from {len(counted)} "
            f"contexts (suppressed: {sum(each.count for each in hidden)} from {len(hidden)})"
        )


def _heap_summary(process: Process) -> Iterator[str]:
    if process.heap is None:
        return
    in_use, made = process.heap.in_use, process.heap.allocated
    contexts = process.contexts.values()
    frees = max(made.blocks - in_use.blocks, 0)
    frees += sum(each.count for each in contexts if each.error.kind == "InvalidFree")
    yield "HEAP SUMMARY:"
    yield f"    in use at exit: {in_use.bytes:,} bytes in {in_use.blocks:,} blocks"
    counts = f"{made.blocks:,} allocs, {frees:,} frees"
    yield f"  total heap usage: {counts}, {made.bytes:,} bytes allocated"
    yield ""
