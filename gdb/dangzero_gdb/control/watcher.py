"""Hearing the runtime's notices, and what follows at the stop."""

from __future__ import annotations

from typing import NamedTuple

import gdb
from dangzero_gdb.control import children, choice, ide, overflow, rerun, steps
from dangzero_gdb.control.signals import FAULTS, Signals
from dangzero_gdb.guard import guarded
from dangzero_gdb.program import frames, places
from dangzero_gdb.program import runtime as runtimes
from dangzero_gdb.program.runtime import Runtime
from dangzero_gdb.story import contents, history, why
from dangzero_gdb.tables.findings import Finding, recent_findings

_NOTICE_FUNCTION = "dangzero_notice"


class Notice(NamedTuple):
    """As `struct notice` in native/src/finding/debug_notice.h."""

    kind: str
    address: int
    stack: int
    serial: int


class _NoticeBreakpoint(gdb.Breakpoint):
    def __init__(self, watcher: Watcher) -> None:
        super().__init__(function=_NOTICE_FUNCTION, internal=True, qualified=True)
        self.silent = ide.stops_silently()
        self._watcher = watcher

    def stop(self) -> bool:
        return self._watcher.hear()


class Watcher:
    """There is one."""

    def __init__(self) -> None:
        self.findings_shown = self.runtime_starts = 0
        # The thread that last stopped inside the runtime, while its caller's frame was shown.
        self._in_call: gdb.InferiorThread | None = None
        # The processes that kept no freed contents until we attached.
        self._made_to_keep: set[int] = set()
        self._signals = Signals()
        self._breakpoint: gdb.Breakpoint | None = None
        self._stopped_for: Notice | None = None
        # The threads whose signal is to come again, with the finding or None for a crash.
        self._expected: dict[gdb.InferiorThread, Finding | None] = {}

    def install(self) -> None:
        gdb.events.new_objfile.connect(self._on_new_module)
        gdb.events.clear_objfiles.connect(self._on_modules_gone)
        gdb.events.stop.connect(self._on_stop)
        gdb.events.cont.connect(contents.forget)
        gdb.events.clear_objfiles.connect(contents.forget)
        gdb.events.exited.connect(self._on_exit)
        gdb.events.gdb_exiting.connect(self._on_quit)
        if runtimes.is_loaded(gdb.current_progspace()):
            self._meet_runtime()

    def hear(self) -> bool:
        """At the runtime's breakpoint. True to stop there."""
        runtime = runtimes.find()
        if not runtime:
            return False
        address = runtimes.register(gdb.newest_frame(), "rdi")
        row = runtime.struct("notice", address)
        kind = runtime.layout.names("notice")[row["kind"]]
        runtimes.write(address + runtime.layout["notice.answered"], b"\1")
        if kind == "start":
            self.runtime_starts += 1
            rerun.on_start(runtime)
        elif kind == "step":
            steps.expect(row["address"], row["serial"])
        elif kind in ("fault", "call") and not choice.is_wanted(runtime):
            steps.keep_quiet()
        elif kind in ("fault", "crash"):
            finding = recent_findings(runtime)[0] if kind == "fault" else None
            self._expected[gdb.selected_thread()] = finding
        elif not (kind == "allocation" and rerun.sets_trap(runtime, row["address"])):
            self._stopped_for = Notice(kind, row["address"], row["stack"], row["serial"])
        self._watch(runtime)
        return self._stopped_for is not None

    def show_finding(self, runtime: Runtime, finding: Finding) -> None:
        """Explain it, and leave the user in their own frame."""
        self.findings_shown += 1
        contents.mark_freed_values(with_members=ide.is_driving())
        ide.tell(["", *why.explain(runtime, finding), "", *rerun.on_finding(runtime, finding)])
        why.select_guilty_frame(finding)
        ide.show_selected_frame()

    def _watch(self, runtime: Runtime | None) -> None:
        self._expected = {each: found for each, found in self._expected.items() if each.is_valid()}
        if not runtime or runtimes.connection() == "core":
            self._signals.give_back()
            return
        self._signals.take(expecting_fault=bool(self._expected))
        children.listen(runtime)

    @guarded
    def _meet_runtime(self) -> None:
        if runtimes.connection() in ("", "core"):
            return
        runtimes.check_version()
        if not self._breakpoint:
            self._breakpoint = _NoticeBreakpoint(self)
        if runtime := runtimes.find():
            self._watch(runtime)
            if _keep_contents(runtime, wanted=True):
                self._made_to_keep.add(gdb.selected_inferior().pid)

    @guarded
    def _on_quit(self, _event: gdb.GdbExitingEvent) -> None:
        """A server that goes on without us should not go on paying for that."""
        children.end_all()
        if gdb.selected_inferior().pid in self._made_to_keep and (runtime := runtimes.find()):
            _keep_contents(runtime, wanted=False)

    def _on_new_module(self, event: gdb.NewObjFileEvent) -> None:
        places.forget()
        if runtimes.is_runtime_file(event.new_objfile):
            runtimes.forget()
            self._meet_runtime()

    def _on_modules_gone(self, _event: gdb.ClearObjFilesEvent) -> None:
        places.forget()
        runtimes.forget()
        if not _checked_inferiors():
            self._signals.give_back()

    @guarded
    def _on_exit(self, event: gdb.ExitedEvent) -> None:
        runtimes.forget()
        self._expected.clear()
        if parent := children.on_exit(event.inferior):
            ide.tell([f"dangzero: its parent is stopped; `inferior {parent.num}` goes back."])
        if _checked_inferiors() - {event.inferior}:
            self._signals.take(expecting_fault=False)
        else:
            self._signals.give_back()
            ide.tell(rerun.on_exit())

    @guarded
    def _on_stop(self, event: gdb.StopEvent) -> None:
        notice, self._stopped_for = self._stopped_for, None
        at_fault = isinstance(event, gdb.SignalEvent) and event.stop_signal in FAULTS
        was_in_call = self._in_call is not None and self._in_call == gdb.selected_thread()
        self._in_call = gdb.selected_thread() if notice else None
        is_plain = type(event) is gdb.StopEvent
        if notice:
            self._act_on(runtimes.current(), notice)
        elif address := rerun.sprung_trap():
            self._show_write(runtimes.current(), address)
        elif at_fault and self._expected:
            self._on_expected_signal(runtimes.current())
        elif (is_plain or steps.has_landed(event)) and steps.is_runtimes():
            steps.hand_back()
        elif is_plain and was_in_call:
            ide.go_on(steps.leave_runtime)

    def _show_write(self, runtime: Runtime, address: int) -> None:
        finding, notes = overflow.caught(runtime, address)
        why.remember(finding)
        ide.tell(["", *why.explain(runtime, finding), "", *notes])
        why.select_guilty_frame(finding)
        ide.show_selected_frame()

    def _on_expected_signal(self, runtime: Runtime) -> None:
        # Another thread's first fault may have come in between. It is then still to be judged.
        finding = self._expected.pop(gdb.selected_thread(), next(iter(self._expected.values())))
        self._watch(runtime)
        if finding:
            self.show_finding(runtime, finding)
        else:
            ide.tell(["dangzero: this crash is no finding: it touched no freed object."])
            ide.tell(rerun.on_exit())

    def _act_on(self, runtime: Runtime, notice: Notice) -> None:
        if notice.kind == "summons":
            ide.go_on(lambda: children.adopt(runtime))
        elif notice.kind == "call":
            self.show_finding(runtime, recent_findings(runtime)[0])
        else:
            target = history.object_at(runtime, notice.address)
            call = runtime.depot.stack(notice.stack).entry if notice.kind == "free" else None
            done = f"{call or 'free'} is about to free" if notice.kind == "free" else "allocated"
            lines = [f"dangzero: {done} the {target.size}-byte object at {target.address:#x}."]
            ide.tell(lines + rerun.on_arrival(runtime, target, notice.stack, notice.serial))
            frames.user_frame(frames.caller_of_runtime(), freeing=bool(call)).select()
            ide.show_selected_frame()


def _keep_contents(runtime: Runtime, *, wanted: bool) -> bool:
    """True if that is a change."""
    if "contents_are_wanted" not in runtime.layout:
        return False
    is_change = runtime.variable("contents_are_wanted") != wanted
    runtimes.write(runtime.layout["contents_are_wanted"], bytes([wanted]))
    return is_change


def _checked_inferiors() -> set[gdb.Inferior]:
    return {each for each in gdb.inferiors() if each.pid and runtimes.is_loaded(each.progspace)}
