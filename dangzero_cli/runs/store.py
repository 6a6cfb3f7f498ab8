"""Where runs are kept: making a new one, finding the latest, and pruning old ones."""

import contextlib
import os
import time
from pathlib import Path

from dangzero_cli import xdg
from dangzero_cli.errors import DangzeroError
from dangzero_cli.runs import other_users, pruned
from dangzero_cli.runs.directory import ENTRIES, MANIFEST, RunDirectory
from dangzero_cli.runs.journal import Journal
from dangzero_cli.runs.reader import load_run
from dangzero_cli.runs.sharing import remove_live_directory
from dangzero_cli.runs.survivors import is_mapped

KEPT_RUNS = 20
# Runs with findings pile up behind it, and must not slow every later run down.
_PRUNING_WINDOW = 10
_OTHER_OUT = "Give --out another directory."


def state_directory() -> Path:
    """dangzero's folder in the user's XDG state directory."""
    return xdg.state_home() / "dangzero"


def create_run(out: Path | None) -> tuple[RunDirectory, int]:
    """An empty run directory, and the descriptor that holds its lock."""
    path = Path(os.path.abspath(out or state_directory() / "runs" / _new_name()))
    try:
        if out is None:
            # Runs hold command lines and source text.
            path.parent.mkdir(0o700, parents=True, exist_ok=True)
        if out and other_users.is_root():
            directory = RunDirectory(path, other_users.open_own_directory(path))
        else:
            path.mkdir(parents=True, exist_ok=True)
            directory = RunDirectory(path)
    except OSError as error:
        message = f"cannot make the run directory {path}: {error.strerror}"
        raise DangzeroError(message, "Name a writable directory with --out.") from error
    if (lock := directory.lock()) is None:
        raise DangzeroError(f"another run is using {path}", _OTHER_OUT)
    if any(directory.files.iterdir()):
        _make_room(directory)
    return directory, lock


def remember_latest(directory: RunDirectory) -> None:
    """Make this the run that `report` takes by default."""
    draft = state_directory() / f".latest.{os.urandom(8).hex()}"
    with contextlib.suppress(OSError):  # With --out, a run needs no home directory.
        draft.parent.mkdir(parents=True, exist_ok=True)
        draft.symlink_to(directory.path)
        draft.replace(draft.with_name("latest"))


def latest_run() -> Path:
    """The run that was started last."""
    link = state_directory() / "latest"
    if not link.is_symlink():
        raise DangzeroError(
            "there is no run to report on", "Start one with `dangzero run PROG`, or name its RUN."
        )
    return link.readlink()


def prune() -> None:
    """Reduce to their totals the uneventful runs that are older than the newest KEPT_RUNS."""
    runs = state_directory() / "runs"
    with contextlib.suppress(OSError):
        names = sorted(set(os.listdir(runs)) - {pruned.NAME})
        for name in names[-KEPT_RUNS - _PRUNING_WINDOW : -KEPT_RUNS]:
            with contextlib.suppress(OSError, DangzeroError):
                _prune_run(RunDirectory(runs / name))


def _prune_run(directory: RunDirectory) -> None:
    if (lock := directory.lock()) is None:
        return
    try:
        if (
            not _reason_to_keep(directory)
            and not (run := load_run(directory.path).runs[0]).unexcused
        ):
            pruned.remember_pruned(directory.path.parent, run)
            remove_run(directory, keep_folder=False)
    finally:
        os.close(lock)


def remove_run(directory: RunDirectory, *, keep_folder: bool) -> None:
    """Delete a run's own files, and no others."""
    remove_live_directory(directory)
    for copy in directory.suppression_files():
        copy.unlink()
    for path in (directory.files / name for name in reversed(ENTRIES)):
        if path.is_dir():
            path.rmdir()
        else:
            path.unlink(missing_ok=True)
    if not keep_folder:
        directory.path.rmdir()


def _make_room(directory: RunDirectory) -> None:
    if not (directory.files / MANIFEST).exists():
        raise DangzeroError(f"{directory.path} is not empty, and is not a run", _OTHER_OUT)
    if reason := _reason_to_keep(directory):
        raise DangzeroError(
            f"{directory.path} holds a run {reason}, which is never overwritten",
            "Give --out another directory, or remove this one.",
        )
    remove_run(directory, keep_folder=True)


def _reason_to_keep(directory: RunDirectory) -> str | None:
    manifest = directory.read_manifest()
    journal = Journal(directory.journal_path())
    is_live = journal.path != directory.saved_journal
    # Once the run has ended we know whether the runtime's findings were all suppressed.
    ended = manifest.findings is not None and not is_live
    if manifest.findings or (not ended and _may_have_findings(directory, journal)):
        return "with findings"
    if is_live and (not manifest.command or is_mapped(journal.path)):
        return "that processes may still write to"
    return None


def _may_have_findings(directory: RunDirectory, journal: Journal) -> bool:
    return journal.counters().findings > 0 or any(each.finding for each in directory.read_records())


def _new_name() -> str:
    seconds, nanoseconds = divmod(time.time_ns(), 10**9)
    when = time.strftime("%Y%m%dT%H%M%S", time.gmtime(seconds))
    return f"{when}.{nanoseconds // 1000:06}Z-{os.getpid()}"
