"""A finding in a Python process has the script's lines."""

import functools
import re
import shutil
import sys

import pytest

from tests.blame.common import PROGRAMS, app
from tests.gdb.driver import debug
from tests.support import compile_program, marked_lines
from tests.support.conda import conda_environment

SCRIPT = PROGRAMS / "session.py"
LINES = marked_lines(SCRIPT)
DEBIANS = "/usr/bin/python3"  # 3.11, and stripped
ROLES = ("access", "free", "alloc")


@functools.cache
def python(version):
    return DEBIANS if version == "3.11" else conda_environment(f"python={version}") / "bin/python"


def places(finding, role):
    return [(frame["function"], frame["line"]) for frame in finding["script"][role]]


def assert_lines_are_right(finding):
    assert places(finding, "access")[:2] == [
        ("measure", LINES["USE"]),
        ("in_order", LINES["MEASURE"]),
    ]
    assert places(finding, "free")[:2] == [("closing", LINES["FREE"]), ("in_order", LINES["CLOSE"])]
    assert places(finding, "alloc")[0] == ("öffnen_开", LINES["ALLOC"])
    for role in ROLES:
        assert [frame["file"] for frame in finding["script"][role]] == [str(SCRIPT)] * 3


@pytest.mark.parametrize("allocator", ["malloc", "pymalloc"])
@pytest.mark.parametrize("version", ["3.11", "3.12", "3.13", "3.14"])
def test_the_three_stacks(dangzero, version, allocator):
    result = dangzero.run(
        python(version), "-S", SCRIPT, "in_order", env={"PYTHONMALLOC": allocator}
    )

    assert_lines_are_right(result.finding)
    assert result.finding["parting"] is None  # It is not the interpreter's doing.
    for mark in ("USE", "FREE", "ALLOC"):
        assert f"/* {mark} */" in result.stderr


def test_in_the_kml_guest(dangzero, guest):
    finding = dangzero.run("--backend", "kml", DEBIANS, "-S", SCRIPT, "in_order").finding

    assert_lines_are_right(finding)


def test_each_thread_has_its_own_frames(dangzero):
    finding = dangzero.run(DEBIANS, "-S", SCRIPT, "in_a_thread").finding

    assert [name for name, _ in places(finding, "access")][:2] == ["measure", "run"]
    assert [frame["user"] for frame in finding["script"]["access"]][:2] == [True, False]
    assert places(finding, "free")[1][0] == "in_a_thread"


def test_code_at_a_reused_address_is_not_taken_for_the_old(dangzero):
    finding = dangzero.run(DEBIANS, "-S", SCRIPT, "after_look_alikes").finding

    assert finding["script"]["free"][0]["file"] == "/generated/49.py"


def test_bugs_that_only_the_script_tells_apart(dangzero):
    assert len(dangzero.run("--keep-going", DEBIANS, "-S", SCRIPT, "two_bugs").findings) == 2


def test_a_path_that_is_not_utf8(dangzero, tmp_path):
    script = shutil.copy(SCRIPT, tmp_path / "caf\udce9 <b>.py")

    frame = dangzero.run(DEBIANS, "-S", script, "in_order").finding["script"]["free"][0]

    assert frame["file"].endswith("/caf\\xe9 <b>.py")
    assert "/* FREE */" in frame["source"]


@pytest.mark.parametrize("step", ["in_order", "twice"])
def test_faulthandler_prints_its_traceback(dangzero, step):
    result = dangzero.run(DEBIANS, "-S", "-X", "faulthandler", SCRIPT, step)

    assert f" in {step}\n" in result.stderr.partition("most recent call first")[2]
    assert (result.status, result.run["program_exit"], result.run["crashes"]) == (66, 66, [])


def test_pytest_names_the_tests_that_met_the_bug(dangzero, tmp_path):
    shutil.copy(PROGRAMS / "check_sessions.py", tmp_path)
    command = [sys.executable, "-m", "pytest", "check_sessions.py"]

    result = dangzero.run("--keep-going", *command, env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"})

    tests = [f"check_sessions.py::test_session[{user}]" for user in ("root", "a guest")]
    assert result.finding["tests"] == tests
    assert f"in the test {tests[0]}\n" in result.stderr
    for kind in ("text", "html", "sarif", "junit"):
        report = dangzero("report", kind, result.directory, "-o", "-").stdout
        assert "test_session[a guest]" in report.replace("\\", ""), kind
        assert "check_sessions.py" in report.replace(tests[0], "").replace(tests[1], ""), kind
        assert "strlen(session)" in re.sub("<[^>]*>", "", report), kind


def test_gdb_tells_the_same(dangzero):
    env = {"PYTEST_CURRENT_TEST": "test_it.py::test_order (call)"}
    command = [DEBIANS, "-S", SCRIPT, "in_order"]
    told = [
        line
        for line in dangzero.run(*command, env=env).stderr.splitlines()
        if "session.py:" in line
    ]

    shown = debug(dangzero, *command, env=env)[0]

    assert len(told) == 10
    assert [line for line in shown.splitlines() if "session.py:" in line] == told
    assert "in the test test_it.py::test_order\n" in shown


def test_other_programs_have_no_script(dangzero):
    finding = dangzero.run(app(), "login").finding

    assert (finding["script"], finding["tests"]) == (None, [])


@pytest.mark.parametrize("version", ["0x030d00f0", "0x036300f0"], ids=["known", "unknown"])
def test_state_that_cannot_be_read_does_no_harm(dangzero, version):
    program = compile_program(PROGRAMS / "odd_interpreter.c", f"-DVERSION={version}", "-rdynamic")

    correct, buggy = dangzero.run(program), dangzero.run(program, "bug")

    assert (correct.status, correct.stdout, correct.report["clean"]) == (0, "done\n", True)
    assert buggy.finding["stacks"]["access"][0]["function"] == "main"
    assert buggy.finding["script"] is None
