"""Signals and job control reach the program once, and we leave nothing running."""

import os
import pty
import select
import signal
import subprocess
from pathlib import Path
from signal import SIGCONT, SIGHUP, SIGINT, SIGKILL, SIGSTOP, SIGTERM, SIGTSTP, SIGUSR1, SIGUSR2

import pytest

from tests.cli.common import PROGRAMS, started, state_of
from tests.support import DANGZERO, compile_program, wait_until


@pytest.fixture
def logger():
    return compile_program(PROGRAMS / "signal_log.c")


def program_pid(folder):
    wait_until((folder / "pid").exists)
    return int((folder / "pid").read_text())


def logged(folder):
    return list((folder / "log").read_bytes())


def finish(process, folder):
    """End the program through the CLI, which has by then dealt with every earlier signal."""
    process.send_signal(SIGUSR2)
    assert process.wait() == 0
    *earlier, last = logged(folder)
    assert last == SIGUSR2
    return earlier


def children_of(pid):
    return Path(f"/proc/{pid}/task/{pid}/children").read_text().split()


def has_taken_its_signals(pid):
    return "ShdPnd:\t0000000000000000" in Path(f"/proc/{pid}/status").read_text()


@pytest.mark.parametrize("arguments", [[], ["own-group"]])
def test_each_signal_arrives_once(dangzero, logger, tmp_path, arguments):
    sent = [
        (os.kill, SIGTERM),
        (os.killpg, SIGTERM),
        (os.killpg, SIGINT),
        (os.kill, SIGHUP),
        (os.killpg, SIGUSR1),
        (os.kill, SIGINT),
    ]
    with started(dangzero, "run", logger, *arguments) as process:
        program_pid(tmp_path)
        for count, (send, number) in enumerate(sent, 1):
            send(process.pid, number)
            wait_until(lambda count=count: len(logged(tmp_path)) >= count)
            wait_until(lambda: has_taken_its_signals(process.pid))

        assert finish(process, tmp_path) == [number for _, number in sent]


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_we_stop_and_continue_with_the_program(dangzero, logger, tmp_path, send):
    with started(dangzero, "run", logger) as process:
        program = program_pid(tmp_path)
        send(process.pid, SIGTSTP)
        assert os.WSTOPSIG(os.waitpid(process.pid, os.WUNTRACED)[1]) == SIGTSTP
        assert state_of(program) == "T"

        send(process.pid, SIGCONT)
        wait_until(lambda: logged(tmp_path))

        assert finish(process, tmp_path) == [SIGCONT]


def test_a_program_that_is_continued_by_its_own_pid_wakes_us(dangzero, logger, tmp_path):
    with started(dangzero, "run", logger) as process:
        program = program_pid(tmp_path)
        os.kill(program, SIGSTOP)
        wait_until(lambda: state_of(process.pid) == "T")

        os.kill(program, SIGCONT)
        wait_until(lambda: state_of(process.pid) != "T" and logged(tmp_path))

        assert finish(process, tmp_path) == [SIGCONT]


@pytest.mark.parametrize(("number", "status"), [(SIGKILL, -SIGKILL), (signal.SIGPROF, 155)])
def test_nothing_is_left_running(dangzero, logger, tmp_path, number, status):
    with started(dangzero, "run", logger) as process:
        program = program_pid(tmp_path)
        children = children_of(process.pid)
        process.send_signal(number)

        assert process.wait() == status
        assert str(program) in children
        wait_until(lambda: not any(map(state_of, children)))


def test_a_signal_to_the_parent_goes_to_ours(dangzero):
    script = 'trap "echo ready" USR1; "$0" run sh -c \'kill -USR1 $PPID; sleep 1\'; echo $?'

    output = subprocess.check_output(["sh", "-c", script, DANGZERO], env=dangzero.environment)

    assert output == b"ready\n0\n"


class Terminal:
    """A command in a session of its own, on a new terminal."""

    def __init__(self, dangzero, *command, env=None):
        self.master, slave = pty.openpty()
        self.process = subprocess.Popen(
            command,
            env=dangzero.environment | {"TERM": "xterm", "NO_COLOR": ""} | (env or {}),
            cwd=dangzero.cwd,
            preexec_fn=lambda: os.login_tty(slave),
        )
        os.close(slave)
        self.screen = b""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.close(self.master)
        self.process.kill()
        self.process.wait()

    def type(self, keys):
        os.write(self.master, keys.encode())

    def expect(self, text):
        while text.encode() not in self.screen:
            assert select.select([self.master], [], [], 120)[0], self.screen
            self.screen += os.read(self.master, 4096)
        before, _, self.screen = self.screen.partition(text.encode())
        return before


def test_ctrl_c_and_ctrl_z_in_an_interactive_shell(dangzero, logger, tmp_path):
    variables = {"DZ": str(DANGZERO), "PROG": str(logger), "HISTFILE": "/dev/null"}
    with Terminal(dangzero, "bash", "--norc", "-i", env=variables) as terminal:
        terminal.type('"$DZ" run "$PROG"\n')
        program = program_pid(tmp_path)
        terminal.type("\x03")
        wait_until(lambda: logged(tmp_path))
        terminal.type("\x1a")
        terminal.expect("Stopped")
        terminal.type("fg; echo status=$?\n")
        wait_until(lambda: SIGCONT in logged(tmp_path))
        os.kill(program, SIGUSR2)
        terminal.expect("status=0")

    assert logged(tmp_path) == [SIGINT, SIGCONT, SIGUSR2]


def test_the_program_reads_the_terminal(dangzero):
    script = 'test -t 0 -a -t 1 && read word </dev/tty && echo "got $word"'
    with Terminal(dangzero, DANGZERO, "run", "sh", "-c", script) as terminal:
        terminal.type("hello\n")
        terminal.expect("got hello")

        assert terminal.process.wait() == 0


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_colour_on_a_terminal(dangzero, bugs, no_color, coloured):
    with Terminal(dangzero, DANGZERO, "run", bugs, "read", env={"NO_COLOR": no_color}) as terminal:
        assert (b"\x1b[" in terminal.expect("report html")) == coloured
