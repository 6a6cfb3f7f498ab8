"""What root must not do on another user's word: follow their links, or write into their places."""

import contextlib
import errno
import os
import stat
from pathlib import Path

from dangzero_cli.errors import DangzeroError

_MAX_LINKS = 40  # the kernel's limit
_CURE = "Give --out a directory that does not exist yet, on a path without such links."


def is_root() -> bool:
    return os.geteuid() == 0


def open_own_directory(path: Path) -> int:
    """Make an absolute path's directories, and open the last, which must be ours alone."""
    with contextlib.ExitStack() as opened:
        here, reached, ahead, links = os.open("/", os.O_PATH), Path("/"), list(path.parts), 0
        opened.callback(os.close, here)
        while ahead:
            name = ahead.pop(0)
            with contextlib.suppress(FileExistsError):
                os.mkdir(name, dir_fd=here)
            # Held open while it is judged, so that nobody can swap it.
            entry = os.open(name, os.O_PATH | os.O_NOFOLLOW, dir_fd=here)
            opened.callback(os.close, entry)
            status = os.fstat(entry)
            if not stat.S_ISLNK(status.st_mode):
                here, reached = entry, reached / name
            elif _is_strangers(status):
                message = f"{reached / name} is a link that user {status.st_uid} made"
                raise DangzeroError(f"{message}, so root does not write through it", _CURE)
            elif (links := links + 1) > _MAX_LINKS:
                raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))
            else:
                ahead[:0] = Path(os.readlink("", dir_fd=entry)).parts
        if _is_strangers(status := os.fstat(here)):
            message = f"{path} belongs to user {status.st_uid}, so root does not write there"
            raise DangzeroError(message, _CURE)
        descriptor = os.open(".", os.O_RDONLY | os.O_DIRECTORY, dir_fd=here)
    _close_to_others(descriptor, path)
    return descriptor


def strangers_can_redirect(path: Path) -> bool:
    """Whether another user could put something else in this path's place."""
    statuses = [parent.stat() for parent in path.parents]
    return any(
        _is_strangers(each) or (each.st_mode & stat.S_IWOTH and not each.st_mode & stat.S_ISVTX)
        for each in statuses
    )


def collect_file(source: Path, target: Path) -> None:
    """Move a file out of a folder that all may write to. A link there is dropped, not followed."""
    import shutil  # It loads three compressors, which a run without cores can spare.

    with (
        contextlib.suppress(IsADirectoryError),
        contextlib.ExitStack() as stack,
    ):
        held = os.open(source, os.O_PATH | os.O_NOFOLLOW)
        stack.callback(os.close, held)
        status = os.fstat(held)
        if stat.S_ISREG(status.st_mode) and status.st_nlink == 1:
            target.parent.mkdir(exist_ok=True)
            try:
                # Python follows the link in /proc only if it is given a directory.
                os.link(f"/proc/self/fd/{held}", target, src_dir_fd=held)
            except OSError:  # another file system
                target.touch(0o600)
                shutil.copyfile(f"/proc/self/fd/{held}", target)
        source.unlink()


def _close_to_others(directory: int, path: Path) -> None:
    """An empty directory that a umask of 0 left open is closed; one in use is no place for us."""
    mode = os.fstat(directory).st_mode
    if not mode & stat.S_IWOTH:
        return
    if os.listdir(directory):
        raise DangzeroError(f"every user can write to {path}, so root does not", _CURE)
    os.fchmod(directory, stat.S_IMODE(mode) & ~(stat.S_IWOTH | stat.S_IWGRP))


def _is_strangers(status: os.stat_result) -> bool:
    """Whoever ran sudo is root already."""
    return status.st_uid != 0 and str(status.st_uid) != os.environ.get("SUDO_UID")
