"""`leaks`, in a live process and in a core."""

import subprocess

import pytest

from tests.gdb.driver import at, debug, program

LOST = {
    "DEEP": "300,000 bytes in 1 object that nothing points to\n",
    "DROPPED": "48 bytes in 3 objects that nothing points to, and 300 bytes reached only from",
    "RING": "16 bytes in 1 object that nothing points to, and 216 bytes reached only from",
    "ENDED": "7 bytes in 1 object that nothing points to\n",
}


def assert_lists_what_is_lost(listing):
    total, *leaks = listing.split("\n\n")
    assert total.startswith("300,071 bytes in 6 objects"), listing
    for leak, (mark, words) in zip(leaks, LOST.items(), strict=True):
        assert leak.startswith(f"leak: {words}")
        assert at("leaky.c", mark) in leak
    assert "allocated as `struct request`" in leaks[1]


def test_leaks_come_as_the_program_goes(dangzero, backend):
    commands = ["dz leaks", "break lose_requests", "run", "dz leaks"]
    _, late, *_, early = debug(
        dangzero, "--backend", backend, program("leaky.c"), "fault", commands=commands
    )
    assert_lists_what_is_lost(late)
    assert early.startswith("7 bytes in 1 object")


def test_leaks_in_a_core(dangzero, backend):
    result = dangzero.run("--backend", backend, "--core", program("leaky.c"), "fault")
    _, listing = debug(dangzero, "--core", result.finding["core"], commands=["dz leaks"])
    assert_lists_what_is_lost(listing)


def test_leaks_of_a_running_server_which_then_goes_on(dangzero, tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with dangzero.start("run", program("leaky.c"), **pipes) as server:
        pid = int(server.stdout.readline())
        _, live, _ = debug(dangzero, "--pid", pid, commands=["dz leaks", "gcore snapshot"])
    assert server.returncode == 0
    assert_lists_what_is_lost(live)
    _, later = debug(dangzero, "--core", tmp_path / "snapshot", commands=["dz leaks"])
    assert later == live


@pytest.mark.parametrize("option", ["--mode=detect", "--mode=harden", "--bounds=after"])
def test_a_program_without_leaks_has_none(dangzero, option):
    commands = ["break greet", "run", "dz leaks"]
    *_, listing = debug(dangzero, option, program("holders.c"), 5000, commands=commands)
    assert listing.startswith("No leaks")
