"""Trying a revocation mechanism, by running a real use-after-free under the runtime."""

import subprocess
import sys
import tempfile
from pathlib import Path

from dangzero_cli.launch import environment
from dangzero_cli.model.options import Options
from dangzero_cli.runs.events import FindingEvent, RefusalEvent, WarningEvent
from dangzero_cli.runs.journal import Journal, create_journal
from dangzero_cli.runs.sharing import preloadable_library

_TIMEOUT_SECONDS = 60
_OBJECT_BYTES = 123
# In Python, as that is the one thing we know to be here: a compiler may not be.
_USE_AFTER_FREE = f"""
import ctypes
libc = ctypes.CDLL(None)
libc.malloc.restype = ctypes.c_void_p
pointer = ctypes.c_void_p(libc.malloc({_OBJECT_BYTES}))
libc.free(pointer)
ctypes.c_char.from_address(pointer.value).value
"""


def try_mechanism(mechanism: str) -> str | None:
    """None if the runtime caught the bug with this mechanism; otherwise what went wrong."""
    with tempfile.TemporaryDirectory(prefix="dangzero-doctor-") as folder:
        journal = Journal(Path(folder, "journal"))
        create_journal(journal.path, watched=True)
        variables = environment.runtime_variables(
            Options(revoke=mechanism), preloadable_library(), Path(folder)
        )
        try:
            probe = subprocess.run(
                [sys.executable, "-I", "-S", "-c", _USE_AFTER_FREE],
                env=environment.original() | variables,
                capture_output=True,
                timeout=_TIMEOUT_SECONDS,
            )
        except subprocess.TimeoutExpired:
            return "the test program hung"
        return _judge(mechanism, journal, probe)


def _judge(
    mechanism: str, journal: Journal, probe: subprocess.CompletedProcess[bytes]
) -> str | None:
    events = journal.new_events().values()
    counters = journal.counters()
    caught = any(
        isinstance(event, FindingEvent) and event.object and event.object.size == _OBJECT_BYTES
        for event in events
    )
    if caught and counters.mechanisms == (mechanism,):
        return None
    if not counters.processes and probe.stderr:
        return probe.stderr.decode(errors="replace").strip()
    messages = (each.message for each in events if isinstance(each, WarningEvent | RefusalEvent))
    return next(messages, "it does not work on this kernel")
