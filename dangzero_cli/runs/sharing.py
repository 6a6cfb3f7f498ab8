"""Putting the runtime and the journal where every process of a run can reach them.

A child of root may drop to any user and then exec. So under root the journal is writable by all,
in a directory whose random name only the run's own environment holds: its parent cannot be listed.
"""

import contextlib
import os
import stat
from pathlib import Path

from dangzero_cli import resources
from dangzero_cli.errors import DangzeroError
from dangzero_cli.runs.directory import RunDirectory, write_atomically
from dangzero_cli.runs.journal import create_journal
from dangzero_cli.runs.other_users import is_root, strangers_can_redirect
from dangzero_cli.runs.vouched import list_beside

# Not TMPDIR, which is often private to the user.
_SHARED_PLACES = ("/tmp", "/var/tmp", "/dev/shm")
# The loader splits LD_PRELOAD at the first two, expands the third, and has no way to quote.
_SPECIAL_TO_LOADER = " :$"
_SECRET_BYTES = 16
_PASS_THROUGH = 0o711
_DROP_BOX = 0o1733


def preloadable_library() -> Path:
    """The runtime, or a copy of it if the loader could not take its path."""
    library = resources.runtime_library()
    hidden = is_root() and not _open_to_all(library)
    if not hidden and not set(_SPECIAL_TO_LOADER) & set(str(library)):
        return library
    import hashlib

    code = library.read_bytes()
    # Named by its contents and left in place: children, GDB and cores need it after the run.
    copy = _shared_directory() / hashlib.sha256(code).hexdigest()[:16] / library.name
    if not copy.exists():
        _make_directory(copy.parent, _PASS_THROUGH)
        write_atomically(copy, code)
    copy.chmod(0o644)
    return copy


def create_live_directory(directory: RunDirectory, *, watched: bool) -> Path:
    """Make the place that the runtime writes to: a journal, and a folder for cores."""
    _make_directory(directory.live, _PASS_THROUGH if is_root() else 0o700)
    live = directory.live.resolve() / os.urandom(_SECRET_BYTES).hex()
    if is_root() and (not _open_to_all(live.parent) or strangers_can_redirect(live)):
        live = _shared_directory() / live.name
        (directory.live / live.name).symlink_to(live)
    _make_directory(live, _PASS_THROUGH)
    _make_directory(live / "cores", _DROP_BOX)
    create_journal(live / "journal", watched=watched, mode=0o666 if is_root() else 0o600)
    return live


def remove_live_directory(directory: RunDirectory) -> None:
    """Remove what `create_live_directory` made. A folder that holds anything else stays."""
    with contextlib.suppress(OSError):
        for entry in directory.live.iterdir():
            live = entry.resolve()
            if live.name == entry.name and live.is_dir():
                (live / "journal").unlink(missing_ok=True)
                list_beside(live / "journal").unlink(missing_ok=True)
                with contextlib.suppress(FileNotFoundError):
                    (live / "cores").rmdir()
                live.rmdir()
            entry.unlink(missing_ok=True)
        directory.live.rmdir()


def _shared_directory() -> Path:
    """A directory of this user's that all may pass through, and from which code may be mapped."""
    for place in _SHARED_PLACES:
        path = Path(place, f"dangzero-{os.geteuid()}")
        with contextlib.suppress(OSError):
            if os.statvfs(place).f_flag & os.ST_NOEXEC:
                continue
            path.mkdir(0o700, exist_ok=True)
            status = path.lstat()
            if stat.S_ISDIR(status.st_mode) and status.st_uid == os.geteuid():
                path.chmod(_PASS_THROUGH)
                return path
    raise DangzeroError(
        f"cannot make a directory of our own in any of {', '.join(_SHARED_PLACES)}",
        "Make one of them writable, and mount it without noexec.",
    )


def _make_directory(path: Path, mode: int) -> None:
    path.mkdir(0o700, exist_ok=True)
    path.chmod(mode)  # Whatever the umask.


def _open_to_all(path: Path) -> bool:
    own = stat.S_IXOTH if path.is_dir() else stat.S_IROTH
    parents_open = all(parent.stat().st_mode & stat.S_IXOTH for parent in path.parents)
    return parents_open and bool(path.stat().st_mode & own)
