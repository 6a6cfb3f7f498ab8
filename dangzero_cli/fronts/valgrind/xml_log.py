"""Memcheck's XML, protocol 4."""

import os
import sys
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element, indent, tostring

from dangzero_cli.fronts.valgrind import about, errors, log
from dangzero_cli.fronts.valgrind.destination import Destination
from dangzero_cli.fronts.valgrind.process import Context, Process
from dangzero_cli.fronts.valgrind.settings import Settings, Target
from dangzero_cli.model import Frame, Stack
from dangzero_cli.model.text import printable, signal_name


class XmlLog:
    """A `Log`. Processes that share a destination share its document, so that it stays XML."""

    def __init__(self, settings: Settings, target: Target) -> None:
        self._settings = settings
        self._destination = Destination("xml", target)
        self._documents: dict[int, list[Process]] = {}  # by the pid that began each
        self._uniques: dict[tuple[int, int], str] = {}

    def begin(self, process: Process) -> None:
        if self._documents and not self._destination.is_per_process:
            next(iter(self._documents.values())).append(process)
            return
        self._documents[process.pid] = [process]
        self._destination.write(process.pid, '<?xml version="1.0"?>\n\n<valgrindoutput>\n\n')
        self._write(process, *self._preamble(process), _status("RUNNING"))

    def error(self, process: Process, context: Context) -> None:
        error = context.error
        unique = self._uniques.setdefault((process.pid, context.unique), hex(len(self._uniques)))
        what = _leaf("what", error.what)
        if error.leaked:
            lost, blocks = error.leaked
            what = _record("xwhat", text=error.what, leakedbytes=lost, leakedblocks=blocks)
        element = _record("error", unique=unique, tid=error.stack.thread or 1, kind=error.kind)
        element.extend([what, self._stack(error.stack)])
        for aside in error.asides:
            element.append(_leaf("auxwhat", aside.text))
            element.extend([self._stack(aside.stack)] if aside.stack else [])
        if self._settings.gen_suppressions and "{" in error.suppression:
            element.append(_suppression(error.suppression))
        self._write(process, element)

    def end(self, process: Process, records: Sequence[Context]) -> None:
        members = self._documents.get(process.pid)
        if members:
            self._write(process, *self._fatal_signal(process), _status("FINISHED"))
        for record in records:
            self.error(process, record)
        if members:
            self._write(process, self._error_counts(members), _suppression_counts(members))
            self._destination.write(process.pid, "</valgrindoutput>\n\n")

    def _write(self, process: Process, *elements: Element) -> None:
        for element in elements:
            indent(element)
            text = tostring(element, encoding="unicode", short_empty_elements=False)
            self._destination.write(process.pid, text + "\n\n")

    def _preamble(self, process: Process) -> Iterator[Element]:
        lines = (*about.PREAMBLE, f"Command: {' '.join(process.command)}")
        yield from (_leaf("protocolversion", 4), _leaf("protocoltool", "memcheck"))
        yield _parent("preamble", *(_leaf("line", line) for line in lines))
        yield from (_leaf("pid", process.pid), _leaf("ppid", os.getpid()))
        yield _leaf("tool", "memcheck")
        for name in self._destination.variables:
            yield _record("logfilequalifier", var=name, value=os.environ[name])
        if self._settings.xml_user_comment is not None:
            yield _leaf("usercomment", self._settings.xml_user_comment)
        ours = os.path.join(os.path.dirname(sys.argv[0]), "dangzero-valgrind")
        yield _parent(
            "args",
            _command("vargv", (ours, *self._settings.arguments)),
            _command("argv", process.command or ("",)),
        )

    def _stack(self, stack: Stack) -> Element:
        frames = errors.frames(stack, below_main=self._settings.show_below_main)
        # The protocol has no empty stack.
        return _parent(
            "stack", *map(self._frame, frames[: self._settings.num_callers] or [Frame()])
        )

    def _frame(self, frame: Frame) -> Element:
        directory, name = os.path.split(frame.file) if frame.file and frame.line else (None, None)
        return _record(
            "frame",
            ip=f"0x{frame.offset or 0:X}",
            obj=log.module(frame),
            fn=log.function(frame, demangle=self._settings.demangle),
            dir=directory or None,
            file=name,
            line=frame.line if name else None,
        )

    def _fatal_signal(self, process: Process) -> Iterator[Element]:
        if not process.signal:
            return
        crash = process.crash
        stack = (crash and crash.stack) or Stack()
        element = _record(
            "fatal_signal",
            tid=stack.thread or 1,
            signo=process.signal,
            signame=signal_name(process.signal),
            sicode=int(crash is not None),
            siaddr=crash and f"0x{crash.address or 0:X}",
        )
        element.append(self._stack(stack))
        yield element

    def _error_counts(self, members: Sequence[Process]) -> Element:
        pairs = (
            _record("pair", count=context.count, unique=self._uniques[each.pid, context.unique])
            for each in members
            for context in each.errors()
            if not context.error.leaked
        )
        return _parent("errorcounts", *pairs)


def _suppression_counts(members: Sequence[Process]) -> Element:
    used = (pair for each in members for pair in each.used_suppressions().items())
    return _parent("suppcounts", *(_record("pair", count=hits, name=name) for name, hits in used))


def _suppression(entry: str) -> Element:
    lines = [line.strip() for line in entry.partition("{\n")[2].split("\n")[:-1]]
    element = _record("suppression", sname=lines[0], skind=lines[1])
    for line in lines[2:]:
        field, _, text = line.partition(":")
        is_frame = field in ("fun", "obj")
        element.append(_parent("sframe", _leaf(field, text)) if is_frame else _leaf("skaux", line))
    raw = Element("rawtext")
    raw.text = "\n".join(["", *map(printable, entry.split("\n")), ""])
    element.append(raw)
    return element


def _status(state: str) -> Element:
    return _record("status", state=state, time=log.elapsed())


def _command(tag: str, words: Sequence[str]) -> Element:
    return _parent(tag, _leaf("exe", words[0]), *(_leaf("arg", word) for word in words[1:]))


def _record(tag: str, **fields: object) -> Element:
    known = (_leaf(name, value) for name, value in fields.items() if value is not None)
    return _parent(tag, *known)


def _parent(tag: str, *children: Element) -> Element:
    element = Element(tag)
    element.extend(children)
    return element


def _leaf(tag: str, value: object) -> Element:
    element = Element(tag)
    element.text = printable(str(value))
    return element
