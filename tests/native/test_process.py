"""Children, crashes, threads and libraries: what the catalogue's two verdicts do not cover."""

import os
import shutil
import signal
import tempfile

import pytest

from tests.native.batch import run_batch
from tests.native.cases import FINDING_STATUS, LIBRARY, Bug, assert_marked, build
from tests.native.settings import AS_NOBODY, BACKENDS, EVERY_MECHANISM, HOST, on

NOBODY = 65534
JEMALLOC = "/usr/lib/x86_64-linux-gnu/libjemalloc.so.2"


def setuid_program(folder):
    """One that runs as another user than we do."""
    if os.geteuid() != 0:
        return "/usr/bin/mount"
    program = shutil.copy(build("exec/hello.c"), folder / "privileged")
    os.chown(program, NOBODY, NOBODY)
    os.chmod(program, 0o4755)
    return program


UNREACHABLE = {
    "static": lambda _: build("exec/hello.c", "-static", name="self-contained"),
    "static-pie": lambda _: build("exec/hello.c", "-static-pie", name="relocatable"),
    "32-bit": lambda _: build("exec/hello.c", "-m32", name="narrow"),
    "setuid": setuid_program,
}


@pytest.mark.parametrize("kind", UNREACHABLE)
def test_a_child_that_cannot_be_checked_runs_and_is_named(dangzero, tmp_path, kind):
    child = UNREACHABLE[kind](tmp_path)
    result = dangzero.run("sh", "-c", '"$0" --version 2>&1; exit $?', child)
    assert result.status == 0, result
    assert result.stdout == "hello\n" or result.stdout.startswith("mount from")
    (warning,) = result.run["warnings"]
    assert os.path.basename(child) in warning
    assert kind.removesuffix("-pie") in warning
    assert os.path.basename(child) in result.stderr
    assert not result.report["clean"]


def test_a_static_child_is_named_when_it_is_found_on_the_path(dangzero, tmp_path):
    child = UNREACHABLE["static"](tmp_path)
    result = dangzero.run("env", f"PATH=/nowhere:{child.parent}", child.name)
    assert (result.status, result.stdout) == (0, "hello\n")
    assert child.name in result.run["warnings"][0]


def test_a_cleared_environment_gains_only_our_variables(dangzero):
    result = dangzero.run("env", "-i", "ONLY=this", "/usr/bin/env")
    names = {line.partition("=")[0] for line in result.stdout.splitlines()}
    assert {name for name in names if not name.startswith("DANGZERO_")} <= {"ONLY", "LD_PRELOAD"}
    assert "ONLY" in names


def test_options_reach_a_child_with_a_cleared_environment(dangzero):
    result = dangzero.run("--keep-going", "env", "-i", build("keep_going/many_bugs.c"))
    assert result.stdout == "reached the end\n"


def test_findings_arrive_from_a_program_started_as_another_user(dangzero):
    switch = AS_NOBODY if os.geteuid() == 0 else ()
    # Root reads for that user only what all can, and the checkout may be private.
    with tempfile.NamedTemporaryFile(dir="/tmp") as reserved:
        public = shutil.copy(build("detect/read.c"), f"{reserved.name}.program")
        result = dangzero.run(*switch, public)
        os.unlink(public)
    Bug().assert_matches(result.finding, "detect/read.c")


@on(*BACKENDS)
@pytest.mark.parametrize("way", ["null", "blocked"])
def test_an_ordinary_crash_stays_that_crash_and_is_located(dangzero, setting, way):
    result = setting.run(dangzero, build("signals/crash.c"), way)
    assert result.status == 128 + signal.SIGSEGV
    assert result.findings == []
    (crash,) = result.run["crashes"]
    assert (crash["signal"], crash["address"]) == (signal.SIGSEGV, 0)
    assert_marked(crash["stack"], "signals/crash.c", "USE")
    assert "read_null" in result.stderr


def test_a_stack_overflow_is_located(dangzero):
    (crash,) = dangzero.run(build("signals/crash.c"), "stack").run["crashes"]
    assert "recurse" in [frame["function"] for frame in crash["stack"]]


def test_a_fault_that_the_program_handles_is_no_crash(dangzero):
    assert dangzero.run(build("signals/handler_edits_context.c")).run["crashes"] == []


@on(*BACKENDS)
def test_thousands_of_short_lived_threads_leave_nothing_behind(dangzero, setting):
    result = setting.run(dangzero, build("threads/short_lived.c"))
    early_kib, early_mappings, late_kib, late_mappings = map(int, result.stdout.split())
    assert late_kib - early_kib < 2048
    assert late_mappings - early_mappings < 100


@on(*EVERY_MECHANISM)
def test_a_child_reaches_only_the_live_objects_even_in_a_sandbox(dangzero, setting):
    program = build("fork/many_holes.c")
    ways = ["none", "prctl", "SYS_prctl", "SYS_seccomp"]
    _, outcomes = run_batch(dangzero, setting, [[program, way] for way in ways])
    assert [(each.status, each.findings) for each in outcomes] == [(0, [])] * len(ways)


def test_a_free_leaves_the_other_objects_of_its_view_mapped(dangzero):
    result = dangzero.run(build("interface/faults_after_free.c"))
    assert (result.status, result.findings) == (0, [])
    assert int(result.stdout) < 1000  # of 20,000 objects


def test_of_two_frees_at_once_exactly_one_is_blamed_every_time(dangzero):
    tries = 40
    result, outcomes = run_batch(dangzero, HOST, [[build("threads/free_together.c")]] * tries)
    assert [outcome.status for outcome in outcomes] == [FINDING_STATUS] * tries
    assert {finding["kind"] for finding in result.findings} == {"double-free"}
    assert sum(finding["count"] for finding in result.findings) == tries
    for finding in result.findings:
        assert_marked(finding["stacks"]["free"], "threads/free_together.c", "FREE")


def test_a_second_preloaded_library_still_works(dangzero):
    library = build("loading/second_preload.c", *LIBRARY)
    command = ("env", f"LD_PRELOAD={library}", build("loading/write_then_bug.c"))
    result = dangzero.run(*command)
    assert result.stdout == "wrapped hello\n"
    Bug().assert_matches(result.finding, "bug.h")


def test_a_program_linked_to_jemalloc_is_checked(dangzero):
    result = dangzero.run(build("detect/read.c", "-Wl,--no-as-needed", JEMALLOC))
    Bug().assert_matches(result.finding, "detect/read.c")


def test_a_program_that_calls_jemalloc_by_name_is_not_blamed(dangzero):
    result = dangzero.run(build("loading/jemalloc_api.c", JEMALLOC))
    assert result.findings == []
    refused = result.status == 125 and "jemalloc" in result.stderr
    assert refused or (result.status, result.stdout) == (0, "done\n"), result


def test_a_child_built_with_addresssanitizer_runs_and_is_named(dangzero):
    child = build("exec/hello.c", "-fsanitize=address", name="sanitized")
    result = dangzero.run("sh", "-c", '"$0"; exit $?', child)
    assert result.stdout == "hello\n", result
    assert any("sanitized" in warning for warning in result.run["warnings"])
    assert not result.report["clean"]


def test_a_program_built_with_addresssanitizer_is_refused_with_the_reason(dangzero):
    result = dangzero.run(build("exec/hello.c", "-fsanitize=address"))
    assert result.status == 125
    assert "sanitizer" in result.stderr.lower()
