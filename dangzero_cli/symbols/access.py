"""Opening a file that a process named, with no more right than that process had."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO

# A binary names its debug files, and they name sources: the limit must reach all of them.
is_limited = ContextVar("is_limited", default=False)


@contextmanager
def limited_to_public_files(limited: bool) -> Iterator[None]:
    """Within the block, `open_file` opens only what every user could."""
    before = is_limited.set(limited)
    try:
        yield
    finally:
        is_limited.reset(before)


def open_file(path: str) -> BinaryIO:
    """Raises PermissionError for a file that the limit rules out."""
    file = open(path, "rb")  # noqa: SIM115
    if is_limited.get() and not _is_public(file.fileno()):
        file.close()
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)
    return file


def _is_public(descriptor: int) -> bool:
    # Judged once it is open, as its path may lead elsewhere by now.
    folders = Path(os.readlink(f"/proc/self/fd/{descriptor}")).parents
    status = os.fstat(descriptor)
    return bool(status.st_nlink and status.st_mode & stat.S_IROTH) and all(
        folder.stat().st_mode & stat.S_IXOTH for folder in folders
    )
