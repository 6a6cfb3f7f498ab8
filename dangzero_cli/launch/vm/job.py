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

from dangzero_cli.launch.environment import inherited_dispositions
from dangzero_cli.launch.vm.channel import Message
from dangzero_cli.launch.vm.images import Image
from dangzero_cli.launch.vm.settings import Settings, host_memory_mib
from dangzero_cli.model.options import GuestOptions

JOURNAL = "/dev/dangzero-journal"  # vm-images/init/journal.c has the same path
JOURNAL_START_BYTES = 4096  # holds every word that the CLI writes
MIRRORED_SETTINGS = ("fs/nr_open", "vm/max_map_count", "vm/overcommit_memory")
STRICT_OVERCOMMIT = 2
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
    for name, number in _kernel_settings().items():
        yield Message("SETTING", data=f"/proc/sys/{name}\0{number}".encode())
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
    dispositions = inherited_dispositions()
    for number in signal.valid_signals():
        if dispositions.get(number, signal.getsignal(number)) == signal.SIG_IGN:
            yield Message("IGNORE", number)


def _kernel_settings() -> dict[str, int]:
    """The guest is smaller than the host, but the program may reserve as much as it could there."""
    host = {name: int(Path("/proc/sys", name).read_text()) for name in MIRRORED_SETTINGS}
    if host["vm/overcommit_memory"] == STRICT_OVERCOMMIT:
        del host["vm/overcommit_memory"]
    return host | {"vm/overcommit_kbytes": host_memory_mib() * 1024}
