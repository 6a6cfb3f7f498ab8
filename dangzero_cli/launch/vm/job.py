"""What is to run in the guest, and the messages that give it the state of our own process."""

import os
import resource
import signal
import socket
import struct
import time
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from dangzero_cli.model.options import GuestOptions
from dangzero_cli.launch.vm.channel import Message
from dangzero_cli.launch.vm.images import Image
from dangzero_cli.launch.vm.settings import Settings

JOURNAL = "/dev/dangzero-journal"  # vm-images/init/journal.c has the same path
JOURNAL_START_BYTES = 4096  # holds every word that the CLI writes
# Python ignores these for its own sake.
IGNORED_BY_PYTHON = {signal.SIGPIPE, signal.SIGXFSZ}
LIMITS = {number for name, number in vars(resource).items() if name.startswith("RLIMIT_")}


class Job(Struct, frozen=True, kw_only=True):
    """A command for the guest. It runs as the user, in the working directory."""

    command: tuple[str, ...]
    environment: dict[str, str]
    executable: str | None = None  # by default, command[0] in the environment's PATH
    options: GuestOptions = GuestOptions()
    stdio: tuple[int | None, int | None, int | None] = (0, 1, 2)  # None is /dev/null
    journal: Path | None = None  # kept equal to the guest's JOURNAL
    writable: tuple[Path, ...] = ()
    image: Image | None = None  # by default, the KML guest


def describe(job: Job, settings: Settings) -> Iterator[Message]:
    """All of the job but its descriptors, in the order that the guest expects."""
    yield Message("CLOCK", time.time_ns())
    yield from _shares(settings)
    yield Message("HOSTNAME", data=os.fsencode(socket.gethostname()))
    yield Message("DIRECTORY", data=os.getcwdb())
    yield Message("EXECUTABLE", data=os.fsencode(job.executable or job.command[0]))
    for argument in job.command:
        yield Message("ARGUMENT", data=os.fsencode(argument))
    for name, value in job.environment.items():
        yield Message("VARIABLE", data=os.fsencode(f"{name}={value}"))
    yield from _inherited()
    if job.journal:
        with job.journal.open("rb") as journal:
            size = job.journal.stat().st_size
            yield Message("NEW_JOURNAL", size, journal.read(JOURNAL_START_BYTES))


def _shares(settings: Settings) -> Iterator[Message]:
    exports = settings.exports()
    for index, share in enumerate(settings.shares):
        number = min(index, len(exports) - 1)
        within = share.relative_to(exports[number])
        yield Message("SHARE", number, bytes(within) + b"\0" + bytes(share))


def _inherited() -> Iterator[Message]:
    yield Message("USER", os.geteuid())
    yield Message("GROUP", os.getegid())
    for group in os.getgroups():
        yield Message("EXTRA_GROUP", group)
    umask = os.umask(0o077)
    os.umask(umask)
    yield Message("UMASK", umask)
    for limit in LIMITS:
        yield Message("LIMIT", limit, struct.pack("<qq", *resource.getrlimit(limit)))
    for number in signal.valid_signals() - IGNORED_BY_PYTHON:
        if signal.getsignal(number) == signal.SIG_IGN:
            yield Message("IGNORE", number)
