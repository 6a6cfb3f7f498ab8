"""The wheel's runtime in glibc 2.34, the one of RHEL 9 and Amazon Linux 2023."""

import subprocess
import sys
import zipfile
from dataclasses import dataclass, replace

import pytest

from tests.native import catalogue
from tests.native.batch import check_cases
from tests.native.settings import Setting
from tests.support import Result
from tests.support.conda import conda_environment


@dataclass(frozen=True)
class FromWheel(Setting):
    """Runs the CLI and the runtime that are unpacked in the working directory."""

    def run(self, dangzero, *arguments, env=None):
        directory = dangzero.new_run_directory()
        command = [sys.executable, "-m", "dangzero_cli", "run", "--out", directory]
        options = {"env": dangzero.environment, "cwd": dangzero.cwd, "errors": "replace"}
        done = subprocess.run([*command, *arguments], capture_output=True, **options)
        return Result(done.returncode, done.stdout, done.stderr, dangzero, directory)


@pytest.fixture
def old_glibc():
    """The flags that build a program for it, and make it the one that the program loads."""
    root = conda_environment("sysroot_linux-64=2.34") / "x86_64-conda-linux-gnu/sysroot"
    loading = f"-Wl,--dynamic-linker={root}/lib64/ld-linux-x86-64.so.2,-rpath={root}/lib64"
    return f"--sysroot={root}", f"-B{root}/usr/lib64", loading


def can_run_there(case):
    """Debian's libstdc++ and libgcc_s need a later glibc."""
    unwinds = "-fexceptions" in case.flags or case.source == "threads/endings.c"
    return case.source.endswith(".c") and not unwinds


def test_bugs_are_found_with_their_stacks(dangzero, subtests, wheel, old_glibc):
    zipfile.ZipFile(wheel).extractall(dangzero.cwd)
    topics = (catalogue.detection, catalogue.threads, catalogue.loading)
    cases = [case for topic in topics for case in topic() if can_run_there(case)]
    cases = [replace(case, flags=(*case.flags, *old_glibc)) for case in cases]

    result = check_cases(dangzero, subtests, FromWheel("wheel"), cases)

    frames = (frame for each in result.findings for frame in each["stacks"]["access"])
    libraries = {frame["module"] for frame in frames if "libc.so" in (frame["module"] or "")}
    assert all("conda" in library for library in libraries)
    assert libraries
