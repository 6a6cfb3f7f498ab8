"""The extension in a plain GDB and an IDE, its help, and its refusals."""

import re
import shutil
import subprocess

import pytest

from tests.gdb.driver import PROGRAMS, SCRIPT, at, debug, plain_gdb, program, section
from tests.support import ROOT, compile_program

RUNTIME = ROOT / "native/build/libdangzero.so"
SOURCE = f"source {SCRIPT}"
COMMANDS = ["why", "object 0", "holders", "rerun free", "break-free 0", "heap", "leaks"]
EVERYTHING = [*(f"dangzero {each}" for each in COMMANDS), "print $dz_freed(0)"]


def preload(library=RUNTIME):
    return f"set exec-wrapper env 'LD_PRELOAD={library}'"


def test_the_documented_source_line(dangzero):
    line = "source " + dangzero("gdb", "--script").stdout.strip()
    commands = [line, line, preload(), "run use_after_free", "dz rerun free"]
    *_, stop, rerun = plain_gdb(program("stops.c"), commands=commands)
    assert stop.count("It reads `account->balance`") == 1
    assert at("stops.c", "FREE") in rerun


def test_without_the_extension_gdb_stops_at_the_bug_too():
    commands = [preload(), "run double_free", "backtrace", "run use_after_free", SOURCE, "dz why"]
    _, _, trap, backtrace, fault, _, why = plain_gdb(program("stops.c"), commands=commands)
    assert "SIGTRAP" in trap
    assert at("stops.c", "AGAIN") in backtrace
    assert at("stops.c", "USE") in fault
    assert at("stops.c", "FREE") in section(why, "Freed")


def test_an_ide_is_told_where_the_program_stopped():
    script = [SOURCE, preload(), "run use_after_free", "run double_free"]
    lines = [f'-interpreter-exec console "{each}"' for each in script]
    done = subprocess.run(
        ["gdb", "-nx", "--interpreter=mi", program("stops.c")],
        input="\n".join([*lines, "-stack-info-frame", ""]),
        capture_output=True,
        text=True,
    )
    fault, call = re.findall(r"^\*stopped,.*", done.stdout, re.MULTILINE)
    assert 'func="audit"' in fault
    assert "frame={" in call
    assert "It reads `account->balance`" in done.stdout
    assert re.search(r'\^done,frame=.*func="double_free"', done.stdout)


def test_every_command_has_help_and_completion():
    names = [each.split()[0] for each in COMMANDS] + ["core"]
    typed = {
        "dz h": ["dz heap", "dz holders"],
        "dz rerun ": ["dz rerun alloc", "dz rerun free", "dz rerun overflow"],
        "dz object remem": ["dz object remembered"],
        "dz holders remem": ["dz holders remembered"],
        "dz break-free remem": ["dz break-free remembered"],
        "dz heap -": ["dz heap -all"],
    }
    commands = [SOURCE, "help function dz_freed", *(f"help dangzero {name}" for name in names)]
    commands += [f"complete {text}" for text in typed]
    _, _, function, *answers = plain_gdb(program("stops.c"), commands=commands)
    assert "$dz_freed(EXPR)" in function
    for name, text in zip(names, answers, strict=False):
        assert f"Usage: dangzero {name}" in text
    assert [each.splitlines() for each in answers[len(names) :]] == list(typed.values())


def test_without_a_process():
    for answer in plain_gdb(commands=[SOURCE, *EVERYTHING])[2:]:
        assert "there is no process" in answer


def test_without_the_runtime_a_crash_stops_as_ever():
    _, _, stop, *answers = plain_gdb(
        program("stops.c"), commands=[SOURCE, "run crash", *EVERYTHING]
    )
    assert "received signal SIGSEGV" in stop
    for answer in answers:
        assert "does not have the dangzero runtime" in answer


def test_with_a_runtime_of_another_version(tmp_path):
    magic = b"dangzero descriptor".ljust(24, b"\0")
    other = tmp_path / "libdangzero.so"
    other.write_bytes(RUNTIME.read_bytes().replace(magic + b"\1", magic + b"\2"))
    commands = [SOURCE, preload(other), "run use_after_free", *EVERYTHING]
    _, _, _, stop, *answers = plain_gdb(program("stops.c"), commands=commands)
    assert at("stops.c", "USE") in stop
    for answer in answers:
        assert "another version of the runtime" in answer


def test_a_stripped_runtime_serves_as_well(tmp_path):
    subprocess.run(["strip", "-o", tmp_path / RUNTIME.name, RUNTIME], check=True)
    commands = [SOURCE, preload(tmp_path / RUNTIME.name), "run double_free", "frame"]
    *_, stop, frame = plain_gdb(program("stops.c"), commands=commands)
    assert "It frees `account`, which points to the `struct account`" in stop
    assert at("stops.c", "AGAIN") in frame


def test_the_users_gdbinit_is_read_and_their_signals_come_back(dangzero, tmp_path):
    (tmp_path / ".gdbinit").write_text(
        "set output-radix 16\nhandle SIGBUS nostop print nopass\nset exec-wrapper env OWN=1\n"
    )
    commands = ["output 255", "continue", "info signals SIGBUS", "info breakpoints"]
    stop, number, _, signals, breakpoints = debug(
        dangzero, program("stops.c"), "use_after_free", commands=commands
    )
    assert "It reads `account->balance`" in stop
    assert number == "0xff"
    assert re.search(r"SIGBUS\s+No\s+Yes\s+No", signals)
    assert "No breakpoints" in breakpoints


def test_arguments_and_environment_reach_the_program(dangzero, backend, tmp_path):
    shell = shutil.copy("/bin/sh", tmp_path / "a=b 'c' $d")
    arguments = ["two words", "", "$HOME", "*", "it's", '"; touch x', "é"]
    script = 'printf "[%s]" "$@" "$KEPT" "${LINES-none}" > seen'
    dangzero.environment.pop("LINES", None)
    debug(
        dangzero, "--backend", backend, shell, "-c", script, "sh", *arguments, env={"KEPT": "1 2"}
    )
    assert (tmp_path / "seen").read_text() == "".join(f"[{a}]" for a in [*arguments, "1 2", "none"])


def test_source_and_paths_stay_text(dangzero, tmp_path):
    source = tmp_path / "né 1.c"
    text = (PROGRAMS / "stops.c").read_bytes().replace(b"/* FREE */", b"/* \x1b[2J\xff */")
    source.write_bytes(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"))
    (stop,) = debug(dangzero, compile_program(source), "use_after_free", env={"LC_ALL": "C"})
    assert "free(account); /* \\x1b[2J\\xff */\n" in section(stop, "Freed")
    assert "né 1.c:" in section(stop, "Freed")


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ([], 2, "Name a program"),
        (["--core", "/dev/null", "--pid", "1"], 2, "not both"),
        (["--core", "missing"], 2, "does not exist"),
        (["--pid", "99999999"], 125, "there is no process 99999999"),
        (["./missing"], 127, "not found"),
    ],
)
def test_bad_command_lines(dangzero, arguments, status, words):
    result = dangzero("gdb", "--batch", *arguments)
    assert result.status == status
    assert words in result.stderr


def test_without_gdb(dangzero):
    result = dangzero("gdb", program("stops.c"), env={"PATH": "/nowhere"})
    assert result.status == 125
    assert "apt-get install gdb" in result.stderr
