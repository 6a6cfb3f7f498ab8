"""A freed buffer or path that goes to the kernel through libc."""

import errno
import subprocess

import pytest

from tests.native.cases import FINDING_STATUS, Bug, assert_marked, build, statuses
from tests.native.settings import EVERY_MECHANISM, HOST, on

SOURCE = "syscalls/calls.c"
FORTIFIED = ("-O2", "-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64")


def calling_function(finding):
    names = (frame["function"] or "" for frame in finding["stacks"]["access"])
    return next(name for name in names if name.startswith("with_"))


def check_every_call(dangzero, subtests, setting, program):
    result = setting.run(dangzero, program, "freed")
    findings = {calling_function(finding): finding for finding in result.findings}
    calls = statuses(result.stdout)
    assert len(calls) > 60, result
    for name, status in calls.items():
        with subtests.test(name):
            assert status == FINDING_STATUS
            finding = findings[f"with_{name}"]
            assert (finding["kind"], finding["access"]) == ("use-after-free", "syscall")
            assert_marked(finding["stacks"]["free"], SOURCE, "FREE")
            assert_marked(finding["stacks"]["alloc"], SOURCE, "ALLOC")


@on(*EVERY_MECHANISM)
def test_each_call_gives_a_finding(dangzero, subtests, setting):
    check_every_call(dangzero, subtests, setting, build(SOURCE))


def test_the_fortified_and_large_file_forms_do_too(dangzero, subtests):
    check_every_call(dangzero, subtests, HOST, build(SOURCE, *FORTIFIED))


def test_a_frame_in_the_vdso_has_a_name(dangzero):
    finding = dangzero.run(build("syscalls/in_vdso.c")).finding
    Bug(access="write").assert_matches(finding, "syscalls/in_vdso.c")
    innermost = finding["stacks"]["access"][0]
    assert (innermost["module"], innermost["function"]) == ("linux-vdso.so.1", "time")


@pytest.mark.parametrize("flags", [(), FORTIFIED], ids=["plain", "fortified"])
def test_a_pointer_that_was_never_ours_still_gives_efault(dangzero, flags):
    command = [build(SOURCE, *flags), "wild"]
    native = subprocess.run(command, cwd=dangzero.cwd, capture_output=True, text=True, check=True)
    # From glibc 2.41 it runs in the vDSO, and dies of the pointer with or without us.
    others = {status for name, status in statuses(native.stdout).items() if name != "getrandom"}
    assert others == {errno.EFAULT}
    result = dangzero.run(*command)
    assert statuses(result.stdout) == statuses(native.stdout)
    assert result.findings == []
