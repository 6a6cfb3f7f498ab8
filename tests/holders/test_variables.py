"""A holder is a variable or a field, in every build that has debug information."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.gdb.driver import debug, program, stripped
from tests.gdb.test_holders import rows
from tests.support import ROOT, compile_program, marked_line

PROGRAMS = Path(__file__).parent / "programs"
BUILDS = [
    ("gcc", "-O0"),
    ("gcc", "-O2"),
    ("gcc", "-O2 -gdwarf-4 -no-pie"),
    ("gcc", "-O2 -flto"),
    ("clang", "-O0"),
    ("clang", "-O2 -gsplit-dwarf"),
]
GLOBALS = {"grid[1][2]", "tagged.pointer", "last", "per_thread[1]"}
LOCALS = {("run", "by_value.work"), ("dispatch", "request.work"), ("main", "in_register")}


def holder_lines(text):
    paragraph = text.partition("Still pointed to by\n")[2].partition("\n\n")[0]
    return [line.strip() for line in paragraph.splitlines()]


def assert_names_every_variable(finding):
    holders = finding["holders"]
    assert {each["variable"] for each in holders if each["kind"] == "global"} == GLOBALS
    named = {(each["function"], each["variable"]) for each in holders if each["kind"] != "global"}
    assert named >= LOCALS
    assert {name for _, name in named - LOCALS} <= {None, "work"}
    assert (finding["object_type"], finding["object_field"]) == ("job", ".name[2]")


@pytest.mark.parametrize(("compiler", "flags"), BUILDS)
def test_each_sort_of_variable_is_named(dangzero, compiler, flags):
    # Not cached, as clang writes its .dwo file in the current folder.
    binary = dangzero.cwd / "variables"
    build = [compiler, "-g", *flags.split(), PROGRAMS / "variables.c", "-o", binary]
    subprocess.run(build, cwd=dangzero.cwd, check=True)
    assert_names_every_variable(dangzero.run(binary).finding)


def test_the_terminal_gdb_and_every_report_tell_the_same(dangzero, backend):
    binary = compile_program(PROGRAMS / "variables.c", "-O2")
    result = dangzero.run("--backend", backend, binary)
    assert_names_every_variable(result.finding)
    freed = f"the `job` freed at variables.c:{marked_line(PROGRAMS / 'variables.c', 'FREE')}"
    assert f"It reads the field `name[2]` of {freed}." in result.stderr
    assert {
        "global grid[1][2]",
        "thread-local per_thread[1], of thread 1",
        "local in_register, in main (thread 1)",
    } <= set(holder_lines(result.stderr))
    for name in ("text", "html", "sarif", "junit"):
        assert dangzero("report", name, "-o", "report", result.directory).status == 0
        report = (dangzero.cwd / "report").read_text()
        assert "local in_register, in main" in report
        assert "freed at variables.c" in report

    stop, listing = debug(dangzero, "--backend", backend, binary, commands=["dz holders"])
    assert freed in stop
    in_gdb = {row.partition(",")[0] for row in rows(listing, "global") + rows(listing, "local")}
    assert in_gdb >= (GLOBALS - {"last"}) | {name for _, name in LOCALS}


def test_a_heap_holder_is_a_field_of_its_type(dangzero):
    lines = holder_lines(dangzero.run(program("holders.c")).stderr)
    assert {line.partition(" allocated in")[0] for line in lines if line.startswith("heap")} == {
        "heap, field `slots[2].user` of the `struct cache`",
        "heap, element `[77777]` of the `struct user *[100000]`",
        "heap, field `user` of the `struct link`",
    }


def test_the_examples(dangzero):
    timeout = dangzero.run(compile_program(ROOT / "examples/session_timeout.c"))
    assert holder_lines(timeout.stderr)[:3] == [
        "global pending_timer.session",
        "local session, in on_timeout (thread 1)",
        "local alice, in main (thread 1)",
    ]
    growing = dangzero.run(compile_program(ROOT / "examples/growing_buffer.c"))
    assert holder_lines(growing.stderr)[0].startswith("local ")


def test_without_debug_information_a_holder_is_in_a_function(dangzero):
    binary = compile_program(PROGRAMS / "variables.c", "-g0")
    lines = holder_lines(dangzero.run(binary).stderr)
    assert {"global grid+40", "stack, in main (thread 1)"} <= set(lines)
    lines = holder_lines(dangzero.run(stripped(binary, dangzero.cwd)).stderr)
    assert any(line.startswith("stack, in variables+0x") for line in lines)


def test_our_signal_frames_hold_nothing(dangzero):
    binary = compile_program(PROGRAMS / "signal_stack.c")
    holders = dangzero.run(binary).finding["holders"]
    lasting = [each for each in holders if each["kind"] in ("global", "heap")]
    assert [(each["type"], each["field"]) for each in lasting] == [("struct cache", ".entry")]
    _, listing = debug(dangzero, binary, commands=["dz holders"])
    assert len(rows(listing, "heap")) == 1
    assert not rows(listing, "memory")


def test_the_programs_own_handler_still_holds(dangzero):
    binary = compile_program(PROGRAMS / "signal_stack.c")
    assert "local in_handler, in use (thread 1)" in holder_lines(dangzero.run(binary, "x").stderr)


def test_under_faulthandler(dangzero):
    """It takes its alternate stack from the heap."""
    script = ROOT / "tests/real/bugs/python-deque-index.py"
    command = (sys.executable, "-X", "faulthandler", script)
    finding = dangzero.run(*command, env={"PYTHONMALLOC": "malloc"}).finding
    assert finding["holders"]
    assert not [each for each in finding["holders"] if (each["size"] or 0) > 8192]
