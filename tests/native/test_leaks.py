"""--leaks, against Valgrind's "definitely lost"."""

import subprocess
from xml.etree import ElementTree

import pytest

from tests.native.cases import FINDING_STATUS, assert_marked, build
from tests.native.roots import ROOTS
from tests.native.settings import BACKENDS, HOST, on

CASES = {
    "shapes": ("leaks/shapes.c",),
    "c++": ("leaks/containers.cpp",),
    "unrooted": ("leaks/reachable.c", "global", "nowhere", "object", "thread-stack"),
}


def leaks_by_valgrind(command, folder):
    """Objects and bytes, direct and indirect together, of each leak."""
    report = folder / "valgrind.xml"
    # Above 4 GiB, or now and then a stray integer passes for a pointer to a lost object.
    options = ["--aspace-minaddr=0x200000000", "--xml=yes", f"--xml-file={report}"]
    subprocess.run(["valgrind", *options, *command], check=True)
    return sorted(
        (int(error.findtext("xwhat/leakedblocks")), int(error.findtext("xwhat/leakedbytes")))
        for error in ElementTree.parse(report).iter("error")
        if error.findtext("kind") == "Leak_DefinitelyLost"
    )


def leaks(result):
    assert {finding["kind"] for finding in result.findings} == {"leak"}
    return sorted(
        (each["count"], each["bytes"] + each["indirect_bytes"]) for each in result.findings
    )


@on(*BACKENDS)
@pytest.mark.parametrize("case", CASES)
def test_leaks_are_those_that_valgrind_calls_definitely_lost(dangzero, setting, case):
    source, *arguments = CASES[case]
    command = [build(source), *arguments]
    result = setting.run(dangzero, "--leaks", *command)
    assert result.status == FINDING_STATUS, result
    assert leaks(result) == leaks_by_valgrind(command, dangzero.cwd)


def test_a_leak_has_its_allocation_stack(dangzero):
    findings = dangzero.run("--leaks", build("leaks/shapes.c")).findings
    (finding,) = [each for each in findings if each["bytes"] == 100]
    assert_marked(finding["stacks"]["alloc"], "leaks/shapes.c", "ALLOC")
    assert finding["access"] is None


@on(*BACKENDS, HOST.reclaiming(10))
def test_what_can_be_reached_is_no_leak(dangzero, setting):
    result = setting.run(dangzero, "--leaks", build("leaks/reachable.c"), *ROOTS)
    assert (result.status, result.findings) == (0, []), result


def test_leaks_are_reported_only_when_asked_for(dangzero):
    assert dangzero.run(build("leaks/shapes.c")).status == 0


@pytest.mark.parametrize(
    "source",
    [
        "interface/libc_allocations.c",
        "loading/lookups.c",
        "threads/sixty_four.c",
        "threads/exit_while_allocating.c",
        "fork/handlers.c",
    ],
)
def test_a_tidy_program_has_no_leak(dangzero, source):
    result = dangzero.run("--leaks", build(source))
    assert (result.status, result.findings) == (0, []), result
