"""Standard input, output and errors, when they are no terminal."""

import os
import random
import signal
import subprocess

from tests.support import DANGZERO, wait_until
from tests.vm.support import RUN

MEBIBYTE = 1 << 20


def in_bash(dangzero, script):
    """Run a script on the host, in which `kml` runs a command in the guest."""
    prelude = f'kml() {{ "$0" {" ".join(RUN)} "$@"; }}; '
    return subprocess.run(
        ["bash", "-c", prelude + script, DANGZERO],
        cwd=dangzero.cwd,
        env=dangzero.environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )


def test_large_binary_input_comes_back_on_both_outputs(kml):
    data = random.Random(1).randbytes(24 * MEBIBYTE)

    result = kml("tee", "/dev/stderr", input=data)

    assert result.status == 0
    assert os.fsencode(result.stdout) == data
    assert os.fsencode(result.stderr) == data


def test_outputs_are_apart_and_empty_input_ends(kml):
    result = kml("sh", "-c", "echo out; echo err >&2; wc -c", input=b"")

    assert (result.stdout, result.stderr) == ("out\n0\n", "err\n")


def test_a_reader_that_is_slow_loses_nothing_and_holds_up_nothing_else(kml):
    script = f"head -c {4 * MEBIBYTE} /dev/zero & read line; echo $line >&2; wait"
    with kml.started("sh", "-c", script) as cli:
        os.write(cli.stdin.fileno(), b"alive\n")
        assert cli.stderr.readline() == b"alive\n"

        assert cli.stdout.read() == bytes(4 * MEBIBYTE)
        assert cli.wait() == 0


def test_a_reader_that_leaves_gives_sigpipe(kml):
    with kml.started("yes") as cli:
        assert cli.stdout.readline() == b"y\n"
        cli.stdout.close()

        assert cli.wait() == 128 + signal.SIGPIPE


def test_input_that_stays_open_does_not_keep_the_run(kml):
    with kml.started("true") as cli:
        wait_until(lambda: cli.poll() is not None)

        assert cli.returncode == 0


def test_merged_outputs_keep_their_order(dangzero, guest):
    done = in_bash(
        dangzero, "kml sh -c 'for i in $(seq 200); do echo $i >&$((i % 2 + 1)); done' 2>&1"
    )

    assert done.stdout.split() == [str(number) for number in range(1, 201)]


def test_an_input_file_is_a_file_and_its_rest_is_left_for_the_next_reader(dangzero, guest):
    (dangzero.cwd / "lines").write_text("one\ntwo\nthree\n")

    done = in_bash(dangzero, "{ read a; kml sh -c 'test -f /dev/stdin && head -1'; cat; } <lines")

    assert done.stdout == "two\nthree\n"


def test_process_substitution(dangzero, guest):
    done = in_bash(dangzero, "kml cp <(echo through) >(cat); wait $!")

    assert (done.stdout, done.stderr) == ("through\n", "")


def test_closed_input_stays_closed(dangzero, guest):
    done = in_bash(dangzero, "kml sh -c 'test -e /dev/fd/0 || echo closed' <&-")

    assert done.stdout == "closed\n"


def test_a_full_disk_is_reported(dangzero, guest):
    done = in_bash(dangzero, "kml echo lost >/dev/full")

    assert "cannot write the program's output: No space left" in done.stderr
