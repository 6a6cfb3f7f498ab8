"""`report junit`, as a JUnit library reads it."""

import pytest

from tests.reports.formats import MANY_BUGS, PROGRAMS, outcome, read_junit, written
from tests.support import compile_program, marked_line


@pytest.fixture(scope="module")
def cases(many_bugs):
    return read_junit(written(many_bugs.cli, "junit", many_bugs.directory))


def test_each_finding_is_a_failed_test(cases, many_bugs):
    assert [outcome(case) for case in cases] == ["Failure"] * 6 + ["Passed"]
    for case, finding in zip(cases, many_bugs.findings, strict=False):
        assert case.name.endswith(f"[{finding['bug']}]")
        assert case.result[0].type == finding["kind"]
        assert case.result[0].message == f"{finding['kind']}: {finding['message']}"


def test_a_failure_tells_the_whole_story(cases):
    (case,) = (each for each in cases if each.name.startswith("use-after-free in log_user "))
    story = case.result[0].text
    for mark in ("USE", "FREE", "ALLOC"):
        assert f"many_bugs.c:{marked_line(MANY_BUGS, mark)}" in story
    assert story.count("the stacks part here") == 2
    assert "Reproduce: dangzero run --keep-going --leaks " in story


def test_a_bug_in_the_baseline_is_skipped(dangzero):
    program = compile_program(PROGRAMS / "outcomes.c")
    before = dangzero.run(program, "write").directory
    now = dangzero.run("--baseline", before, program, "write", "read").directory
    new, known, _ = read_junit(written(dangzero, "junit", now))
    assert (outcome(new), outcome(known)) == ("Failure", "Skipped")
    assert "write_stale" in known.name


def test_shards_with_one_command_line_have_names_of_their_own(dangzero):
    runs = [dangzero.run("true").directory for _ in range(2)]
    first, second = read_junit(written(dangzero, "junit", *runs))
    assert first.name != second.name
