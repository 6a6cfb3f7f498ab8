"""What the program inherits, and how it ends."""

import os
import signal
import socket
import subprocess
import time

import pytest

from tests.cli.common import state_of
from tests.support import wait_until
from tests.vm.support import copy_of_cache, program

ODD = [
    "",
    "two words",
    "a,b=c",
    "line\nbreak",
    "$HOME `id` 'q\"",
    os.fsdecode(b"\xff\xfe"),
    "--help",
]
WAIT_FOR_SIGNALS = (
    'for s in {}; do trap "echo $s" $s; done; echo ready; while :; do sleep 0.05; done'
)


def test_arguments_and_variables_arrive_byte_for_byte(kml):
    words = [*ODD, "x" * 100_000]
    output = kml("sh", "-c", 'printf "%s\\0" "$@" "$ODD"', "sh", *words, env={"ODD": "|".join(ODD)})

    assert output.stdout.split("\0") == [*words, "|".join(ODD), ""]


def test_the_program_inherits_the_state_of_the_process(kml, tmp_path):
    prefix = ["sh", "-c", 'umask 027; ulimit -n 77; trap "" HUP; exec "$@"', "sh"]
    script = "umask; ulimit -n; trap -p HUP PIPE; uname -n; pwd -P; nice; date +%s"
    before = int(time.time())

    *state, now = kml.sh(script, prefix=prefix).splitlines()

    assert state == ["0027", "77", "trap -- '' SIGHUP", socket.gethostname(), str(tmp_path), "0"]
    assert before - 1 <= int(now) <= time.time() + 1


def test_a_user_who_is_not_root_is_the_same_user_there(dangzero, guest, tmp_path):
    # The capability only lets that user reach the checkout; the guest does not pass it on.
    user = ["setpriv", "--reuid=1234", "--regid=2345", "--groups=3456"]
    user += ["--inh-caps=+dac_override", "--ambient-caps=+dac_override"]
    os.chown(tmp_path, 1234, 2345)
    script = "id -u; id -G; touch mine; echo reopened >/dev/stdout; cat /etc/shadow"

    result = dangzero(
        "vm", "shell", "sh", "-c", script, prefix=user, env=copy_of_cache(tmp_path / "cache")
    )

    assert result.stdout == "1234\n2345 3456\nreopened\n"
    assert "Permission denied" in result.stderr
    assert (tmp_path / "mine").stat().st_uid == 1234


@pytest.mark.parametrize(("script", "status"), [("exit 7", 7), ("kill -ABRT $$", 134)])
def test_the_exit_status_is_the_programs(kml, script, status):
    assert kml("sh", "-c", script).status == status


@pytest.mark.parametrize(("name", "status"), [("./missing", 127), ("/etc/passwd", 126)])
def test_a_program_that_cannot_start(dangzero, guest, name, status):
    result = dangzero("vm", "shell", name)

    assert result.status == status
    assert f"cannot start {name} in the guest" in result.stderr


def test_each_signal_reaches_the_program_once(kml):
    names = ["INT", "QUIT", "HUP", "USR1", "USR2", "WINCH"]
    with kml.started("bash", "-c", WAIT_FOR_SIGNALS.format(" ".join(names))) as cli:
        assert cli.stdout.readline() == b"ready\n"
        for name in names:
            cli.send_signal(signal.Signals[f"SIG{name}"])
            assert cli.stdout.readline() == f"{name}\n".encode()
        cli.terminate()

        assert cli.communicate()[0] == b""
        assert cli.returncode == 128 + signal.SIGTERM


def test_the_job_stops_and_goes_on_with_the_program(kml):
    with kml.started("cat", process_group=0) as cli:
        os.write(cli.stdin.fileno(), b"before\n")
        assert cli.stdout.readline() == b"before\n"
        cli.send_signal(signal.SIGTSTP)
        wait_until(lambda: state_of(cli.pid) == "T")
        cli.send_signal(signal.SIGCONT)

        assert cli.communicate(b"after\n")[0] == b"after\n"


def test_children_that_outlive_the_program_are_named(kml):
    result = kml("sh", "-c", "sleep 600 & until grep -qx sleep /proc/$!/comm; do :; done")

    assert result.status == 0
    assert "killed and are checked no further: sleep;" in result.stderr


def test_memory_is_as_asked_and_running_out_is_explained(kml):
    result = kml("--memory", "200m", "sh", "-c", "grep MemTotal /proc/meminfo; exec tail /dev/zero")

    assert 170 * 1024 < int(result.stdout.split()[1]) <= 200 * 1024
    assert result.status == 128 + signal.SIGKILL
    assert "ran out of its 200 MiB" in result.stderr
    assert "--memory" in result.stderr


def test_a_small_guest_reserves_what_the_host_would(kml):
    sizes = [1 << 30, 1 << 42]
    native = subprocess.run([program("reserve"), *map(str, sizes)], capture_output=True, text=True)

    assert kml("--memory", "200M", program("reserve"), *sizes).stdout == native.stdout
    assert native.stdout.startswith("granted\n")
