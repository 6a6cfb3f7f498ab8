"""The guest's options, checked and parsed."""

import os
from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from dangzero_cli.errors import UsageError
from dangzero_cli.model.options import GuestOptions

MEBIBYTE = 1 << 20
DEFAULT_MEMORY_MIB = 2048
LEAST_MEMORY_MIB = 128
DEFAULT_PATIENCE_SECONDS = 30
LEAST_PATIENCE_SECONDS = 3  # the guest's heartbeat comes once a second
HIGHEST_PORT = 65535
ACCELERATORS = ("auto", "kvm", "tcg")
# The machine has eight virtio slots; the root, the port and the network take three.
MOST_EXPORTS = 5
GUESTS_OWN = (Path("/proc"), Path("/sys"), Path("/dev"))
SHARED_MEMORY = Path("/dev/shm")


class Publication(Struct, frozen=True):
    """A port of the host's loopback that leads to one of the guest's."""

    host: int
    guest: int


class Settings(Struct, frozen=True, kw_only=True):
    """What the machine is built from."""

    memory_mib: int
    shares: tuple[Path, ...]  # none lies within another
    ports: tuple[Publication, ...]
    accelerator: str
    patience: int  # seconds of silence after which the guest counts as hung

    def exports(self) -> list[Path]:
        """The directories that QEMU serves: one for each share, while slots last."""
        own, rest = self.shares[: MOST_EXPORTS - 1], self.shares[MOST_EXPORTS - 1 :]
        return [*own, Path(os.path.commonpath(rest))] if rest else [*own]


def parse(options: GuestOptions, writable: Iterable[Path] = ()) -> Settings:
    """Raises UsageError for a value that makes no sense."""
    shares = {*map(_share, options.share), *(path.resolve() for path in writable)}
    if not _is_guests_own(Path.cwd()):
        shares.add(Path.cwd())
    return Settings(
        memory_mib=DEFAULT_MEMORY_MIB if options.memory is None else _memory(options.memory),
        shares=tuple(sorted(path for path in shares if shares.isdisjoint(path.parents))),
        ports=tuple(dict.fromkeys(map(_publication, options.publish))),
        accelerator=accelerator(),
        patience=_patience(),
    )


def accelerator() -> str:
    """The user's wish: auto, kvm or tcg."""
    name = os.environ.get("DANGZERO_VM_ACCEL", "").strip().lower() or "auto"
    if name not in ACCELERATORS:
        raise UsageError(f"DANGZERO_VM_ACCEL={name} is unknown", "Use auto, kvm or tcg.")
    return name


def host_memory_mib() -> int:
    """How much memory this machine has."""
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // MEBIBYTE


def _patience() -> int:
    text = os.environ.get("DANGZERO_VM_TIMEOUT", "").strip() or str(DEFAULT_PATIENCE_SECONDS)
    if not text.isdecimal() or int(text) < LEAST_PATIENCE_SECONDS:
        raise UsageError(
            f"DANGZERO_VM_TIMEOUT={text} is no time limit",
            f"Give whole seconds, {LEAST_PATIENCE_SECONDS} or more.",
        )
    return int(text)


def _memory(text: str) -> int:
    import humanfriendly  # only here, as start-up time is part of every run

    cure = f"Give a size of {LEAST_MEMORY_MIB}M or more, such as 512M or 4G."
    try:
        mebibytes = humanfriendly.parse_size(text, binary=True) // MEBIBYTE
    except (humanfriendly.InvalidSize, OverflowError):
        raise UsageError(f"--memory {text} is not a size", cure) from None
    if mebibytes < LEAST_MEMORY_MIB:
        raise UsageError(f"--memory {text} is too little to boot", cure)
    host = host_memory_mib()
    if mebibytes > host:
        raise UsageError(f"--memory {text} is more than this machine has", f"Give {host}M or less.")
    return mebibytes


def _is_guests_own(path: Path) -> bool:
    return any(map(path.is_relative_to, GUESTS_OWN)) and not path.is_relative_to(SHARED_MEMORY)


def _share(text: str) -> Path:
    if not os.path.isdir(text):
        raise UsageError(f"--share {text} is not a directory", "Create it first, or name another.")
    path = Path(text).resolve()
    if _is_guests_own(path):
        raise UsageError(
            f"--share {text} is part of the host's kernel, and the guest has its own",
            "Share a directory outside /proc, /sys and /dev.",
        )
    return path


def _publication(text: str) -> Publication:
    host, colon, guest = text.strip().partition(":")
    numbers = (host, guest if colon else host)
    if not all(number.isdecimal() and 0 < int(number) <= HIGHEST_PORT for number in numbers):
        raise UsageError(
            f"--publish {text} is not a port",
            f"Give PORT or HOST_PORT:GUEST_PORT, each from 1 to {HIGHEST_PORT}.",
        )
    return Publication(*map(int, numbers))
