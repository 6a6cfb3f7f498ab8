"""Children, scripts and attached processes."""

import contextlib
import re
import subprocess

from tests.gdb.driver import at, debug, program
from tests.gdb.test_holders import assert_every_holder_is_named


def test_a_finding_in_a_forked_child_stops_there(dangzero, backend):
    commands = ["output worker", "dz holders", "dz rerun free", "output worker"]
    commands += ["continue", "continue", "inferior 1", "continue"]
    stop, worker, holders, rerun, again, *_, end = debug(
        dangzero, "--backend", backend, program("family.c"), "own", commands=commands
    )
    assert f"freed at {at('family.c', 'FREE IN CHILD')}" in stop
    assert "task, in work" in holders
    assert at("family.c", "FREE IN CHILD") in rerun
    assert worker == again == "2"
    assert "exited normally" in end
    assert "worker 2: 66" in "".join([*_, end])


def test_rerun_stops_in_the_parent_if_it_freed_before_the_fork(dangzero):
    stop, rerun = debug(dangzero, program("family.c"), "inherited", commands=["dz rerun free"])
    assert at("family.c", "FREE IN PARENT") in stop
    assert at("family.c", "FREE IN PARENT") in rerun


def test_following_a_child_by_hand_stops_only_at_findings(dangzero, tmp_path):
    (tmp_path / ".gdbinit").write_text("set follow-fork-mode child\n")
    (output,) = debug(dangzero, program("family.c"), "none")
    assert "SIG" not in output
    # The parent runs free, and may print in the middle of GDB's line.
    assert re.search(r"Inferior 2 .* exited normally", re.sub(r"worker \d: 0\n", "", output))


def test_a_finding_in_a_program_that_a_script_starts(dangzero, tmp_path):
    script = tmp_path / "check it.sh"
    script.write_text(
        f"#!/bin/sh\n{program('stops.c')} own_handler\n{program('churn.c')} 9 4\ntrue\n"
    )
    script.chmod(0o755)
    stop, _, round_ = debug(dangzero, script, commands=["dz rerun free", "output round"])
    assert at("churn.c", "USE") in stop
    assert round_ == "4"


@contextlib.contextmanager
def waiting_program(dangzero):
    """It has freed its object, and uses it once its input is closed."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with dangzero.start("run", program("holders.c"), 50, "wait", **pipes) as run:
        yield run, int(run.stdout.readline())


def test_an_attached_process_is_explained_and_left_running(dangzero):
    with waiting_program(dangzero) as (run, pid):
        commands = ["dz object current", "dz holders current", "dz why"]
        _, history, holders, why = debug(dangzero, "--pid", pid, commands=commands)
        assert run.poll() is None
    assert at("holders.c", "FREE") in history
    assert_every_holder_is_named(holders)
    assert "no finding in this process so far" in why
    assert run.returncode == 66


def test_an_attached_process_stops_at_its_finding(dangzero):
    with waiting_program(dangzero) as (run, pid):
        commands = [f"shell echo > /proc/{pid}/fd/0", "continue", "dz rerun free"]
        *_, stop, rerun = debug(dangzero, "--pid", pid, program("holders.c"), commands=commands)
    assert "It reads `guest->id`" in stop
    assert "GDB did not start this program" in rerun
    assert run.returncode == 66
