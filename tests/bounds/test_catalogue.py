"""Every sink, side and allocator, judged against Valgrind."""

import json
import subprocess
from functools import cache
from typing import NamedTuple

import pytest

from tests.native.cases import build
from tests.native.settings import HOST, KML, on

BUILDS = {"O0": ("-fno-builtin",), "fortified": ("-O2", "-D_FORTIFY_SOURCE=3")}
VALGRIND = ("valgrind", "--error-limit=no", "--undef-value-errors=no", "--redzone-size=64")
RUNS = {"default": (), "after": ("--bounds", "after"), "before": ("--bounds", "before")}


class Case(NamedTuple):
    name: str
    access: str
    size: int
    offset: int

    @property
    def is_twin(self):
        return "/twin/" in self.name


def program(flags):
    return build("bounds/catalogue.cpp", *BUILDS[flags])


def rows(*command):
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return [line.split() for line in output.splitlines()]


@cache
def cases():
    listed = rows(program("O0"), "list")
    return [Case(name, access, int(size), int(offset)) for name, access, size, offset in listed]


def found_by_valgrind(flags):
    return {name for name, errors in rows(*VALGRIND, program(flags), "judged") if int(errors)}


def first_findings(dangzero, setting, flags, chosen, *options):
    """{case: its first finding}. Reports merge findings, so this reads the journal."""
    names = "\n".join(case.name for case in chosen)
    result = setting.run(dangzero, *options, program(flags), "forked", input=names)
    pids = dict(map(str.split, result.stdout.splitlines()))
    lines = (result.directory / "journal").read_bytes().replace(b"\0", b"").splitlines()
    events = [json.loads(line[line.index(b'{"event"') :]) for line in lines if b'{"event"' in line]
    by_pid = {str(each["pid"]): each for each in reversed(events) if each["event"] == "finding"}
    return {case: by_pid[pids[case.name]] for case in chosen if pids[case.name] in by_pid}


def is_described(case, finding):
    if case.access == "free":
        return (finding["kind"], finding["object"]["size"]) == ("mismatched-free", case.size)
    if finding["kind"] != "heap-overflow" or not finding["object"]:
        return False
    size, offset = finding["object"]["size"], finding["object"]["offset"]
    # A canary or a guard shows some byte on the right side. A check in libc shows the first.
    is_placed = offset < 0 if case.offset < 0 else offset >= size
    is_exact = offset == case.offset or case.name.startswith("direct/")
    return size == case.size and finding["access"] == case.access and is_placed and is_exact


def assert_described(found):
    wrong = {
        case.name: (finding["kind"], finding["access"], finding["object"])
        for case, finding in found.items()
        if not is_described(case, finding)
    }
    assert not wrong, "\n".join(map(str, wrong.items()))


def judge(dangzero, setting, flags, bugs):
    """The cases that no run finds."""
    found = first_findings(dangzero, setting, flags, bugs)
    # A store that skips its own canary shows in whichever one it lands on; a guard places it.
    found = {case: each for case, each in found.items() if "store_index/far" not in case.name}
    assert_described(found)
    direct = [case for case in bugs if case.name.startswith("direct/")]
    assert [case.name for case in bugs if case not in found and case not in direct] == []
    for side in ("after", "before"):
        guarded = [case for case in direct if f"{side}/" in case.name]
        found_at_guard = first_findings(dangzero, setting, flags, guarded, "--bounds", side)
        assert_described(found_at_guard)
        found |= found_at_guard
    return {case.name for case in bugs if case not in found}


def reads_in_padding(bugs):
    """The objects from malloc and realloc end 8 bytes short of a multiple of 16."""
    return {
        case.name
        for case in bugs
        if case.name.startswith("direct/load") and "/after/" in case.name and case.size % 16
    }


@pytest.mark.parametrize("flags", BUILDS)
def test_we_miss_nothing_that_valgrind_finds_but_a_read_in_the_padding(dangzero, flags):
    bugs = [case for case in cases() if not case.is_twin]
    theirs = found_by_valgrind(flags)
    assert theirs <= {case.name for case in bugs}, "a twin is not correct"
    # It does not compare the size or the alignment of a delete.
    assert {case.name for case in bugs if case.access != "free"} <= theirs, "a case has no bug"
    assert judge(dangzero, HOST, flags, bugs) == reads_in_padding(bugs)


@on(KML)
def test_the_guest_finds_the_same(dangzero, setting):
    """A fork is dear there, so each sink of libc has one allocator."""
    bugs = [case for case in cases() if not case.is_twin]
    bugs = [each for at, each in enumerate(bugs) if each.name.startswith("direct") or at % 11 == 0]
    assert judge(dangzero, setting, "fortified", bugs) == reads_in_padding(bugs)


@on(HOST, KML)
@pytest.mark.parametrize("options", RUNS.values(), ids=RUNS)
def test_the_twins_are_clean(dangzero, setting, options):
    script = " && ".join(f"{program(flags)} twins" for flags in BUILDS)
    result = setting.run(dangzero, *options, "sh", "-c", script)
    assert (result.status, result.findings) == (0, []), result
    assert len(result.stdout.splitlines()) == 2 * sum(case.is_twin for case in cases())
