"""Telling the GDB extension which findings to stop at, for --bug, --suppressions and --baseline."""

import contextlib
import socketserver
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from dangzero_cli.launch.session import Session
from dangzero_cli.runs.events import FindingEvent
from dangzero_cli.runs.journal import Journal

# The guest's journal reaches ours a little later.
_PATIENCE_SECONDS = 30
_POLL_SECONDS = 0.02


class Choice:
    """`bug` is how the wanted bug's identity or fingerprint starts; empty for any new bug."""

    def __init__(self, session: Session, bug: str) -> None:
        self._session = session
        self._bug = bug.lower()
        self._journal = Journal(session.journal_path)
        self._findings: dict[int, FindingEvent] = {}

    @contextlib.contextmanager
    def served_at(self, path: Path) -> Iterator[None]:
        """A question is a process id and the journal's length. The answer is `1` or `0`."""
        is_wanted = self._is_wanted

        class Question(socketserver.StreamRequestHandler):
            def handle(self) -> None:
                pid, used = map(int, self.rfile.readline().split())
                self.wfile.write(b"1" if is_wanted(pid, used) else b"0")

        with socketserver.UnixStreamServer(str(path), Question) as server:
            threading.Thread(target=server.serve_forever, args=(_POLL_SECONDS,)).start()
            try:
                yield
            finally:
                server.shutdown()

    def _is_wanted(self, pid: int, used: int) -> bool:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while self._journal.counters().used < used and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
        for at, event in self._journal.new_events().items():
            if isinstance(event, FindingEvent):
                self._findings[at] = event
        if not self._findings:
            return True
        # In a namespace of its own, a process has another id than GDB knows.
        at = max(self._findings, key=lambda each: (self._findings[each].pid == pid, each))
        finding = self._session.finding_of(at, self._findings[at])
        if finding and self._bug:
            return finding.bug.startswith(self._bug) or finding.fingerprint.startswith(self._bug)
        return finding is not None and not finding.known
