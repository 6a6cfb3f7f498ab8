"""The files that root may read for a run's processes.

Under root every process of a run can write the journal, so an event may name any file. Only root
can write this list: a process that is still root adds the files that it names.
"""

import contextlib
import os
from pathlib import Path

from dangzero_cli.runs.directory import RunDirectory, write_atomically
from dangzero_cli.runs.other_users import is_root


def list_beside(journal: Path) -> Path:
    """As JOURNAL_VOUCHED_SUFFIX in the runtime."""
    return journal.with_name(f"{journal.name}.vouched")


def vouch(journal: Path, *paths: str) -> None:
    """Start the list, or add to it."""
    descriptor = os.open(list_beside(journal), os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    with open(descriptor, "wb") as file:
        file.writelines(os.fsencode(path) + b"\0" for path in paths)


def save_list(directory: RunDirectory) -> None:
    """Copy the live list, for the events that are symbolised after it has gone."""
    with contextlib.suppress(FileNotFoundError):
        contents = list_beside(directory.journal_path()).read_bytes()
        write_atomically(list_beside(directory.saved_journal), contents)


class Vouched:
    """Follows the list while it grows."""

    def __init__(self, directory: RunDirectory) -> None:
        self._list = list_beside(directory.journal_path())
        self._is_limited = is_root() and self._list.exists()
        self._paths: set[bytes] = set()
        self._read = 0

    def trusts(self, path: str) -> bool:
        """Whether we may read this file with all our rights."""
        if not self._is_limited:
            return True
        if os.fsencode(path) not in self._paths:
            with contextlib.suppress(OSError), self._list.open("rb") as file:
                file.seek(self._read)
                *whole, _ = file.read().split(b"\0")
                self._paths.update(whole)
                self._read += sum(len(each) + 1 for each in whole)
        return os.fsencode(path) in self._paths
