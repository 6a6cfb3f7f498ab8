"""Running a program in the KML guest: a throwaway QEMU machine that sees the host's files."""

import contextlib
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from dangzero_cli.launch.launcher import Launch, Outcome
from dangzero_cli.launch.vm import images, machine, ports, settings
from dangzero_cli.launch.vm.images import Image
from dangzero_cli.launch.vm.job import JOURNAL, Job
from dangzero_cli.launch.vm.session import Session
from dangzero_cli.launch.vm.status import diagnose

__all__ = ["JOURNAL", "Image", "Job", "background", "diagnose", "run", "run_job"]


def run(launch: Launch, poll: Callable[[], None]) -> Outcome:
    """The launcher of `--backend kml`."""
    job = Job(
        command=launch.command,
        executable=launch.executable,
        environment=launch.environment | {"DANGZERO_JOURNAL": JOURNAL},
        journal=launch.journal,
        writable=launch.writable,
        options=launch.options.guest,
    )
    return run_job(job, poll)


def run_job(job: Job, poll: Callable[[], None] | None = None) -> Outcome:
    """Run the job to its end, with our terminal and our signals. For the main thread only."""
    with _session(job, poll) as session:
        return session.run_in_foreground()


@contextlib.contextmanager
def background(job: Job, port: int) -> Iterator[Path]:
    """Run a server for as long as the block lasts; yield a private socket that leads to `port`."""
    with (
        # Not TMPDIR: a socket's path may have only 107 bytes, and GDB cannot quote it.
        tempfile.TemporaryDirectory(prefix="dangzero-", dir="/tmp") as private,
        _session(job, None) as session,
        ports.listen_privately(path := Path(private, "socket"), port) as listener,
        ThreadPoolExecutor(1) as pool,
    ):
        session.listeners.append(listener)
        outcome = pool.submit(session.run_in_background)
        try:
            yield path
        finally:
            session.kill_program()
            outcome.result()


@contextlib.contextmanager
def _session(job: Job, poll: Callable[[], None] | None) -> Iterator[Session]:
    wanted = settings.parse(job.options, job.writable)
    with contextlib.ExitStack() as stack:
        # A port that is taken should not cost a kernel build or a boot.
        listeners = [stack.enter_context(ports.listen(port)) for port in wanted.ports]
        guest = stack.enter_context(machine.boot(job.image or images.ready(), wanted))
        yield Session(job, wanted, guest, listeners, poll)
