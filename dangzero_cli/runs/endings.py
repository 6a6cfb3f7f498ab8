"""The gaps that come of how a run's processes ended."""

from collections.abc import Iterator, Sequence

from dangzero_cli.model import Crash, Gap
from dangzero_cli.model.text import shell_command, signal_name
from dangzero_cli.runs.directory import Manifest


def of_endings(manifest: Manifest, crashes: Sequence[Crash]) -> Iterator[Gap]:
    """The program's own end by a signal, and each crash."""
    if manifest.signal and not any(crash.signal == manifest.signal for crash in crashes):
        yield Gap(f"the program was ended by {signal_name(manifest.signal)}")
    for crash in crashes:
        process = crash.process
        name = shell_command(process.command or [process.program])
        yield Gap(f"{name} (pid {process.pid}) died of {signal_name(crash.signal)}")
