"""Suppressions in real runs, with files that we and Valgrind write."""

import re
import subprocess
from pathlib import Path

import pytest

from tests.support import compile_program
from tests.symbols.helpers import LIBC, PROGRAMS, module_of

FIXTURE = Path(__file__).parent / "fixtures/format-1.supp"
ACCESSES = ["reads", "writes", "measures", "searches", "copies", "compares", "prints"]
EVERY_BUG = [*ACCESSES, "frees_twice", "frees_inside", "sends", "opens", "streams", "leaks"]
ENTRY = re.compile(r"^\{$.*?^\}$", re.MULTILINE | re.DOTALL)


def program(name="bugs.c"):
    return compile_program(PROGRAMS / name, "-fno-builtin", "-gdwarf-4")


def valgrind(*arguments):
    command = ["valgrind", "-q", "--leak-check=full", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=True).stderr


def save_entries(output, path):
    path.write_text("\n".join(ENTRY.findall(output)))
    return path


def functions_of(finding):
    return {frame["function"] for stack in finding["stacks"].values() for frame in stack}


def test_each_entry_of_the_fixture_hides_its_bug_and_is_counted(dangzero):
    bugs = ["reads", "reads", "measures", "frees_twice", "sends", "writes", "searches", "compares"]

    result = dangzero.run("--leaks", "--suppressions", FIXTURE, program(), *bugs, "leaks")

    assert (result.status, result.stdout, result.findings) == (0, "finished\n", []), result
    assert re.search(r"\d+ suppressed", result.stderr)
    assert result.run["suppressions"].keys() == {
        *("any width", "string function", "second free", "system call", "lost copies"),
        *("by use", "by free", "by allocation"),
    }
    assert result.run["suppressions"]["any width"] == 2


def test_an_entry_for_one_caller_does_not_hide_the_same_access_from_another(dangzero, tmp_path):
    (tmp_path / "one.supp").write_text("{\none\nMemcheck:Addr1\nfun:strlen\nfun:measures\n}")

    result = dangzero.run("--suppressions", "one.supp", program(), "measures", "prints")

    assert result.run["suppressions"].keys() == {"one"}
    assert "prints" in functions_of(result.finding)


def test_a_bug_that_no_entry_covers_still_fails_the_run(dangzero):
    result = dangzero.run("--suppressions", FIXTURE, program(), "reads", "frees_inside")

    assert (result.status, result.finding["kind"]) == (66, "invalid-free")


@pytest.mark.parametrize("name", ["bugs.c", "widgets.cpp"])
def test_what_valgrind_generates_hides_the_same_bugs_here(dangzero, tmp_path, name):
    command = [program(name), *EVERY_BUG]
    file = save_entries(valgrind("--gen-suppressions=all", *command), tmp_path / "valgrind.supp")

    result = dangzero.run("--leaks", "--suppressions", file, *command)

    assert (result.status, result.findings) == (0, []), result
    assert result.run["suppressed"] >= 10


def test_valgrinds_entries_match_without_libcs_debug_package_too(dangzero, tmp_path):
    libc = bytearray(Path(LIBC).read_bytes())
    libc[libc.index(bytes.fromhex(module_of(LIBC).build_id))] ^= 1  # no debug file has this id
    (tmp_path / "libc.so.6").write_bytes(libc)
    command = [program(), "measures", "searches", "copies", "compares"]
    file = save_entries(valgrind("--gen-suppressions=all", *command), tmp_path / "valgrind.supp")
    with_this_libc = ["env", f"LD_LIBRARY_PATH={tmp_path}"]

    plain = dangzero.run(*with_this_libc, *command)
    suppressed = dangzero.run("--suppressions", file, *with_this_libc, *command)

    innermost = plain.finding["stacks"]["access"][0]
    assert (innermost["function"], innermost["line"]) == ("strlen", None)
    assert (suppressed.status, suppressed.findings) == (0, []), suppressed


@pytest.mark.parametrize("name", ["bugs.c", "widgets.cpp"])
def test_what_we_generate_hides_every_finding(dangzero, tmp_path, name):
    command = ["--leaks", program(name), *EVERY_BUG]
    first = dangzero.run("--keep-going", "--gen-suppressions", *command)
    file = save_entries(first.stderr, tmp_path / "ours.supp")

    second = dangzero.run("--suppressions", file, *command)

    assert len(ENTRY.findall(first.stderr)) >= len(first.findings) > 3
    assert (second.status, second.findings) == (0, []), second


def test_what_we_generate_hides_only_its_own_bug_here_and_in_valgrind(dangzero, tmp_path):
    hidden = ["measures", "frees_twice"]
    first = dangzero.run("--keep-going", "--gen-suppressions", program(), *hidden)
    file = save_entries(first.stderr, tmp_path / "ours.supp")

    ours = dangzero.run("--suppressions", file, program(), *hidden, "writes")
    theirs = valgrind(f"--suppressions={file}", program(), *hidden, "writes")

    assert "writes" in functions_of(ours.finding)
    assert re.findall(r"Invalid \w+", theirs) == ["Invalid write"]


def test_a_syntax_error_stops_the_run_before_the_program_starts(dangzero, tmp_path):
    (tmp_path / "team.supp").write_text("{\nname\nMemcheck:Addr4\nfunction:main\n}\n")

    result = dangzero.run("--suppressions", FIXTURE, "--suppressions", "team.supp", program())

    assert (result.status, result.stdout) == (2, "")
    assert "team.supp:4: expected a frame" in result.stderr
