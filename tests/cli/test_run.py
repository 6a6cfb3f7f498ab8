"""`dangzero run`: exit statuses, options, and what it prints."""

import re
import sys

import pytest

from tests.cli.common import BUGS, LIBRARY_FLAGS, PROGRAMS, kinds
from tests.support import compile_program, marked_lines, site

LINES = marked_lines(BUGS)


def test_a_finding_is_printed_and_ends_the_run_with_66(dangzero, bugs, backend):
    result = dangzero.run("--backend", backend, bugs, "read")

    assert (result.status, result.stdout) == (66, "")
    assert re.match(
        r"dangzero: use-after-free: read at offset 8 of a 24-byte object \(\S+bugs, pid \d+\)\n",
        result.stderr,
    )
    for heading, mark in [("Used", "USE"), ("Freed", "FREE"), ("Allocated", "ALLOC")]:
        block = result.stderr.split(f"\n{heading} in thread 1\n")[1].split("\n\n")[0]
        line = LINES[mark]
        assert re.search(rf"stale_read +bugs.c:{line}\b.*\n +{line} \| .*/\* {mark} \*/", block)
    assert "Still pointed to by\n  global kept\n" in result.stderr
    assert "dangzero: 1 finding (1 use-after-free); " in result.stderr
    assert re.search(r"Next: dangzero gdb .*bugs read +\| +dangzero report html", result.stderr)
    assert "\x1b" not in result.stderr
    assert "__libc_start" not in result.stderr
    assert (result.run["exit"], result.run["backend"]) == (66, backend)


def test_a_correct_program_gets_one_line_with_its_coverage(dangzero, bugs):
    result = dangzero.run(bugs, "churn")

    objects = result.run["coverage"]["objects"]
    assert (result.status, result.stdout) == (0, "done\n")
    assert objects >= 100_000
    assert result.stderr == (
        f"dangzero: no findings; {objects:,} of {objects:,} objects protected (100%)\n"
    )
    assert result.report["clean"]


@pytest.mark.parametrize(("script", "status"), [("exit 0", 0), ("exit 7", 7), ("kill $$", 143)])
def test_without_a_finding_the_status_is_the_programs(dangzero, script, status):
    assert dangzero.run("sh", "-c", script).status == status


def test_a_crash_stays_a_crash_and_is_located(dangzero, bugs):
    result = dangzero.run(bugs, "crash")

    assert result.status == 139
    assert "crash: SIGSEGV at address 0x10" in result.stderr
    assert f"bugs.c:{LINES['CRASH']}" in result.stderr
    assert result.findings == []
    assert not result.report["clean"]
    assert site(result.run["crashes"][0]["stack"], BUGS)["line"] == LINES["CRASH"]


def test_a_harness_cannot_swallow_a_finding(dangzero, bugs):
    script = '"$0" read one; "$0" read two; "$0" write; exit 0'
    result = dangzero.run("sh", "-c", script, bugs)

    assert (result.status, result.run["program_exit"]) == (66, 0)
    write, read = result.findings
    assert (write["count"], read["count"]) == (1, 2)
    assert [each["command"][1:] for each in read["processes"]] == [["read", "one"], ["read", "two"]]
    assert result.stderr.count("dangzero: use-after-free: read") == 1


@pytest.mark.parametrize("status", [0, 9])
def test_error_exitcode(dangzero, bugs, status):
    result = dangzero.run("--error-exitcode", status, bugs, "read")

    assert (result.status, len(result.findings)) == (status, 1)


def test_keep_going_counts_each_bug_and_ranks_them(dangzero, bugs):
    result = dangzero.run("--keep-going", bugs, "read", "twice", "read", "write", "read")

    assert (result.status, result.stdout) == (66, "done\n")
    assert kinds(result.findings) == [
        ("use-after-free", "write"),
        ("double-free", "free"),
        ("use-after-free", "read"),
    ]
    assert [finding["count"] for finding in result.findings] == [1, 1, 3]
    assert result.stderr.count("Allocated in") == 3


def test_options_end_at_the_program(dangzero):
    result = dangzero.run("printf", "%s,", "--help", "--quiet", "--", "-h")

    assert result.stdout == "--help,--quiet,--,-h,"


def test_quiet_prints_findings_only(dangzero, bugs):
    assert dangzero.run("--quiet", bugs).stderr == ""
    stderr = dangzero.run("--quiet", bugs, "read").stderr
    assert "use-after-free" in stderr
    assert "Next:" not in stderr


def test_frames_limits_the_depth(dangzero, bugs):
    stacks = dangzero.run("--frames", 1, bugs, "read").finding["stacks"]

    assert [frame["function"] for frame in stacks["free"]] == ["free", "stale_read"]


