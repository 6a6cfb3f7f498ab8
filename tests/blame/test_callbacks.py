"""When the free and the use are two turns of a loop, the two callbacks are named."""

import subprocess

import pytest

from tests.blame.common import PROGRAMS, parted_in
from tests.gdb.driver import debug
from tests.support import compile_program, marked_lines


def assert_callbacks_named(finding):
    assert [name.removesuffix("()") for name in parted_in(finding)] == ["on_close", "on_tick"]
    assert finding["parting"]["callbacks"]
    assert finding["parting"]["message"].startswith("The callback on_close")


@pytest.mark.parametrize(
    ("source", "flags"),
    [
        ("task_queue.c", []),
        ("task_queue.c", ["-O1", "-fno-inline"]),
        ("event_switch.c", []),
        ("functions.cpp", []),
        ("uv_client.c", ["-luv"]),
        ("glib_client.c", ["-l:libglib-2.0.so.0"]),
    ],
)
def test_the_callbacks_are_named(dangzero, source, flags):
    lines = marked_lines(PROGRAMS / source)

    finding = dangzero.run(compile_program(PROGRAMS / source, *flags)).finding

    assert_callbacks_named(finding)
    assert f"{source}:{lines['FREE']} " in finding["parting"]["message"]
    assert finding["parting"]["message"].endswith(f"{source}:{lines['USE']}.")


def test_two_calls_from_go(dangzero, tmp_path):
    build = ["go", "build", "-gcflags=-l", PROGRAMS / "calls_c.go"]
    subprocess.run(build, cwd=tmp_path, env=dangzero.environment | {"CGO_CFLAGS": "-g"}, check=True)

    assert_callbacks_named(dangzero.run("./calls_c").finding)


def test_one_dispatcher_does_not_merge_two_bugs(dangzero):
    result = dangzero.run("--keep-going", compile_program(PROGRAMS / "task_queue.c"), "read")

    assert sorted(parted_in(finding)[1] for finding in result.findings) == ["on_read", "on_tick"]


def test_a_callback_that_ran_twice_is_not_the_dispatchers_bug(dangzero):
    finding = dangzero.run(compile_program(PROGRAMS / "task_queue.c"), "close", "twice").finding

    assert (finding["kind"], finding["parting"]) == ("double-free", None)


def test_gdb_names_them_too(dangzero):
    program = compile_program(PROGRAMS / "task_queue.c")

    assert dangzero.run(program).finding["parting"]["message"] in debug(dangzero, program)[0]
