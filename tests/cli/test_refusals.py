"""A program that cannot be checked is refused with the reason, and is never called clean."""

import os
import re
import shutil

import pytest

from dangzero_cli.schema import OBSTACLES
from tests.cli.common import BUGS, LIBRARY_FLAGS, PROGRAMS
from tests.support import compile_program

NOBODY = 65534


def script(path, text):
    path.write_bytes(text.encode())
    path.chmod(0o755)
    return path


def assert_refused(result, status, reason):
    assert (result.status, result.stdout) == (status, "")
    assert reason in result.stderr
    assert "no findings" not in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize(
    ("source", "flags", "reason"),
    [
        (BUGS, ["-static"], "statically linked"),
        (BUGS, ["-static-pie"], "statically linked"),
        (BUGS, ["-m32"], "32-bit"),
        (BUGS, ["-Wl,--dynamic-linker=/lib/ld-musl-x86_64.so.1"], "musl"),
        (BUGS, ["-fsanitize=address"], "AddressSanitizer"),
        (BUGS, ["-fsanitize=address", "-static-libasan"], "AddressSanitizer"),
        (BUGS, ["-fsanitize=thread"], "ThreadSanitizer"),
        (BUGS, ["-fsanitize=leak"], "LeakSanitizer"),
        (PROGRAMS / "own_malloc.c", ["-s"], "its own malloc"),
    ],
)
def test_uncheckable_builds_are_refused_and_as_children_named_in_the_same_words(
    dangzero, source, flags, reason
):
    program = compile_program(source, *flags)

    refusal = dangzero.run(program)
    as_child = dangzero.run("sh", "-c", '"$0"; true', program)

    assert_refused(refusal, 125, reason)
    what, cure = re.search(r": (it .*)\n +(.*)\.\n", refusal.stderr).groups()
    if "-static-libasan" in flags:  # it exports no name by which the runtime could tell
        what, cure = OBSTACLES["OWN_MALLOC"]
    assert f"{what}; {cure}".lower() in as_child.stderr.lower()


def test_a_refusal_replaces_the_last_clean_verdict(dangzero, bugs):
    dangzero("run", "--out", "out", bugs)
    dangzero("run", "--out", "out", compile_program(BUGS, "-static"))

    report = dangzero.report()

    assert (report["verdict"], report["runs"][0]["exit"]) == ("nothing was checked", 125)
    assert "statically linked" in report["runs"][0]["warnings"][0]


def test_undefined_behaviour_sanitizer_is_no_obstacle(dangzero):
    program = compile_program(BUGS, "-fsanitize=undefined")

    assert dangzero.run(program, "read").finding["kind"] == "use-after-free"


def test_another_architecture(dangzero, bugs, tmp_path):
    aarch64 = (183).to_bytes(2, "little")
    with open(shutil.copy(bugs, tmp_path / "arm"), "r+b") as file:
        os.pwrite(file.fileno(), aarch64, 18)

    assert_refused(dangzero.run("./arm"), 125, "another architecture")


def test_setuid(dangzero, bugs, tmp_path):
    program = "/usr/bin/passwd"
    if os.geteuid() == 0:
        program = shutil.copy(bugs, tmp_path)
        os.chown(program, NOBODY, NOBODY)
        os.chmod(program, 0o4755)

    assert_refused(dangzero.run(program, "--help"), 125, "setuid")


def test_setuid_to_oneself_gains_nothing_and_is_checked(dangzero, bugs, tmp_path):
    os.chmod(shutil.copy(bugs, tmp_path), 0o4755)

    assert dangzero.run("./bugs", "read").status == 66


@pytest.mark.parametrize("first_line", ["#!{}/bugs", "#! /usr/bin/env -S bugs read"])
def test_a_script_is_judged_by_its_interpreter(dangzero, tmp_path, first_line):
    shutil.copy(compile_program(BUGS, "-static"), tmp_path)
    script(tmp_path / "job", first_line.format(tmp_path) + "\n")

    result = dangzero.run("./job", env={"PATH": f"{tmp_path}:{os.defpath}"})

    assert_refused(result, 125, f"its interpreter {tmp_path}/bugs is statically linked")


@pytest.mark.parametrize("first_line", ["#!/bin/sh\n", "#!/usr/bin/env sh\n", ""])
def test_a_shell_script_is_checked(dangzero, bugs, tmp_path, first_line):
    script(tmp_path / "job", f'{first_line}"$@"\n')

    assert dangzero.run("./job", bugs, "read").status == 66


def test_a_program_started_through_the_loader_is_checked(dangzero, bugs):
    assert dangzero.run("/lib64/ld-linux-x86-64.so.2", bugs, "read").status == 66


def test_a_missing_program(dangzero, bugs, tmp_path):
    shutil.copy(bugs, tmp_path)
    script(tmp_path / "dos", "#!/bin/sh\r\ntrue\r\n")

    assert_refused(dangzero.run("./absent"), 127, "./absent: not found")
    assert_refused(dangzero.run(""), 127, "not found")
    assert_refused(dangzero.run("bugs"), 127, "Did you mean ./bugs?")
    assert_refused(dangzero.run("./dos"), 127, "CRLF")


def test_what_is_not_executable(dangzero, bugs, tmp_path):
    (tmp_path / "text").write_text("true\n")
    script(tmp_path / "noise", "\0\1\2")
    script(tmp_path / "cut", "").write_bytes(bugs.read_bytes()[:100])

    assert_refused(dangzero.run("./text"), 126, "not executable")
    assert_refused(dangzero.run(tmp_path), 126, "is a directory")
    assert_refused(dangzero.run("./noise"), 126, "Exec format error")
    assert_refused(dangzero.run("./cut"), 126, "damaged")


def test_a_program_that_never_reaches_the_runtime_is_not_clean(dangzero):
    flags = [*LIBRARY_FLAGS, "-Wl,-soname,libnowhere.so"]
    library = compile_program(PROGRAMS / "greeter.c", *flags)
    result = dangzero.run(compile_program(BUGS, "-Wl,--no-as-needed", library))

    assert_refused(result, 125, "nothing was checked")
    assert not result.run["checked"]


def test_a_child_that_cannot_be_checked_is_a_warning(dangzero):
    program = compile_program(PROGRAMS / "own_malloc.c", "-s")
    result = dangzero.run("sh", "-c", '"$0"; true', program)

    assert (result.status, result.stdout) == (0, "done\n")
    assert str(program) in " ".join(result.run["warnings"])
    assert "no findings in what was checked" in result.stderr