def test_leaks_are_added_up(dangzero, bugs):
    result = dangzero.run("--leaks", "sh", "-c", 'exec "$0" leak churn', bugs)

    assert "leak: 300 bytes in 3 objects that nothing points to" in result.stderr
    assert (result.finding["bytes"], result.finding["count"]) == (300, 3)


def test_sampling_is_never_called_clean(dangzero, bugs):
    result = dangzero.run("--sample", bugs, "churn")

    assert "no findings in what was checked" in result.stderr
    assert any("--sample" in warning for warning in result.run["warnings"])
    assert all(warning in result.stderr for warning in result.run["warnings"])


@pytest.mark.parametrize("mode", ["harden", "survive"])
def test_the_verdict_says_what_a_mode_does_not_check(dangzero, bugs, mode):
    result = dangzero.run("--mode", mode, bugs)

    assert result.status == 0
    assert re.search(f"--mode {mode} .*does not detect", result.stderr)
    assert not result.report["clean"]


def test_options_come_from_variables_and_the_command_line_wins(dangzero, bugs, tmp_path):
    variables = {
        "DANGZERO_KEEP_GOING": "yes",
        "DANGZERO_ERROR_EXITCODE": "9",
        "DANGZERO_QUIET": "1",
        "DANGZERO_OUT": str(tmp_path / "from variable"),
        "DANGZERO_MODE": "harden",
        "DANGZERO_MEMORY": "1G",
    }
    result = dangzero("run", "--mode", "detect", bugs, "read", "write", env=variables)

    assert (result.status, result.stdout) == (9, "done\n")
    assert "Next:" not in result.stderr
    assert len(dangzero.report(tmp_path / "from variable")["findings"]) == 2


def test_every_option_has_a_variable():
    from dangzero_cli.commands.run import command

    variables = {each.opts[0]: each.envvar for each in command.params if each.name != "program"}

    assert len(variables) >= 18
    for flag, variable in variables.items():
        assert variable == "DANGZERO" + flag[1:].replace("-", "_").upper()


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ([], "PROG"),
        (["--frames", "129", "true"], "129"),
        (["--error-exitcode", "256", "true"], "256"),
        (["--mode", "fast", "true"], "detect"),
        (["--sample", "--leaks", "true"], "not with --sample"),
        (["--mode", "harden", "--leaks", "true"], "needs --mode detect"),
        (["--guard-percent", "5", "true"], "needs --mode harden"),
        (["--publish", "80", "true"], "--backend kml"),
        (["--backend", "kml", "--revoke", "uffd", "true"], "--backend host"),
        (["--source-map", "old", "true"], "OLD=NEW"),
        (["--suppressions", "missing.supp", "true"], "missing.supp"),
        (["--keep-goin", "true"], "--keep-going"),
    ],
)
def test_wrong_usage(dangzero, arguments, complaint):
    result = dangzero("run", *arguments)

    assert result.status == 2
    assert complaint in result.stderr
    assert not dangzero.state.exists()


def test_help_lists_every_command_and_a_bare_program_points_to_run(dangzero):
    listed = re.findall(r"^  (\w+)  ", dangzero("--help").stdout, re.M)

    assert listed == ["run", "gdb", "report", "vm", "env", "doctor"]
    assert "dangzero run ./server" in dangzero("./server").stderr


def test_a_runtime_with_pools_gets_a_hint_and_its_switch_is_left_alone(dangzero):
    dangzero.environment.pop("PYTHONMALLOC", None)
    command = [sys.executable, "-S", "-c", "import os; print(os.environ.get('PYTHONMALLOC'))"]

    hinted = dangzero.run(*command)
    assert "set PYTHONMALLOC=malloc" in hinted.stderr
    assert hinted.stdout == "None\n"
    assert "hint" not in dangzero.run(*command, env={"PYTHONMALLOC": "malloc"}).stderr


@pytest.mark.parametrize(
    ("library", "switch"),
    [("libglib-2.0.so.0", "G_SLICE=always-malloc"), ("libphp.so", "USE_ZEND_ALLOC=0")],
)
def test_a_library_with_pools_gets_a_hint(dangzero, library, switch):
    stand_in = compile_program(PROGRAMS / "greeter.c", *LIBRARY_FLAGS, name=library)
    program = compile_program(BUGS, "-Wl,--no-as-needed", stand_in)

    assert f"set {switch}" in dangzero.run(program).stderr


def test_a_clean_run_loads_no_heavy_library(dangzero):
    stderr = dangzero.run("true", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr

    loaded = set(re.findall(r"\| +(\w+)", stderr))
    assert "click" in loaded
    assert not loaded & {"elftools", "rich", "jinja2", "pygments"}
