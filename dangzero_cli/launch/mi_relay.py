"""Standing between an IDE and GDB, so that a finding stops in the user's frame.

GDB announces a stop before the extension has acted on it. So the announcement is held back, and
GDB is asked which frame is selected once it takes commands again. The stops from which the
extension goes on by itself never reach the IDE.
"""

import contextlib
import itertools
import os
import re
import subprocess
import threading
from typing import IO

from dangzero_cli.launch.mi_frames import FRAME_TUPLE, HiddenFrames

# Any bytes survive this, and ASCII is all that we look at.
_BYTES = "latin-1"
_PROMPT = "(gdb)"
# A process that GDB has let go may keep its output open.
_LAST_WORDS_SECONDS = 2
_OUR_TOKENS = 770_000_000
_LET_EXTENSION_GO_ON = '-interpreter-exec console "python dangzero_gdb.control.ide.after_stop()"'
_CHANGES = ("=memory-changed", "=cmd-param-changed")
_RESULT = re.compile(r"(\d*)\^(\w+)")
# At a silent breakpoint, GDB says no more than `*stopped`.
_ALL_STOPPED = re.compile(r'\*stopped(\s*$|,.*\bthread-id="(\d+)",stopped-threads="all")')
_CURRENT_THREAD = re.compile(r'\bcurrent-thread-id="(\d+)"')
_USERS_STOP = re.compile(r'\bbkptno="\d|\bsignal-name="(?!SIGSEGV|SIGBUS|SIGTRAP)')
_SIGNAL = re.compile(r'\bsignal-name="(\w+)"')
_HEADLINE = re.compile(r'~"(dangzero: (?!following ).*)\\n"')
_ASYNC = re.compile(r"\b(mi|target)-async +(on|1)")
_RESUMES = re.compile(r'\d*(-exec-(?!arg)|(.*console ")?(r|run|start|c|continue|dz +rerun)\b)')
_RERUN = re.compile(r"\b(dz|dangzero) +rer")
_SELECTS = re.compile(r'(?:\d*-thread-select +|=thread-selected,id=")(\d+)')
# VS Code ends its session with the last process, so this one stands in during a rerun.
_STAND_IN = 'id="i999"'
_GROUP_STARTED = re.compile(r'=thread-group-started,id="\w+",(pid="\d+")')


def relay(gdb: subprocess.Popen[bytes]) -> None:
    """Connect our standard input and output to GDB's pipes, until it ends."""
    assert gdb.stdin
    assert gdb.stdout
    link = _Link(gdb.stdin)
    output = os.dup(gdb.stdout.fileno())
    threading.Thread(target=link.pass_commands, daemon=True).start()
    reader = threading.Thread(target=link.pass_output, args=(output,), daemon=True)
    reader.start()
    gdb.wait()
    reader.join(_LAST_WORDS_SECONDS)


