"""Trying a revocation mechanism, by running a real use-after-free under the runtime."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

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


class Failure(NamedTuple):
    """What went wrong, and whether the kernel has the mechanism all the same."""

    reason: str
    supported: bool = True


def try_mechanism(mechanism: str) -> Failure | None:
    """None if the runtime caught the bug with this mechanism."""
    with tempfile.TemporaryDirectory(prefix="dangzero-doctor-") as folder:
        journal = Journal(Path(folder, "journal"))
        create_journal(journal.path, watched=True)
        variables = environment.runtime_variables(
            Options().changed(revoke=mechanism), preloadable_library(), Path(folder)
        )
        try:
            probe = subprocess.run(
                [sys.executable, "-I", "-S", "-c", _USE_AFTER_FREE],
                env=environment.original() | variables,
                capture_output=True,
                timeout=_TIMEOUT_SECONDS,
            )
        except subprocess.TimeoutExpired:
            return Failure("the test program hung")
        return _judge(mechanism, journal, probe)


def _judge(
    mechanism: str, journal: Journal, probe: subprocess.CompletedProcess[bytes]
) -> Failure | None:
    events = journal.new_events().values()
    counters = journal.counters()
    caught = any(
        isinstance(event, FindingEvent) and event.object and event.object.size == _OBJECT_BYTES
        for event in events
    )
    if caught and counters.mechanisms == (mechanism,):
        return None
    if not counters.processes and probe.stderr:
        return Failure(probe.stderr.decode(errors="replace").strip())
    messages = (each.message for each in events if isinstance(each, WarningEvent | RefusalEvent))
    return Failure(next(messages, "it missed the bug"), mechanism in counters.mechanisms)
