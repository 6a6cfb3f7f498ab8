"""What the machine boots: the kernel, and an initramfs that holds our init."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from dangzero_cli import resources
from dangzero_cli.errors import DangzeroError
from dangzero_cli.launch.vm import cache, tools

KERNEL_PATCHES = sorted(resources.VM_IMAGES_DIRECTORY.glob("kernel/*.patch"))
KERNEL_CONFIG = resources.VM_IMAGES_DIRECTORY / "kernel/kml.config"
INIT_SOURCES = resources.VM_IMAGES_DIRECTORY / "init"
TSC_METER_SOURCE = resources.VM_IMAGES_DIRECTORY / "tsc_khz.c"
COMPILE = ("gcc", "-O2", "-static", "-s", "-D_GNU_SOURCE")


class Image(Struct, frozen=True, kw_only=True):
    """Files that are ready to boot."""

    kernel: Path
    initramfs: Path
    acpi: bool = False  # ours is told of its devices on the command line, which boots faster


def ready() -> Image:
    """The KML guest, with whatever is missing built first."""
    tools.require(tools.TO_BOOT, "the guest")
    if not kernel_path().is_file():
        from dangzero_cli.launch.vm import kernel  # it imports this module

        kernel.build()
    return Image(kernel=kernel_path(), initramfs=init_directory() / "initramfs")


def kernel_options() -> list[str]:
    """The lines of the kernel's configuration."""
    return [line for line in KERNEL_CONFIG.read_text().splitlines() if line.startswith("CONFIG_")]


def kernel_path() -> Path:
    """Where the kernel is once it is built: `current` leads to that of the latest source."""
    # Rewording a patch's description should not cost a build.
    changes = [patch.read_bytes().partition(b"\n--- ")[2] for patch in KERNEL_PATCHES]
    key = cache.key([*changes, *map(str.encode, kernel_options())])
    return cache.directory() / f"kernel-{key}/current/vmlinux"


def init_directory() -> Path:
    """The directory of `init`, `initramfs` and `tsc_khz`, which are built if need be."""
    sources = [*sorted(INIT_SOURCES.glob("*.[ch]")), TSC_METER_SOURCE, resources.JOURNAL_LAYOUT]
    entry = cache.directory() / f"init-{cache.key(map(Path.read_bytes, sources))}"
    if not entry.is_dir():
        tools.require(tools.TO_BUILD_INIT, "building the guest's init")
        with cache.locked("init"):
            if not entry.is_dir():
                _build_init(entry)
    return entry


def _build_init(entry: Path) -> None:
    include = f"-I{resources.JOURNAL_LAYOUT.parent}"
    with cache.filling(entry) as partial:
        _run([*COMPILE, include, *INIT_SOURCES.glob("*.c"), "-o", "init"], partial)
        _run([*COMPILE, TSC_METER_SOURCE, "-o", "tsc_khz"], partial)
        _run(["cpio", "--create", "--format=newc", "-O", "initramfs"], partial, b"init\n")


def _run(command: Sequence[str | Path], directory: Path, given: bytes = b"") -> None:
    done = subprocess.run(command, cwd=directory, input=given, capture_output=True)
    if done.returncode:
        raise DangzeroError(
            "cannot build the guest's init",
            done.stderr.decode(errors="replace") + "It needs a static C library (libc6-dev).",
        )
