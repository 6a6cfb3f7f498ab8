"""Where built images are kept. Each is named by a hash of its inputs, and appears whole."""

import contextlib
import fcntl
import hashlib
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from dangzero_cli import console, xdg

KEY_LENGTH = 16


def directory() -> Path:
    """The root of the guest's cache."""
    return xdg.cache_home() / "dangzero/vm"


def key(inputs: Iterable[bytes]) -> str:
    """A name that changes whenever an input does."""
    digest = hashlib.sha256()
    for content in inputs:
        digest.update(hashlib.sha256(content).digest())
    return digest.hexdigest()[:KEY_LENGTH]


@contextlib.contextmanager
def locked(name: str, waiting: str | None = None) -> Iterator[None]:
    """Keep other processes from building the same thing; say `waiting` if one is."""
    directory().mkdir(parents=True, exist_ok=True)
    with open(directory() / f"{name}.lock", "w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if waiting:
                console.note(waiting)
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@contextlib.contextmanager
def filling(entry: Path) -> Iterator[Path]:
    """A directory that becomes `entry` if the block succeeds. Hold the entry's lock."""
    partial = entry.with_suffix(".partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)
    yield partial
    shutil.rmtree(entry, ignore_errors=True)
    partial.rename(entry)


def clean() -> int:
    """Delete all that is cached, and return the bytes freed."""
    with locked("kernel", "waiting for a kernel build to end"), locked("init"):
        freed = sum(path.lstat().st_size for path in directory().rglob("*") if path.is_file())
        shutil.rmtree(directory())
    return freed
