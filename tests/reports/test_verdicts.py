"""A run without findings is clean only if it checked everything, in every format."""

import signal
import subprocess
from typing import NamedTuple

import pytest

from tests.reports.formats import PROGRAMS, outcome, read_json, read_junit, read_sarif, written
from tests.support import compile_program

OUTCOMES = PROGRAMS / "outcomes.c"


class Reports(NamedTuple):
    json: dict
    sarif: dict
    junit: list
    page: object

    @property
    def notifications(self):
        (invocation,) = self.sarif["invocations"]
        return [each["message"]["text"] for each in invocation["toolExecutionNotifications"]]


@pytest.fixture
def reports(dangzero, open_page):
    def of(directory):
        readers = {"json": read_json, "sarif": read_sarif, "junit": read_junit, "html": open_page}
        return Reports(
            *(read(written(dangzero, kind, directory)) for kind, read in readers.items())
        )

    return of


def assert_not_clean(reports, reason, junit):
    assert reports.json["findings"] == []
    assert not reports.json["clean"]
    assert reports.page.locator(".summary.unsure").count() == 1
    assert reason in reports.page.inner_text("body")
    assert any(reason in text for text in reports.notifications)
    (case,) = reports.junit
    assert outcome(case) == junit
    assert reason in case.result[0].text


def test_a_clean_run(dangzero, reports):
    clean = reports(dangzero.run(compile_program(OUTCOMES)).directory)
    assert clean.json["clean"]
    assert clean.page.inner_text(".summary.good h1") == "No findings"
    assert "objects checked (100%)" in clean.page.inner_text(".coverage")
    assert "Leaks, which need --leaks" in clean.page.inner_text(".limits")
    assert "outcomes" in clean.page.inner_text("#runs td")
    assert (clean.sarif["results"], clean.notifications) == ([], [])
    assert clean.sarif["invocations"][0]["executionSuccessful"]
    assert [outcome(case) for case in clean.junit] == ["Passed"]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (["--sample"], "--sample left"),
        (["--mode", "harden"], "does not detect uses after free"),
        (["--mode", "survive"], "does not detect reads after free"),
    ],
)
def test_a_run_that_chose_to_check_less(dangzero, reports, options, reason):
    run = dangzero.run(*options, compile_program(OUTCOMES))
    assert_not_clean(reports(run.directory), reason, "Skipped")


def test_a_child_that_could_not_be_checked(dangzero, reports):
    child = compile_program(OUTCOMES, "-static", name="static-child")
    run = dangzero.run("sh", "-c", '"$0" read; true', child)
    assert_not_clean(reports(run.directory), "static-child", "Skipped")


def test_a_crash(dangzero, reports):
    crashed = reports(dangzero.run(compile_program(OUTCOMES), "crash").directory)
    assert_not_clean(crashed, "SIGSEGV", "Error")
    assert "outcomes.c" in crashed.page.inner_text("#crashes .frames")


def test_a_run_that_was_killed(dangzero, reports):
    directory = dangzero.new_run_directory()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with dangzero.start("run", "--out", directory, "sh", "-c", "echo up; read x", **pipes) as cli:
        assert cli.stdout.readline() == b"up\n"
        cli.send_signal(signal.SIGKILL)
        cli.communicate()
    killed = reports(directory)
    assert_not_clean(killed, "the run is incomplete", "Error")
    assert not killed.sarif["invocations"][0]["executionSuccessful"]


def test_a_run_in_which_nothing_started(dangzero, reports):
    directory = dangzero.new_run_directory()
    assert dangzero("env", "--out", directory).status == 0
    empty = reports(directory)
    assert_not_clean(empty, "the runtime did not start", "Error")
    assert empty.page.inner_text("h1") == "Nothing was checked"
    assert "results" not in empty.sarif


def test_suppressed_findings_are_counted(dangzero, reports, tmp_path):
    (tmp_path / "s.supp").write_text("{\n  old bug\n  Memcheck:Addr1\n  fun:read_stale\n}\n")
    run = dangzero.run("--suppressions", "s.supp", compile_program(OUTCOMES), "read")
    hidden = reports(run.directory)
    assert hidden.page.inner_text(".summary.unsure h1") == "No findings, 1 suppressed"
    assert hidden.sarif["invocations"][0]["properties"]["suppressed"] == {"old bug": 1}
    assert b"1 suppressed" in written(dangzero, "junit", run.directory)
