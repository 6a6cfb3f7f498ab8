"""The stress test and the catalogue, under the build that asserts the runtime's rules."""

import fcntl
import subprocess
from pathlib import Path

import pytest

from tests.native.batch import check_cases
from tests.native.cases import build
from tests.native.catalogue import TOPICS
from tests.native.settings import EVERY_MECHANISM, HARDEN, HOST, KEEP_GOING, SAMPLE, SURVIVE, on

NATIVE = Path(__file__).parents[2] / "native"


@pytest.fixture(scope="module")
def checked():
    """The variable that loads the checked build. A broken rule kills its process."""
    with open(NATIVE / "Makefile") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        subprocess.run(["make", "-s", "-C", NATIVE, "checked"], check=True)
    return {"DANGZERO_RUNTIME": str(NATIVE / "build/checked/libdangzero.so")}


@on(*(each.reclaiming() for each in (*EVERY_MECHANISM, KEEP_GOING, SAMPLE, HARDEN, SURVIVE)))
def test_stress_breaks_no_rule(dangzero, checked, setting):
    result = setting.run(dangzero, build("stress/model.c", "-O2"), 5, 3000, env=checked)
    assert (result.status, result.findings) == (0, []), result


@pytest.mark.parametrize("topic", TOPICS)
def test_the_catalogue_breaks_no_rule(dangzero, subtests, checked, topic):
    check_cases(dangzero, subtests, HOST, topic(), env=checked)


def test_only_the_checked_build_has_assertions(dangzero, checked):
    maps = dangzero.run("cat", "/proc/self/maps", env=checked).stdout
    loaded = next(line.split()[-1] for line in maps.splitlines() if "libdangzero" in line)

    assert b"runtime_lock_is_held()" in Path(loaded).read_bytes()
    assert b"runtime_lock_is_held()" not in (NATIVE / "build/libdangzero.so").read_bytes()
