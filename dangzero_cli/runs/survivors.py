"""Finding the processes of a run that are still there.

They are looked up in /proc. Adopting them as a subreaper would be simpler, but would change the
parent that a daemon sees.
"""

import contextlib
import fcntl
import os
import signal
import time
from pathlib import Path

from dangzero_cli.model.text import plural

# Fields of /proc/PID/stat, counted from the one after the name.
_START_TIME, _MEMORY_SIZE, _ENVIRONMENT_END = 19, 20, 48
# Children that the program has just told to end, such as a pipeline's, need a moment to do so.
_GRACE_SECONDS = (0, 0.02, 0.05, 0.15)
_NAMED_SURVIVORS = 5
_CLOCK_TICK_SECONDS = 0.1
_EXEC_POLLS = 200
_EXEC_POLL_SECONDS = 0.005


def survivors_warning(journal: Path, started: float) -> str | None:
    """A sentence about the processes that outlive the program, if there are any."""
    for pause in _GRACE_SECONDS:
        time.sleep(pause)
        survivors = _find_survivors(journal, started)
        if not survivors and not is_mapped(journal):
            return None
    names = [f"{name} (pid {pid})" for pid, name in survivors.items()]
    if len(names) > _NAMED_SURVIVORS:
        names[_NAMED_SURVIVORS:] = ["..."]
    count = plural(len(survivors) or 1, "child process", "child processes")
    return (
        f"{count} outlived the program, still running: {', '.join(names) or 'name unknown'}; "
        "later findings will show in `dangzero report`"
    )


def _find_survivors(journal: Path, started: float) -> dict[int, str]:
    """The names, by pid, of the processes that use this journal."""
    # The live directory's name is random, and unlike its path is never escaped in /proc.
    mark = os.fsencode(journal.parent.name)
    our_start = int(_status(os.getpid())[_START_TIME])
    survivors = {}
    for pid in (int(name) for name in os.listdir("/proc") if name.isdigit()):
        with contextlib.suppress(OSError, IndexError):  # It has ended, or is not ours.
            # A process's folder is no older than the process, and costs little to ask about.
            may_be_ours = os.stat(f"/proc/{pid}").st_ctime >= started - _CLOCK_TICK_SECONDS
            if may_be_ours and _is_younger(pid, our_start) and _has_mark(pid, mark):
                survivors[pid] = os.fsdecode(_read(pid, "comm")).removesuffix("\n")
    return survivors


def is_mapped(journal: Path) -> bool:
    """Whether any process has the journal mapped, even one that /proc hides from us."""
    try:
        with journal.open("rb") as file:
            # The kernel grants a write lease only to a file's sole user.
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def _is_younger(pid: int, our_start: int) -> bool:
    return pid != os.getpid() and int(_status(pid)[_START_TIME]) >= our_start


def _has_mark(pid: int, mark: bytes) -> bool:
    # A server may write its title over its environment; a static child maps no journal.
    return mark in _read(pid, "maps") or mark in _environment(pid)


def _environment(pid: int) -> bytes:
    if environment := _read(pid, "environ"):
        return environment
    # For a moment in the middle of exec, a process has memory but no environment.
    for _ in range(_EXEC_POLLS):
        status = _status(pid)
        if int(status[_ENVIRONMENT_END]) or not int(status[_MEMORY_SIZE]):
            break
        time.sleep(_EXEC_POLL_SECONDS)
    return _read(pid, "environ")


def _status(pid: int) -> list[bytes]:
    return _read(pid, "stat").rpartition(b")")[2].split()


def _read(pid: int, name: str) -> bytes:
    with open(f"/proc/{pid}/{name}", "rb", buffering=0) as file:
        return file.readall()
