"""The findings about bounds in suppressions, in GDB and in every report."""

import subprocess

import pytest

from tests.gdb.driver import debug
from tests.native.cases import FINDING_STATUS, PROGRAMS, build
from tests.reports.formats import read_json, read_junit, read_sarif, written
from tests.support import marked_line

VALGRIND = ("valgrind", "-q", "--undef-value-errors=no", "--error-exitcode=9")
CASES = """
    libc/memcpy_from/after/malloc libc/strcpy_to/after/malloc libc/fprintf_s/after/malloc
    libc/fwrite/after/malloc libc/pwrite/after/malloc libc/strdup/after/malloc
    libc/wcslen/after/calloc release/free/wrong/new release/delete/wrong/new[]
"""


@pytest.fixture
def catalogue():
    return build("bounds/catalogue.cpp", "-fno-builtin")


def entries_in(text):
    return "".join("{\n" + part.partition("\n}\n")[0] + "\n}\n" for part in text.split("\n{\n")[1:])


def test_suppressions_pass_both_ways_between_us_and_valgrind(dangzero, catalogue):
    def valgrind(*options):
        command = [*VALGRIND, *options, catalogue, "forked"]
        return subprocess.run(command, input=CASES, capture_output=True, text=True).stderr

    ours, theirs = dangzero.cwd / "ours.supp", dangzero.cwd / "theirs.supp"
    first = dangzero.run("--gen-suppressions", "--keep-going", catalogue, "forked", input=CASES)
    assert first.status == FINDING_STATUS
    ours.write_text(entries_in(first.stderr))
    theirs.write_text(entries_in(valgrind("--gen-suppressions=all")))
    for file in (ours, theirs):
        result = dangzero.run("--suppressions", file, catalogue, "forked", input=CASES)
        assert (result.status, result.findings) == (0, []), result
        assert result.run["suppressed"] == len(CASES.split())
    left = valgrind(f"--suppressions={ours}")
    # Valgrind also wants the width of each load in a copy, which is its own affair.
    assert [words for words in ("Mismatched", "sink_fprintf", "sink_strcpy") if words in left] == []


def test_every_report_tells_them(dangzero, catalogue):
    names = "libc/memcpy_from/before/malloc release/delete-base/wrong/new"
    directory = dangzero.run(catalogue, "forked", input=names).directory
    told = [
        "read at offset -8 of a 40-byte object, in memcpy",
        "delete of a 72-byte object as if it had 8 bytes",
    ]
    readers = {"json": read_json, "sarif": read_sarif, "junit": read_junit, "html": bytes}
    for kind, read in readers.items():
        document = written(dangzero, kind, directory)
        read(document)
        assert [words for words in told if words.encode() not in document] == [], kind


def line_of(source, mark):
    return f"{source}:{marked_line(PROGRAMS / 'bounds' / source, mark)}"


def test_gdb_stops_in_the_call_to_libc(dangzero, backend):
    program = build("bounds/overruns.c", "-fno-builtin")
    stop, frame = debug(dangzero, "--backend", backend, program, "heartbleed", commands=["frame"])
    assert "heap-overflow: read at offset 24 of a 24-byte object, in memcpy" in stop
    assert "memcpy reads 200 bytes from offset 4 on" in stop
    assert line_of("overruns.c", "HEARTBLEED") in frame


def test_gdb_stops_at_a_mismatch_and_can_go_on(dangzero):
    program = build("bounds/operators.cpp")
    stop, frame, end = debug(dangzero, program, "wrongly", commands=["frame", "continue"])
    assert "mismatched-free: delete of a 24-byte object that new[] made" in stop
    assert line_of("operators.cpp", "USE") in frame
    assert "went on" in end


def test_gdb_stops_at_a_guard(dangzero):
    command = (build("bounds/guarded.c"), "read", "after")
    stop, frame, where = debug(
        dangzero, "--bounds", "after", *command, commands=["frame", "dz object object"]
    )
    assert "heap-overflow: read at offset 32 of a 32-byte object" in stop
    assert line_of("guarded.c", "USE") in frame
    assert "live 32-byte object" in where
