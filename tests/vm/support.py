"""Running things in the guest, and watching its QEMU."""

import contextlib
import shutil
import socket
import subprocess
from pathlib import Path

from dangzero_cli.launch.vm import cache, images
from tests.support import compile_program

PROGRAMS = Path(__file__).parent / "programs"
RUN = ("run", "--backend", "kml", "--quiet")


class Guest:
    """`dangzero run --backend kml`, which prints only findings and warnings."""

    def __init__(self, cli):
        self.cli = cli

    def __call__(self, *arguments, **options):
        return self.cli(*RUN, *arguments, **options)

    def sh(self, script, *flags, **options):
        """Run a shell script that must succeed, and return its output."""
        result = self(*flags, "bash", "-ec", script, **options)
        assert result.status == 0, result
        return result.stdout

    @contextlib.contextmanager
    def started(self, *arguments, **options):
        """The running CLI, with pipes for all three streams."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with self.cli.start(*RUN, *arguments, **pipes | options) as process:
            try:
                yield process
            finally:
                process.kill()


def program(name, *flags):
    """The binary of a file in programs/."""
    return compile_program(PROGRAMS / f"{name}.c", *flags)


def copy_of_cache(home):
    """Put the built guest in a cache of the test's own, and return the variable that names it."""
    for entry in (images.kernel_path().parent, images.init_directory()):
        shutil.copytree(entry, home / "dangzero/vm" / entry.relative_to(cache.directory()))
    return {"XDG_CACHE_HOME": str(home)}


def qemu_of(cli):
    """The process id of a running CLI's QEMU."""
    children = Path(f"/proc/{cli.pid}/task/{cli.pid}/children").read_text().split()
    (qemu,) = (pid for pid in children if "qemu" in Path(f"/proc/{pid}/comm").read_text())
    return int(qemu)


def free_port():
    """A loopback port that nothing listens on just now."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]
