"""Guests that break, QEMUs that do not come up, and options that make no sense."""

import os
import shutil
import signal

import pytest

from dangzero_cli.launch.vm import tools
from tests.cli.common import state_of
from tests.support import wait_until
from tests.vm.support import copy_of_cache, program, qemu_of


def with_qemu(tmp_path, script):
    """Variables under which `script` runs before QEMU does, with a cache of their own."""
    wrapper = tmp_path / "bin" / tools.QEMU
    wrapper.parent.mkdir()
    wrapper.write_text(f'#!/bin/sh\n{script}\nexec {shutil.which(tools.QEMU)} "$@"\n')
    wrapper.chmod(0o755)
    return {"PATH": f"{wrapper.parent}:{os.environ['PATH']}"} | copy_of_cache(tmp_path / "cache")


def test_a_panic_is_an_error_with_the_console_log(kml):
    result = kml(program("break_guest"), "panic")

    assert result.status == 125
    assert "the guest stopped unexpectedly" in result.stderr
    assert "Kernel panic" in result.stderr


def test_a_hang_is_an_error_with_the_console_log(kml):
    with kml.started(program("break_guest"), "hang", env={"DANGZERO_VM_TIMEOUT": "6"}) as cli:
        assert cli.stdout.readline() == b"up\n"
        qemu = qemu_of(cli)
        errors = cli.communicate(b"\n")[1].decode()

    assert cli.returncode == 125
    assert "the guest hangs: it has been silent for 6 s" in errors
    assert "last words" in errors
    assert state_of(qemu) is None


def test_a_quiet_program_is_no_hang(kml):
    assert kml("sleep", "8", env={"DANGZERO_VM_TIMEOUT": "6"}).status == 0


def test_no_qemu_outlives_a_killed_cli(kml):
    with kml.started("sh", "-c", "echo up; read line") as cli:
        assert cli.stdout.readline() == b"up\n"
        qemu = qemu_of(cli)
        os.kill(qemu, signal.SIGSTOP)  # so that it cannot leave of its own accord
        cli.kill()

    wait_until(lambda: state_of(qemu) is None)


@pytest.mark.parametrize("failure", ["exec sleep 600", "exit 1"])
def test_a_kvm_that_does_not_work_gives_way_to_emulation(kml, tmp_path, failure):
    variables = with_qemu(tmp_path, f'case "$*" in *"-accel kvm"*) {failure};; esac')

    result = kml("echo", "emulated", env=variables | {"DANGZERO_VM_ACCEL": "kvm"})

    assert (result.status, result.stdout) == (0, "emulated\n"), result
    assert "did not come up under KVM" in result.stderr
    assert len(list(tmp_path.rglob("kvm-failed-*"))) == 1


def test_qemus_own_complaint_is_shown(kml, tmp_path):
    result = kml("true", env=with_qemu(tmp_path, "echo 'no such machine' >&2; exit 1"))

    assert result.status == 125
    assert "no such machine" in result.stderr


def test_a_signal_ends_a_boot_that_hangs(kml, tmp_path):
    variables = with_qemu(
        tmp_path, f"echo $$ >{tmp_path}/new; mv {tmp_path}/new pid; exec sleep 600"
    )
    with kml.started("true", env=variables) as cli:
        wait_until((tmp_path / "pid").exists)
        cli.send_signal(signal.SIGINT)

        assert cli.wait() == 128 + signal.SIGINT
        assert b"Traceback" not in cli.stderr.read()
    assert state_of(int((tmp_path / "pid").read_text())) is None


@pytest.mark.parametrize(
    ("arguments", "variables", "complaint"),
    [
        (["--memory", "lots"], {}, "is not a size"),
        (["--memory", "512"], {}, "too little"),
        (["--memory", "9999T"], {}, "more than this machine has"),
        (["--share", "missing"], {}, "is not a directory"),
        (["--share", "/proc"], {}, "the guest has its own"),
        (["--publish", "0"], {}, "is not a port"),
        (["--publish", "80:65536"], {}, "is not a port"),
        (["--publish", "http"], {}, "is not a port"),
        ([], {"DANGZERO_VM_ACCEL": "xen"}, "Use auto, kvm or tcg"),
        ([], {"DANGZERO_VM_TIMEOUT": "soon"}, "whole seconds"),
    ],
)
def test_a_bad_option_is_a_usage_error(kml, arguments, variables, complaint):
    result = kml(*arguments, "true", env=variables)

    assert result.status == 2
    assert complaint in result.stderr
