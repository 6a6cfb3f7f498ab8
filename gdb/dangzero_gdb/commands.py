"""The commands. A class's docstring is its help."""

from __future__ import annotations

import codecs
import gc
import os
from collections.abc import Callable, Iterator, Sequence

import gdb
from dangzero_gdb.control import core, rerun
from dangzero_gdb.control.watcher import Watcher
from dangzero_gdb.errors import RefusalError
from dangzero_gdb.guard import plain_errors
from dangzero_gdb.program import backtrace, places
from dangzero_gdb.program import runtime as runtimes
from dangzero_gdb.program.variables import Pointer
from dangzero_gdb.story import census, history, holders, leaks, subject, why, words
from dangzero_gdb.tables.findings import recent_findings
from dangzero_gdb.tables.objects import HeapObject

_ALL = "-all"

watcher = Watcher()


class Prefix(gdb.Command):
    """Explain heap bugs. `dz` is short for `dangzero`.

    $dz_freed(EXPR) is 1 if the pointer dangles, for breakpoint conditions."""

    def __init__(self) -> None:
        super().__init__("dangzero", gdb.COMMAND_DATA, gdb.COMPLETE_NONE, prefix=True)

    def invoke(self, argument: str, from_tty: bool) -> None:
        if argument:
            raise gdb.GdbError(f"dangzero: there is no command {argument!r}; see `help dangzero`")
        gdb.execute("help dangzero")


class Subcommand(gdb.Command):
    name: str
    keywords: Sequence[str] = ()
    completion = gdb.COMPLETE_NONE

    def __init__(self) -> None:
        super().__init__(f"dangzero {self.name}", gdb.COMMAND_DATA)

    def invoke(self, argument: str, from_tty: bool) -> None:
        self.dont_repeat()
        places.forget()
        with plain_errors():
            self.run(argument.strip())

    def run(self, argument: str) -> None:
        raise NotImplementedError

    def complete(self, text: str, word: str | None) -> list[str] | int:
        typed = text.lstrip()
        keywords = [each for each in self.keywords if each.startswith(typed)]
        if keywords and (typed or self.completion == gdb.COMPLETE_NONE):
            # GDB splits words at a dash.
            return [each[len(typed) - len(word or "") :] for each in keywords]
        return self.completion

    def usage_error(self) -> RefusalError:
        return RefusalError(next(line for line in _help(self) if line.startswith("Usage")))


class Why(Subcommand):
    """Explain the current fault: what was touched, and where it was freed and allocated.
    Usage: dangzero why

    This runs by itself at each finding."""

    name = "why"

    def run(self, argument: str) -> None:
        if argument:
            raise self.usage_error()
        runtime = runtimes.current()
        words.show(why.explain(runtime, why.current_finding(runtime)))


class Object(Subcommand):
    """Show the history of the object that a pointer points into, live or freed.
    Usage: dangzero object EXPR

    EXPR is a pointer, an address, or something that is in the object, such as `p->name`."""

    name = "object"
    completion = gdb.COMPLETE_EXPRESSION

    def run(self, argument: str) -> None:
        runtime = runtimes.current()
        if not argument:
            raise self.usage_error()
        _show(history.describe(runtime, _evaluate(argument)))


class Holders(Subcommand):
    """List the globals, locals and heap objects that still point into an object.
    Usage: dangzero holders [-all] [EXPR]

    Without EXPR, the object is the current finding's.
    -all lists every heap object, however many come from one allocation site."""

    name = "holders"
    keywords = (_ALL,)
    completion = gdb.COMPLETE_EXPRESSION

    def run(self, argument: str) -> None:
        runtime = runtimes.current()
        everything = argument.split()[:1] == [_ALL]
        expression = argument.removeprefix(_ALL).strip() if everything else argument
        target = _object(expression) if expression else why.current_finding(runtime).target
        if not target:
            raise RefusalError("this finding has no object; name one: `dangzero holders EXPR`")
        _show(holders.describe(runtime, target, everything=everything))


