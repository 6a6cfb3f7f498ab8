"""The front takes Memcheck's options, from wherever Valgrind does."""

import os
import re
import signal
import socket

import pytest

from dangzero_cli.fronts.valgrind import command_line
from tests.workflows.memcheck import FRONT, lines, pids


def test_it_goes_on_after_an_error_and_keeps_the_program_s_status(front, defects):
    result = front(defects, "read", "write", "status")
    assert "ERROR SUMMARY: 2 errors from 2 contexts" in result.stderr
    assert result.returncode == 3


@pytest.mark.parametrize(
    ("options", "defect", "status"),
    [
        ("", "read", 9),
        ("", "child", 9),
        ("", "status", 3),
        ("", "leaks", 0),
        ("--leak-check=full", "leaks", 9),
        ("--leak-check=full --errors-for-leak-kinds=none", "leaks", 0),
        ("--leak-check=full", "inner", 0),
        ("--leak-check=full --errors-for-leak-kinds=reachable", "inner", 9),
        ("--show-mismatched-frees=no", "mismatch", 0),
        ("--child-silent-after-fork=yes", "child", 0),
        ("", "abort", -signal.SIGABRT),
        ("", "crash", -signal.SIGSEGV),
    ],
)
def test_the_exit_status(front, defects, options, defect, status):
    assert front("--error-exitcode=9", *options.split(), defects, defect).returncode == status


@pytest.mark.parametrize("suppressions", [(), ("--suppressions=/dev/null",)])
def test_exit_on_first_error(front, defects, suppressions):
    options = ("--exit-on-first-error=yes", "--error-exitcode=9", *suppressions)
    result = front(*options, defects, "read", "write")
    assert result.returncode == 9
    assert "Invalid read" in result.stderr
    assert "Invalid write" not in result.stderr


def test_quiet_says_nothing_of_a_clean_run(front, defects):
    assert front("-q", "--leak-check=full", defects, "libraries").stderr == ""


def test_it_leaves_a_run_for_the_report(front, dangzero, defects):
    log = front("-q", "--leak-check=full", "--show-reachable=yes", defects, "read", "leaks").stderr
    (directory,) = re.findall(r"dangzero report html (.*)", log)
    findings = dangzero.report(directory)["findings"]
    assert {each["leak_kind"] for each in findings} == {None, "definite", "possible"}
    assert "dangzero-valgrind --leak-check=full --show-leak-kinds=possible" in (
        dangzero("report", "html", "-o", "-").stdout
    )


def test_each_process_gets_a_log_named_by_its_pid(front, defects, tmp_path):
    script = 'echo $$; "$0" read; true'
    options = ("--trace-children=yes", "--log-file=%%-%p.log")
    result = front(*options, "bash", "-c", script, defects)
    logs = {int(path.stem[2:]): path.read_text() for path in tmp_path.glob("%-*.log")}
    assert all(pids(log) == {pid} for pid, log in logs.items())
    assert "ERROR SUMMARY: 0 errors" in logs.pop(int(result.stdout))
    (child,) = logs.values()
    assert f"Command: {defects} read" in child
    assert "ERROR SUMMARY: 1 errors" in child
    assert result.stderr == ""


def test_the_log_goes_to_a_descriptor_or_a_socket(front, defects):
    result = front("--log-fd=1", defects, "read")
    assert ("Invalid read" in result.stdout, result.stderr) == (True, "")
    with socket.create_server(("127.0.0.1", 0)) as server:
        front(f"--log-socket=127.0.0.1:{server.getsockname()[1]}", defects, "read")
        with server.accept()[0] as connection, connection.makefile() as log:
            assert "Invalid read" in log.read()


def test_children_are_not_traced_by_default_and_it_says_so(front, defects):
    result = front("-q", "--error-exitcode=9", "sh", "-c", '"$0" read; true', defects)
    assert result.returncode == 0
    (note,) = lines(result.stderr)
    assert note.startswith("dangzero: unchecked:")
    assert "defects" in note


