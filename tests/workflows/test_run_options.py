"""`run --log-file` and `--skip`, and the hint about Valgrind's pools."""

from pathlib import Path

import pytest

from tests.support import ROOT, compile_program

PROGRAMS = Path(__file__).parent / "programs"
BUGS = ROOT / "tests/cli/programs/bugs.c"


def test_a_log_file_gets_our_words_and_stderr_the_program_s(dangzero, tmp_path):
    (tmp_path / "log").write_text("an older run\n" * 1000)
    script = 'echo own words >&2; "$0" read'
    result = dangzero.run("--log-file", "log", "sh", "-c", script, compile_program(BUGS))
    assert (result.status, result.stderr) == (66, "own words\n")
    log = (tmp_path / "log").read_text()
    assert log.startswith("dangzero: use-after-free")
    assert "dangzero: 1 finding" in log
    assert "older" not in log


def test_our_own_failure_is_in_the_log_and_on_stderr(dangzero, tmp_path):
    result = dangzero.run("--log-file", "log", "./absent")
    assert result.status == 127
    assert (tmp_path / "log").read_text() == result.stderr != ""


def test_a_log_that_cannot_be_opened_stops_the_run(dangzero, tmp_path):
    result = dangzero.run("--log-file", "absent/log", "touch", "ran")
    assert result.status == 125
    assert "cannot write the log absent/log" in result.stderr
    assert not (tmp_path / "ran").exists()


def test_what_a_full_log_cannot_take_goes_to_stderr(dangzero):
    result = dangzero.run("--log-file", "/dev/full", compile_program(BUGS), "read")
    assert result.status == 66
    assert "use-after-free" in result.stderr
    assert "Error" not in result.stderr


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_valgrind_s_pool_annotations_get_a_hint(dangzero, compiler, level):
    program = compile_program(PROGRAMS / "valgrind_pool.c", level, compiler=compiler)
    assert "hint: valgrind_pool describes its own pools to Valgrind" in dangzero.run(program).stderr


def test_its_other_annotations_get_none(dangzero):
    program = compile_program(PROGRAMS / "valgrind_pool.c", "-DNO_POOL")
    assert "hint" not in dangzero.run(program).stderr


@pytest.mark.parametrize("pattern", ["*/sort", "so?t", "/*/*t*"])
def test_skip_leaves_out_a_child_that_leaks_and_says_so(dangzero, pattern):
    options = ("--leaks", "--skip", "/absent/*", "--skip", pattern)
    result = dangzero.run(*options, "sh", "-c", "true | sort")
    assert (result.status, result.findings) == (0, [])
    assert result.run["unchecked"] == ["/usr/bin/sort was not checked: --skip names it"]


def test_a_pattern_must_match_the_whole_path(dangzero):
    assert dangzero.run("--leaks", "--skip", "*/sor", "sh", "-c", "true | sort").status == 66


def test_the_program_itself_and_a_skipped_child_s_children_are_checked(dangzero, backend):
    bugs = compile_program(BUGS)
    assert dangzero.run("--backend", backend, "--skip", "*", bugs, "read").status == 66
    script = 'env -i "$0" read; true'
    result = dangzero.run("--backend", backend, "--skip", "*/env", "sh", "-c", script, bugs)
    assert result.finding["kind"] == "use-after-free"


def test_a_skipped_child_that_could_not_be_checked_is_no_surprise(dangzero):
    result = dangzero.run("--skip", "ldconfig", "sh", "-c", "/sbin/ldconfig --version; true")
    assert result.run["unchecked"] == ["/sbin/ldconfig was not checked: --skip names it"]