class Rerun(Subcommand):
    """Restart the program, and stop where the finding's object was allocated, freed or overrun.
    Usage: dangzero rerun free|alloc|overflow

    `overflow` stops at the write that broke a canary, by a hardware watchpoint.
    The program runs at full speed until then. If it takes another path, this says so."""

    name = "rerun"
    keywords = ("alloc", "free", "overflow")

    def run(self, argument: str) -> None:
        if argument not in self.keywords:
            raise self.usage_error()
        runtime = runtimes.find()
        if not rerun.has_quarry() or (runtime and recent_findings(runtime)):
            runtime = runtimes.current()
            finding = why.current_finding(runtime)
            rerun.aim_at(runtime, finding)
            if not finding.target:
                raise RefusalError("this finding has no object that was allocated")
            if not rerun.has_quarry():
                raise RefusalError(history.no_history(runtime))
        rerun.restart(argument)


class BreakFree(Subcommand):
    """Stop when this live object is freed, by `free`, `delete` or `realloc`.
    Usage: dangzero break-free EXPR

    It holds until then, or until the process ends, and does not slow the program."""

    name = "break-free"
    completion = gdb.COMPLETE_EXPRESSION

    def run(self, argument: str) -> None:
        runtime = runtimes.current()
        if not argument:
            raise self.usage_error()
        target = _object(argument)
        rerun.watch_free(runtime, target)
        words.show(
            [f"Will stop at the free of the {target.size}-byte object at {target.address:#x}."]
        )


class Heap(Subcommand):
    """List the live objects by allocation site, the most bytes first.
    Usage: dangzero heap [-all]

    -all lists every site."""

    name = "heap"
    keywords = (_ALL,)

    def run(self, argument: str) -> None:
        if argument not in ("", _ALL):
            raise self.usage_error()
        _show(census.describe(runtimes.current(), everything=bool(argument)))


class Leaks(Subcommand):
    """List the live objects that the program can no longer reach, by allocation stack.
    Usage: dangzero leaks [-all]

    -all lists every stack."""

    name = "leaks"
    keywords = (_ALL,)

    def run(self, argument: str) -> None:
        if argument not in ("", _ALL):
            raise self.usage_error()
        _show(leaks.describe(runtimes.current(), everything=bool(argument)))


class Core(Subcommand):
    """Open a core file so that live objects print, and explain its finding.
    Usage: dangzero core FILE

    A core that the kernel or `gcore` wrote lacks the aliases, which a temporary copy gets."""

    name = "core"
    completion = gdb.COMPLETE_FILENAME

    def run(self, argument: str) -> None:
        if not argument:
            raise self.usage_error()
        core.open_core(os.path.expanduser(argument))
        explain_core()


class Freed(gdb.Function):
    """$dz_freed(EXPR) is 1 if the pointer points into a freed object, and otherwise 0.
    For example: break on_timeout if $dz_freed(session)"""

    def __init__(self) -> None:
        super().__init__("dz_freed")

    def invoke(self, *arguments: gdb.Value) -> int:
        with plain_errors():
            runtime = runtimes.current()
            if len(arguments) != 1:
                raise RefusalError("Usage: $dz_freed(EXPR)")
            address = subject.pointer_for(runtime, "the argument", arguments[0]).address
            target = runtime.heap.find(address)
            return int(bool(target and target.freed and target.reaches(address)))


def install() -> None:
    # In the C locale GDB would refuse to give Python any name that is not ASCII.
    if codecs.lookup(gdb.host_charset()).name == "ascii":
        gdb.execute("set host-charset UTF-8")
    kinds: list[Callable[[], object]] = [*Subcommand.__subclasses__(), Freed]
    for kind in (Prefix, *kinds):
        kind.__doc__ = "\n".join(_help(kind))
        kind()
    try:
        gdb.execute("alias dz = dangzero")
    except gdb.error:
        words.show(["dangzero: `dz` is taken, so write `dangzero` in full."])
    backtrace.install()
    watcher.install()


def explain_core() -> None:
    runtime = runtimes.current()
    try:
        finding = why.current_finding(runtime)
    except RefusalError as reason:
        words.show([f"dangzero: {reason}."])
    else:
        watcher.show_finding(runtime, finding)


def _show(lines: Iterator[str]) -> None:
    # With a million tuples alive, Python's cycle collector would take most of the time.
    gc.disable()
    try:
        with runtimes.no_calls():
            words.show(lines)
    finally:
        gc.enable()


def _help(command: object) -> list[str]:
    return [line.strip() for line in (command.__doc__ or "").splitlines()]


def _evaluate(expression: str) -> Pointer:
    value = gdb.parse_and_eval(expression)
    return subject.pointer_for(runtimes.current(), f"`{expression}`", value)


def _object(expression: str) -> HeapObject:
    return history.object_at(runtimes.current(), _evaluate(expression).address)