def test_a_skipped_child_takes_its_own_children_with_it(front, defects):
    def status(pattern):
        options = ("--trace-children=yes", f"--trace-children-skip=/none,{pattern}")
        result = front("-q", "--error-exitcode=9", *options, "sh", "-c", 'env "$0" read', defects)
        return result.returncode, "unchecked" in result.stderr

    assert [status(each) for each in ("*/e?v", "*/other")] == [(0, False), (9, False)]


def test_what_went_unchecked_is_said_even_when_quiet(front):
    result = front("-q", "--trace-children=yes", "sh", "-c", "/sbin/ldconfig --version; true")
    assert re.search(r"unchecked: .*ldconfig.*statically linked", result.stderr)


def test_the_options_that_shape_a_stack(front, defects):
    options = ("--num-callers=1", "--demangle=no", "--fullpath-after=/workflows/")
    log = front("-q", *options, "--error-markers=BEGIN,END", defects, "read").stderr
    assert lines(log)[0] == "BEGIN"
    assert re.search(r"at 0x\w+: _ZN\w+read_staleEv \(programs/defects.cpp:\d+\)", log)
    assert " by 0x" not in log


def test_later_sources_of_options_win(front, defects, tmp_path):
    def status(*typed, variable=""):
        return front("-q", *typed, defects, "read", env={"VALGRIND_OPTS": variable}).returncode

    (tmp_path / "home").mkdir()
    (tmp_path / "home/.valgrindrc").write_text("--error-exitcode=1 --massif:heap=no\n")
    assert status() == 1
    assert status(variable=" --error-exitcode=2\t") == 2
    saved_on_windows = "\ufeff# ours\r\n\r\n--memcheck:error-exitcode=3\r\n"
    (tmp_path / ".valgrindrc").write_text(saved_on_windows)
    assert status(variable="--error-exitcode=2") == 3
    assert status("--error-exitcode=4") == 4
    (tmp_path / ".valgrindrc").chmod(0o666)
    assert status() == 1


def test_every_option_in_valgrind_s_help_is_known(call):
    named = set(re.findall(r"^ {4}(--[\w-]+)=", call("valgrind", "--help").stdout, re.MULTILINE))
    assert len(named) > 80
    for option in named:
        try:
            command_line.read([f"{option}=no", "--version"])
        except command_line.BadOptionError as error:
            assert "unknown option" not in str(error)  # noqa: PT017


def test_tuning_is_accepted_and_a_missing_check_gets_one_line(front):
    tuning = ("--fair-sched=yes", "--smc-check=all", "--undef-value-errors=no")
    result = front("-q", *tuning, "--track-origins=yes", "--track-origins=yes", "true")
    assert lines(result.stderr) == [
        "dangzero: --track-origins=yes has no effect: "
        "dangzero does not check for uninitialised values"
    ]


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--tool=helgrind", "Memcheck only"),
        ("--leak-chek=full", "--leak-chek=full: unknown option"),
        ("--leak-check=most", "one of no, summary, full"),
        ("--num-callers=0", "from 1 to 500"),
        ("--xml=yes", "needs a destination"),
        ("--exit-on-first-error=yes", "needs a status"),
        ("--log-file=absent/%p", "its directory does not exist"),
        ("--log-file=%q{UNSET}", "UNSET is not set"),
        ("--log-fd=77", "Bad file descriptor"),
        ("--suppressions=absent", "does not exist"),
    ],
)
def test_a_bad_option_is_a_clear_error(front, tmp_path, option, message):
    result = front(option, "touch", "ran")
    assert result.returncode == 1
    assert message in result.stderr
    assert not (tmp_path / "ran").exists()


def test_it_works_under_valgrind_s_name(call, defects, tmp_path):
    (tmp_path / "valgrind").symlink_to(FRONT)
    path = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    assert re.fullmatch(
        r"valgrind-3\.\d+\.\d+-dangzero-\S+\n", call("valgrind", "--version", env=path).stdout
    )
    assert "dangzero" in call("valgrind", defects, "read", env=path).stderr
