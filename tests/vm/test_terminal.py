"""The guest on a real terminal, started from an interactive shell."""

import shlex
import termios

import pexpect
import pytest

from tests.support import DANGZERO
from tests.vm.support import RUN, program

KML = shlex.join([str(DANGZERO), *RUN])
PROMPT = "host> "


@pytest.fixture
def terminal(dangzero, guest):
    shell = pexpect.spawn(
        "dash",
        ["-i"],
        cwd=dangzero.cwd,
        env=dangzero.environment | {"PS1": PROMPT, "NO_COLOR": "1", "SHELL": "/bin/dash"},
        dimensions=(31, 97),
        encoding="utf-8",
        timeout=120,
    )
    shell.expect_exact(PROMPT)
    yield shell
    shell.close(force=True)


def expect_status(terminal, status):
    terminal.expect_exact(PROMPT)
    terminal.sendline("echo status=$?")
    terminal.expect(r"status=(\d+)")
    assert int(terminal.match[1]) == status
    terminal.expect_exact(PROMPT)


def test_a_shell_in_the_guest_has_size_editing_and_jobs(terminal):
    modes = termios.tcgetattr(terminal.child_fd)
    terminal.sendline(f"PS1=$(echo 'guest> ' | tr a-z A-Z) {shlex.quote(str(DANGZERO))} vm shell")
    terminal.expect_exact("GUEST> ")

    terminal.sendline("stty sizX\x7fe </dev/tty")
    terminal.expect_exact("\n31 97\r\n")
    terminal.setwinsize(40, 120)
    terminal.sendline(
        'until [ "$(stty size)" = "40 120" ]; do :; done; sh -c "echo \\$((6*7)); exec cat"'
    )
    terminal.expect_exact("42\r\n")
    terminal.sendcontrol("z")
    terminal.expect_exact("Stopped")
    terminal.sendline("kill -9 %1; exec sh -c 'exit 5'")

    expect_status(terminal, 5)
    assert termios.tcgetattr(terminal.child_fd) == modes


def test_ctrl_z_fg_and_ctrl_c(terminal):
    modes = termios.tcgetattr(terminal.child_fd)
    terminal.sendline(f"{KML} sh -c 'echo $((6*7)); exec tr a-z A-Z'")
    terminal.expect_exact("42\r\n")

    terminal.sendcontrol("z")
    terminal.expect_exact("Stopped")
    assert termios.tcgetattr(terminal.child_fd) == modes
    terminal.sendline("fg")
    terminal.sendline("still here")
    terminal.expect_exact("STILL HERE")
    terminal.sendcontrol("c")

    expect_status(terminal, 130)


def test_in_a_pipeline_the_terminal_keeps_its_modes(terminal):
    modes = termios.tcgetattr(terminal.child_fd)
    terminal.sendline(
        f"{KML} sh -c 'test -t 0 -a -t 2 -a ! -t 1 && echo up && cat' | tr a-z A-Z >out"
    )
    terminal.sendline("typed")
    terminal.sendeof()

    expect_status(terminal, 0)
    assert termios.tcgetattr(terminal.child_fd) == modes
    terminal.sendline("cat out")
    terminal.expect_exact("UP\r\nTYPED\r\n")


def test_what_is_typed_during_the_boot_arrives(terminal):
    terminal.sendline(f"{KML} wc -l")
    terminal.send("one\ntwo\n\x04")

    terminal.expect_exact("2\r\n")
    expect_status(terminal, 0)


def test_a_background_job_is_not_stopped_by_the_terminal(terminal):
    terminal.sendline(f"{KML} sh -c 'exit 9' & wait $!")

    expect_status(terminal, 9)


def test_a_finding_prints_as_lines_on_the_raw_terminal(terminal):
    terminal.sendline(f"{KML} --keep-going {shlex.quote(str(program('hit_and_wait')))}")
    terminal.expect(r"use-after-free.*Allocated in[^\n]*\n")

    assert "\n" not in terminal.after.replace("\r\n", "")
    terminal.sendline()
    expect_status(terminal, 66)
