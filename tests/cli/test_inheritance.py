"""The program starts as it would without us."""

import os
import resource
import signal
import subprocess

import pytest

from tests.cli.common import LIBRARY_FLAGS, PROGRAMS
from tests.support import DANGZERO, compile_program

NOT_UTF8 = os.fsdecode(b"caf\xe9")


def as_it_is():
    pass


def with_signals_ignored():
    for number in signal.SIGHUP, signal.SIGINT, signal.SIGPIPE, signal.SIGXFSZ, signal.SIGCHLD:
        signal.signal(number, signal.SIG_IGN)


def with_signals_blocked():
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM, signal.SIGCHLD, signal.SIGRTMIN})


def with_other_descriptors():
    os.dup2(1, 7)
    os.close(0)
    os.close(2)


def with_tight_limits():
    os.umask(0o077)
    resource.setrlimit(resource.RLIMIT_NOFILE, (16, 16))
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 22, 1 << 22))


@pytest.mark.parametrize(
    "prepare",
    [
        as_it_is,
        with_signals_ignored,
        with_signals_blocked,
        with_other_descriptors,
        with_tight_limits,
    ],
)
def test_signals_descriptors_and_arguments(dangzero, prepare):
    command = [compile_program(PROGRAMS / "inherited.c"), "", "two words", NOT_UTF8]
    options = {"preexec_fn": prepare, "close_fds": False, "stdin": subprocess.DEVNULL}
    native = subprocess.run(command, capture_output=True, check=True, **options)

    result = dangzero.run(*command, **options)

    assert (result.status, result.stdout) == (0, os.fsdecode(native.stdout))


def test_the_environment_gains_only_our_variables(tmp_path):
    # Without a locale, Python would add LC_CTYPE.
    given = {"PATH": os.defpath, "odd.name": NOT_UTF8, "EMPTY": "", "HOME": str(tmp_path)}
    command = [DANGZERO, "run", "env", "-0"]
    output = subprocess.check_output(command, env=given, restore_signals=False)

    seen = dict(entry.split("=", 1) for entry in os.fsdecode(output).split("\0")[:-1])
    added = seen.keys() - given.keys()
    assert {name: seen[name] for name in given} == given
    assert {name for name in added if not name.startswith("DANGZERO_")} == {"LD_PRELOAD"}
    assert not any("IGNORED" in name for name in added)


def test_input_and_output_pass_unchanged(dangzero, tmp_path):
    data = bytes(range(256)) * 4096

    result = dangzero("run", "--quiet", "cat", input=data)

    assert (os.fsencode(result.stdout), result.stderr) == (data, "")
    assert list(tmp_path.iterdir()) == [dangzero.state]


def test_a_closed_pipe_ends_the_program_as_it_does_natively(dangzero):
    with dangzero.start("run", "yes", stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        process.stdout.close()

    assert process.returncode == 128 + signal.SIGPIPE


def test_a_second_preloaded_library_stays(dangzero, bugs):
    library = compile_program(PROGRAMS / "greeter.c", *LIBRARY_FLAGS)

    result = dangzero.run(bugs, "read", env={"LD_PRELOAD": str(library)})

    assert "preloaded into bugs\n" in result.stdout
    assert result.status == 66


def test_a_run_inside_a_run_has_its_own_findings(dangzero, bugs):
    outer = dangzero.run(
        "sh", "-c", '"$@"; true', "-", DANGZERO, "run", "--out", "inner", bugs, "read"
    )

    assert (outer.status, outer.findings) == (0, [])
    assert len(dangzero.report("inner")["findings"]) == 1


def test_a_directory_as_input_is_refused_with_the_cure(dangzero):
    result = dangzero("run", "true", prefix=("sh", "-c", 'exec "$@" </', "sh"))

    assert result.status == 125
    assert "standard input is a directory" in result.stderr
    assert dangzero("run", "sh", "-c", "test -d /dev/stdin </").status == 0