class _Link:
    def __init__(self, to_gdb: IO[bytes]) -> None:
        self._to_gdb = to_gdb
        self._to_ide = open(1, "wb", closefd=False)  # noqa: SIM115
        self._tokens = map(str, itertools.count(_OUR_TOKENS))
        self._ours: set[str] = set()
        # The stop that the IDE has yet to hear of, and the token of our question about it.
        self._held: str | None = None
        self._question = ""
        self._prompts_owed = 0
        self._headline = ""
        self._hidden: HiddenFrames | None = None
        self._renumbered: set[str] = set()
        self._thread = self._pid = ""
        self._is_async = self._is_running = self._is_restarting = self._has_stand_in = False
        self._takes_commands = threading.Event()
        self._takes_commands.set()

    def pass_commands(self) -> None:
        with contextlib.suppress(OSError), open(os.dup(0), "rb") as commands, self._to_gdb:
            for line in commands:
                self._on_command(line.decode(_BYTES))
                # GDB reads no further either, and the next command may be about the stop.
                self._takes_commands.wait()

    def pass_output(self, descriptor: int) -> None:
        with open(descriptor, "rb") as output:
            for line in output:
                self._on_output(line.decode(_BYTES))

    def _on_output(self, line: str) -> None:
        if line.startswith(_PROMPT):
            self._on_prompt(line)
        elif result := _RESULT.match(line):
            self._on_result(line, *result.groups())
        elif line.startswith("*stopped"):
            self._on_stopped(line)
        elif line.startswith("*running"):
            was_told_of_stop, self._is_running = not self._held, True
            self._held, self._hidden, self._headline = None, None, ""
            self._tell(line if was_told_of_stop else "")
        elif line.startswith(_CHANGES) and (self._is_running or self._held):
            pass  # the extension's own doing, which some IDEs would list in the console
        elif line.startswith("=thread-"):
            self._on_threads_changed(line)
        else:
            if not self._headline and (headline := _HEADLINE.match(line)):
                self._headline = headline[1]
            self._tell(line)

    def _on_command(self, line: str) -> None:
        self._is_async |= bool(_ASYNC.search(line))
        self._is_restarting |= bool(_RERUN.search(line))
        if _RESUMES.match(line) and not self._is_async:
            self._takes_commands.clear()
        if selects := _SELECTS.match(line):
            self._thread = selects[1]
        hidden, token = self._hidden, line[: len(line) - len(line.lstrip("0123456789"))]
        if hidden and hidden.concerns(line, self._thread):
            self._renumbered.add(token)
            self._send(hidden.in_command(line))
            if selects:
                self._ask(f"-stack-select-frame {hidden.depth}")
        else:
            self._renumbered.discard(token)
            self._send(line)

    def _on_prompt(self, line: str) -> None:
        """The IDE gets as many as it would without us, and that of a stop after the stop."""
        if self._prompts_owed < bool(self._held):
            self._prompts_owed += 1
        else:
            self._tell(line)

    def _on_result(self, line: str, token: str, outcome: str) -> None:
        if token in self._ours:
            self._ours.remove(token)
            self._prompts_owed -= 1
            if current := _CURRENT_THREAD.search(line):
                self._thread = current[1]
            if self._held and token == self._question:
                self._announce(self._held, line)
            return
        if self._hidden and "^done,threads=" in line:
            line = self._hidden.in_thread_list(line)
        elif self._hidden and token in self._renumbered:
            line = self._hidden.in_answer(line)
        self._tell(line)
        if outcome == "error":
            self._is_restarting = self._is_running = False
        if outcome != "running" and not (self._is_running or self._held):
            self._takes_commands.set()

    def _on_stopped(self, line: str) -> None:
        stop = _ALL_STOPPED.match(line)
        was_running, self._is_running = self._is_running, False
        self._thread = (stop and stop[2]) or self._thread
        if stop and (was_running or self._held) and not _USERS_STOP.search(line):
            self._held = line
            self._ask(_LET_EXTENSION_GO_ON)
            self._ask("-thread-list-ids")
            self._question = self._ask("-stack-info-frame")
        else:
            self._held = None
            self._tell(line)
            self._takes_commands.set()

    def _announce(self, stop: str, answer: str) -> None:
        selected = re.search(r'frame=\{level="(\d+)",(.*)\}', answer)
        if selected and (self._headline or "frame={" not in stop):
            frame = f"args=[],{selected[2]}}}"
            if count := int(selected[1]):
                self._hidden = HiddenFrames(self._thread, count, f'frame={{level="0",{frame}')
            own = re.search(FRAME_TUPLE, stop)
            signal = _SIGNAL.search(stop)
            stop = (
                f'*stopped,reason="signal-received",'
                f'signal-name="{signal[1] if signal else "SIGTRAP"}",'
                f'signal-meaning="{self._headline}",'
                f"{own[0] if own and not count else 'frame={' + frame},"
                f'thread-id="{self._thread}",stopped-threads="all"\n'
            )
        self._held = None
        self._tell(stop)
        self._takes_commands.set()

    def _on_threads_changed(self, line: str) -> None:
        if started := _GROUP_STARTED.match(line):
            line += f"=thread-group-exited,{_STAND_IN}\n" * self._has_stand_in
            self._pid, self._is_restarting, self._has_stand_in = started[1], False, False
        elif line.startswith("=thread-group-exited") and self._is_restarting:
            line = f"=thread-group-started,{_STAND_IN},{self._pid}\n{line}"
            self._is_restarting, self._has_stand_in = False, True
        elif selects := _SELECTS.match(line):
            self._thread = selects[1]
            if self._held or self._is_running:
                return
            if self._hidden and self._hidden.thread == self._thread:
                line = self._hidden.in_answer(line)
        self._tell(line)

    def _ask(self, command: str) -> str:
        self._ours.add(token := next(self._tokens))
        self._send(f"{token}{command}\n")
        return token

    def _send(self, line: str) -> None:
        with contextlib.suppress(OSError, ValueError):
            self._to_gdb.write(line.encode(_BYTES))
            self._to_gdb.flush()

    def _tell(self, text: str) -> None:
        with contextlib.suppress(OSError):
            self._to_ide.write(text.encode(_BYTES))
            self._to_ide.flush()
