"""Programs that install a seccomp filter: it never kills them on our account."""

import getpass
import os
import signal
import subprocess

import pytest

from tests.native.batch import run_batch
from tests.native.cases import FINDING_STATUS, Bug, build
from tests.native.settings import (
    EVERY_MECHANISM,
    HARDEN,
    HOST,
    KEEP_GOING,
    REVOKE,
    SAMPLE,
    SURVIVE,
    on,
)
from tests.support import wait_until
from tests.vm.support import free_port

FILTERED = "sandbox/filtered.c"
FILTERS = ("malloc", "picky")


def run_filtered(dangzero, setting, ends, filters=FILTERS):
    commands = [[build(FILTERED), name, end] for name in filters for end in ends]
    return run_batch(dangzero, setting, commands)


@on(*EVERY_MECHANISM, HARDEN, SURVIVE, SAMPLE, KEEP_GOING)
def test_a_correct_program_runs_to_its_end_and_an_overflow_gets_out(dangzero, setting):
    result, outcomes = run_filtered(dangzero, setting, ["return", "overflow"])
    goes_on = setting in (SURVIVE, KEEP_GOING)
    assert [each.status for each in outcomes] == [0, 0 if goes_on else FINDING_STATUS] * 2
    assert [[each["kind"] for each in one.findings] for one in outcomes] == [
        [],
        ["heap-overflow"],
    ] * 2
    assert not [each for each in result.run["unchecked"] if "last checks" in each]


def test_in_the_guest_a_filter_can_cost_coverage_and_that_is_told(dangzero):
    result = dangzero.run("--backend", "kml", build(FILTERED), "malloc", "return")
    assert result.status == 0
    assert "unprotected, as the program's seccomp filter" in result.stderr


@on(*REVOKE.values(), KEEP_GOING)
def test_a_use_after_free_gets_out_with_its_history(dangzero, setting):
    _, outcomes = run_filtered(dangzero, setting, ["use-after-free"])
    for outcome in outcomes:
        assert outcome.status == FINDING_STATUS
        Bug().assert_matches(outcome.finding, "bug.h")


def test_it_dies_as_it_would_without_us_and_that_is_told(dangzero):
    deaths = {"crash": signal.SIGSEGV, "alarm": signal.SIGALRM, "forbidden": signal.SIGSYS}
    result, outcomes = run_filtered(dangzero, HOST, deaths, ["malloc"])
    assert [each.status for each in outcomes] == [128 + number for number in deaths.values()]
    for end, number in deaths.items():
        assert [each for each in result.run["unchecked"] if end in each and number.name in each]


def test_the_kernels_strict_mode(dangzero):
    result = dangzero.run(build(FILTERED), "strict", "return")
    assert (result.status, result.findings) == (0, [])


def test_a_child_that_the_filter_would_kill_for_our_calls_runs_unchecked(dangzero):
    result = dangzero.run(build(FILTERED), "no-altstack", build("exec/hello.c"))
    assert (result.status, result.stdout) == (0, "hello\n")
    assert "it inherits a seccomp filter" in result.stderr


@pytest.mark.parametrize("mode", ["detect", "harden", "survive"])
def test_sshd_accepts_a_login(dangzero, tmp_path, mode):
    for key in ("host", "user"):
        subprocess.run(["ssh-keygen", "-qN", "", "-t", "ed25519", "-f", tmp_path / key], check=True)
    port, log = free_port(), tmp_path / "log"
    settings = {
        "ListenAddress": f"127.0.0.1:{port}",
        "HostKey": tmp_path / "host",
        "AuthorizedKeysFile": tmp_path / "user.pub",
        "StrictModes": "no",
        "PidFile": "none",
    }
    (tmp_path / "config").write_text("".join(f"{name} {each}\n" for name, each in settings.items()))
    if os.geteuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)  # the root of its sandbox
    server = ["/usr/sbin/sshd", "-ddd", "-E", log, "-f", tmp_path / "config"]
    client = ["ssh", "-F", "none", "-i", tmp_path / "user", "-p", str(port), "-o", "BatchMode=yes"]
    client += ["-o", "StrictHostKeyChecking=no", "-o", f"UserKnownHostsFile={tmp_path}/known"]
    with dangzero.start("run", "--mode", mode, "--out", "run", *server) as cli:
        try:
            wait_until(lambda: log.exists() and "Server listening" in log.read_text())
            login = subprocess.run(
                [*client, f"{getpass.getuser()}@127.0.0.1", "echo in"],
                capture_output=True,
                text=True,
            )
            cli.wait(60)
        finally:
            cli.kill()

    assert login.stdout == "in\n", login.stderr + log.read_text()
    assert "attaching seccomp filter" in log.read_text()
    report = dangzero.report("run")
    assert report["findings"] == []
    assert report["clean"] == (mode == "detect"), report["runs"][0]["unchecked"]
