"""Building the guest's kernel from a source tarball, our patches and our configuration."""

import hashlib
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import BinaryIO

import click

from dangzero_cli import console
from dangzero_cli.errors import DangzeroError
from dangzero_cli.launch.vm import cache, images, tools
from dangzero_cli.model.text import printable

DEBIAN_SOURCE = Path("/usr/src/linux-source-6.12.tar.xz")
SERIES = ("6", "12")
OBJECT_FILES = 880  # in a whole build; only the progress bar needs it
LOG_LINES_SHOWN = 15
SOURCE_CURE = (
    "On Debian: sudo apt-get install linux-source-6.12\n"
    "Elsewhere, get a recent 6.12.x tarball from kernel.org: dangzero vm build --source FILE"
)


def build(source: Path | None = None) -> Path:
    """Make the kernel built from `source` the current one, building it unless it is cached."""
    current = images.kernel_path()
    if source is None and not DEBIAN_SOURCE.is_file():
        if current.is_file():
            return current
        raise DangzeroError("the guest's kernel source is not installed", SOURCE_CURE)
    source = (source or DEBIAN_SOURCE).absolute()
    with source.open("rb") as tarball:
        source_key = hashlib.file_digest(tarball, "sha256").hexdigest()[: cache.KEY_LENGTH]
    link = current.parent
    entry = link.with_name(source_key)
    with cache.locked("kernel", "waiting for another process to build the guest's kernel"):
        if not (entry / current.name).is_file():
            tools.require(tools.TO_BUILD_KERNEL, "building the guest's kernel")
            with cache.filling(entry) as partial:
                _compile(source, partial / current.name)
        new_link = link.with_suffix(".new")
        new_link.unlink(missing_ok=True)
        new_link.symlink_to(entry.name)
        new_link.replace(link)
    return current


def _compile(source: Path, output: Path) -> None:
    log_path = cache.directory() / "build.log"
    console.note(f"building the guest's kernel, once (it takes some minutes); log: {log_path}")
    with (
        tempfile.TemporaryDirectory(prefix="dangzero-kernel-") as tree,
        log_path.open("wb", buffering=0) as log,
        click.progressbar(length=OBJECT_FILES, label="Building", file=sys.stderr) as progress,
    ):
        builder = _Builder(Path(tree), log, lambda: progress.update(1))
        builder.unpack(source)
        builder.patch(source)
        builder.configure()
        builder.compile(output)
        progress.update(OBJECT_FILES)


class _Builder:
    """The steps of a build, in a temporary tree."""

    def __init__(self, tree: Path, log: BinaryIO, advance: Callable[[], None]) -> None:
        self._tree = tree
        self._log = log
        self._advance = advance

    def unpack(self, source: Path) -> None:
        command = ["tar", "--extract", "--no-same-owner", "--strip-components=1", "--file"]
        self._run([*command, source], f"cannot unpack {source}", SOURCE_CURE)
        makefile = self._tree / "Makefile"
        text = makefile.read_text(errors="replace") if makefile.is_file() else ""
        version = tuple(re.findall(r"^(?:VERSION|PATCHLEVEL) = (\d+)", text, re.MULTILINE))
        if version != SERIES:
            found = f"Linux {'.'.join(version)}" if version else "no Linux source"
            raise DangzeroError(f"{source} holds {found}; the guest needs 6.12", SOURCE_CURE)

    def patch(self, source: Path) -> None:
        for patch in images.KERNEL_PATCHES:
            command = ["patch", "--strip=1", "--batch", "--forward", f"--input={patch}"]
            self._run(command, f"{patch.name} does not apply to {source}", SOURCE_CURE)

    def configure(self) -> None:
        wanted = images.kernel_options()
        # A copy, as make cannot take a path with a space in it.
        (self._tree / "kml.config").write_text("\n".join(wanted) + "\n")
        command = ["make", "allnoconfig", "KCONFIG_ALLCONFIG=kml.config"]
        self._run(command, "cannot configure the guest's kernel")
        taken = (self._tree / ".config").read_text().splitlines()
        if refused := [option for option in wanted if option not in taken]:
            raise DangzeroError(f"this kernel source refuses {', '.join(refused)}", SOURCE_CURE)

    def compile(self, output: Path) -> None:
        jobs = len(os.sched_getaffinity(0))
        self._run(["make", f"--jobs={jobs}", "vmlinux"], "cannot compile the guest's kernel")
        self._run(["objcopy", "--strip-all", "vmlinux", output], "cannot save the guest's kernel")

    def _run(self, command: Sequence[str | Path], failure: str, cure: str = "") -> None:
        # The user's CC, CFLAGS or MAKEFLAGS are meant for other builds.
        environment = {
            "PATH": os.environ.get("PATH", os.defpath),
            "KBUILD_BUILD_USER": "dangzero",
            "KBUILD_BUILD_HOST": "guest",
        }
        lines = []
        with subprocess.Popen(
            command,
            cwd=self._tree,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as process:
            try:
                for line in process.stdout or ():
                    self._log.write(line)
                    lines.append(line)
                    if line.startswith((b"  CC ", b"  AS ")):
                        self._advance()
            except BaseException:
                process.send_signal(signal.SIGTERM)
                raise
        if process.returncode:
            tail = [printable(os.fsdecode(line).rstrip()) for line in lines[-LOG_LINES_SHOWN:]]
            advice = [*tail, f"The whole log: {self._log.name}", cure]
            raise DangzeroError(failure, "\n".join(advice).rstrip())
