"""The page's Reproduce, Debug and Suppress texts, pasted and run."""

import re
import shutil

import pytest

from tests.reports.formats import MANY_BUGS, PROGRAMS, written
from tests.reports.pages import choose, command, paste, shown_bug, words
from tests.support import ROOT, compile_program, marked_line

OUTCOMES = PROGRAMS / "outcomes.c"


@pytest.fixture
def page_of(open_page, dangzero):
    return lambda *runs: open_page(written(dangzero, "html", *(run.directory for run in runs)))


def fingerprints(report):
    return [finding["fingerprint"] for finding in report["findings"]]


def test_reproduce_finds_the_same_bugs(page, dangzero, many_bugs):
    assert paste(dangzero, command(choose(page, "log_user"), "Reproduce")).returncode == 66
    assert fingerprints(dangzero.report()) == fingerprints(many_bugs.report)


def test_a_merged_report_s_suppression_hides_the_bug_in_each_run(page_of, dangzero, tmp_path):
    program = compile_program(PROGRAMS / "two_ways.c")
    runs = [dangzero.run(program, way) for way in ("direct", "indirect")]
    page = page_of(*runs)
    assert page.inner_text("h1") == "1 distinct bug"
    (tmp_path / "known.supp").write_text(command(shown_bug(page), "Suppress"))
    for way in ("direct", "indirect"):
        assert dangzero.run("--suppressions", "known.supp", program, way).status == 0


def test_two_suppressions_can_be_pasted_one_after_the_other(page, dangzero, many_bugs, tmp_path):
    texts = [command(choose(page, name), "Suppress") for name in ("log_user", "on_timeout")]
    (tmp_path / "known.supp").write_text("".join(texts))
    again = dangzero.run("--suppressions", "known.supp", *many_bugs.run["command"])
    assert len(again.run["suppressions"]) == 2


def test_a_stripped_program_s_suppression_warns_that_it_hides_more(page_of, dangzero):
    run = dangzero.run("--keep-going", compile_program(OUTCOMES, "-s"), "read", "write")
    bug = shown_bug(page_of(run))
    assert command(bug, "Suppress").startswith("# Warning: without function names")
    assert words(bug.locator(".twins")) == ["Warning: this hides bug 2 too."]


def test_debug_stops_at_a_program_s_second_bug(page, dangzero):
    script = command(choose(page, "log_user"), "Debug")
    assert "Used in thread 1" in (shown := paste(dangzero, script).stdout)
    assert f"many_bugs.c:{marked_line(MANY_BUGS, 'USE')}" in shown
    assert "on_timeout" not in shown


def test_the_next_line_keeps_what_decides_the_finding(dangzero, tmp_path):
    program = compile_program(OUTCOMES)
    log = dangzero.run("--gen-suppressions", program, "write").stderr
    (tmp_path / "known.supp").write_text(log[log.index("\n{") : log.index("\n}") + 2])
    options = ("--frames", "5", "--suppressions", "known.supp")
    result = dangzero.run(*options, program, "write", "read")
    line = re.search(r"Next: (dangzero gdb --frames 5 .*)   \|", result.stderr)[1]
    shown = paste(dangzero, line).stdout
    assert re.findall(r"use-after-free: (\w+)", shown) == ["read"]
    survived = dangzero.run("--mode", "survive", program, "overrun")
    assert "Next: dangzero gdb --mode survive " in survived.stderr


@pytest.fixture
def wanderer(tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "the input").write_text("x")
    return shutil.copy(compile_program(PROGRAMS / "wanderer.c"), tmp_path / "bin")


@pytest.mark.parametrize("start", ["cd bin; ./wanderer", "PATH=bin wanderer"])
def test_the_commands_start_the_program_as_it_was_started(page_of, dangzero, wanderer, start):
    run = dangzero.run("sh", "-c", f"exec < 'the input'; {start}")
    bug = shown_bug(page_of(run))
    assert paste(dangzero, command(bug, "Reproduce")).returncode == 66
    assert fingerprints(dangzero.report()) == fingerprints(run.report)
    assert "/* USE */" in paste(dangzero, command(bug, "Debug")).stdout


def test_it_says_when_the_input_came_through_a_pipe(page_of, dangzero, wanderer):
    bug = shown_bug(page_of(dangzero.run(wanderer, input="x")))
    assert "standard input was a pipe" in bug.locator(".caveat").inner_text()
    assert paste(dangzero, command(bug, "Reproduce"), input="x").returncode == 66


def test_reproduce_keeps_python_s_allocator_and_no_other_variable(page_of, dangzero):
    script = ROOT / "tests/real/bugs/python-deque-index.py"
    variables = {"PYTHONMALLOC": "malloc", "TOKEN": "a-secret"}
    page = page_of(dangzero.run("/usr/bin/python3", script, env=variables))
    assert paste(dangzero, command(shown_bug(page), "Reproduce")).returncode == 66
    assert 'pending.index("build")' in words(page.locator(".stack.access .line.here"))[0]
    assert "a-secret" not in page.content()
