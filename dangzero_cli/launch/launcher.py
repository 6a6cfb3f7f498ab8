"""What a backend's launcher is given, and what it answers."""

from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from dangzero_cli.model.options import Options

POLL_SECONDS = 0.05


class Launch(Struct, frozen=True, kw_only=True):
    """A program that is ready to start."""

    command: tuple[str, ...]  # its argv
    executable: str  # the file that argv[0] names
    environment: dict[str, str]  # the user's, with `variables` added
    variables: dict[str, str]  # LD_PRELOAD and DANGZERO_*
    journal: Path
    writable: tuple[Path, ...]  # the directories that the runtime writes to
    options: Options
    # On the host, this is given the program's pid before the program starts.
    announce: Callable[[int], None] | None = None


class Outcome(Struct, frozen=True):
    """How the program ended."""

    status: int  # its exit status, or 128+N for signal N
    signal: int | None = None
    warnings: tuple[str, ...] = ()


# Runs the program to its end. The second argument prints what has arrived in the journal:
# call it every POLL_SECONDS or so. `launch.host.run` and `launch.vm.run` are launchers.
Launcher = Callable[[Launch, Callable[[], None]], Outcome]
