"""dangzero.h: a pool's chunks are checked like any other object."""

import subprocess
from pathlib import Path

import pytest

from tests.native.cases import MARKS
from tests.support import ROOT, compile_program, marked_lines, site

PROGRAMS = Path(__file__).with_name("programs")
BUGS = PROGRAMS / "pool_bugs.c"
STRICT = ("-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Wconversion", "-Werror")


def lines_of(finding, source):
    return {mark: site(finding["stacks"][role], source)["line"] for role, mark in MARKS.items()}


def run_bug(dangzero, *options, bug, **settings):
    return dangzero.run(*options, compile_program(BUGS), bug, **settings)


@pytest.mark.parametrize(
    "command",
    [
        "gcc -std=c89",
        "gcc -O2 -fno-pie -no-pie",
        "clang -std=c11 -O2",
        "g++ -xc++ -std=c++98 -fno-pie -no-pie",
        "clang++ -xc++ -std=c++20 -Wold-style-cast -Wzero-as-null-pointer-constant",
        "gcc -DDANGZERO_DISABLE",
    ],
)
def test_the_header_stands_alone(dangzero, command):
    include = dangzero("--include-dir").stdout.strip()
    program = dangzero.cwd / "program"
    source = PROGRAMS / "header_alone.c"
    subprocess.run([*command.split(), *STRICT, "-I", include, source, "-o", program], check=True)

    result = dangzero.run(program)

    assert subprocess.check_output([program], text=True) == "inert\n"
    assert (result.status, result.stdout) == (0, "inert\n" if "DISABLE" in command else "active\n")


def test_the_header_is_inert_in_a_static_program():
    program = compile_program(PROGRAMS / "header_alone.c", "-static")
    assert subprocess.check_output([program], text=True) == "inert\n"


@pytest.mark.parametrize("mode", ["harden", "survive"])
def test_modes_without_aliases_hand_out_the_chunk_itself(dangzero, mode):
    result = dangzero.run("--mode", mode, compile_program(PROGRAMS / "header_alone.c"))
    assert (result.status, result.stdout) == (0, "inert\n")


@pytest.mark.parametrize(
    ("name", "wrong_answer", "revoker", "holder"),
    [
        ("slab.c", "last active: beta\n", "dangzero_pool_free", "last_active"),
        ("arena.cpp", "first request: /logout\n", "dangzero_pool_free_all", "first_path"),
    ],
)
def test_example(dangzero, backend, name, wrong_answer, revoker, holder):
    source = ROOT / "examples/pools" / name
    program = compile_program(source)

    result = dangzero.run("--backend", backend, program)

    assert subprocess.check_output([program], text=True) == wrong_answer
    finding = result.finding
    assert (finding["kind"], finding["access"]) == ("use-after-free", "read")
    assert "pool object" in result.stderr
    assert finding["stacks"]["alloc"][0]["function"] == "dangzero_pool_alloc"
    assert finding["stacks"]["free"][0]["function"] == revoker
    for role, mark in MARKS.items():
        assert marked_lines(source)[mark] in [frame["line"] for frame in finding["stacks"][role]]
    assert holder in [place["name"] for place in finding["holders"]]


@pytest.mark.parametrize(
    "options", ["--leaks", "--sample", "--keep-going", "--mode survive", "--backend kml --leaks"]
)
def test_correct_pools_are_left_alone(dangzero, request, options):
    if "kml" in options:
        request.getfixturevalue("guest")
    program = compile_program(PROGRAMS / "pool_correct.c")

    result = dangzero.run(*options.split(), program, env={"DANGZERO_RECLAIM_AFTER": "500"})

    assert subprocess.run([program], check=False).returncode == 0
    assert (result.status, result.findings) == (0, []), result


@pytest.mark.parametrize("bug", ["late", "large", "forked"])
def test_a_returned_object_keeps_its_history(dangzero, bug):
    result = run_bug(dangzero, bug=bug, env={"DANGZERO_RECLAIM_AFTER": "500"})

    assert result.finding["kind"] == "use-after-free"
    assert lines_of(result.finding, BUGS) == marked_lines(BUGS)
    assert result.finding["pool"] == int(result.stdout)
    assert result.finding["object"] == {"size": 100000 if bug == "large" else 40, "offset": 4}
    assert bug != "late" or result.run["scans"]["count"] > 0


@pytest.mark.parametrize(
    ("bug", "kind", "offset"),
    [
        ("overrun", "heap-overflow", 40),
        ("twice", "double-free", 0),
        ("interior", "invalid-free", 8),
        ("to-heap", "invalid-free", 0),
    ],
)
def test_other_bugs_are_found_and_can_be_passed(dangzero, bug, kind, offset):
    result = run_bug(dangzero, "--keep-going", bug=bug)

    pool, last_line = result.stdout.splitlines()
    found = {finding["kind"]: finding for finding in result.findings}
    assert last_line == "went on"
    # The call that frees too early is one bug, whether a second free or a use comes of it.
    hits = {kind: 2} if bug == "twice" else {kind: 1, "use-after-free": 1}
    assert {name: finding["count"] for name, finding in found.items()} == hits
    assert (found[kind]["pool"], found[kind]["object"]["offset"]) == (int(pool), offset)


def test_a_holder_is_the_object_and_not_its_chunk(dangzero):
    holders = run_bug(dangzero, bug="held").finding["holders"]
    assert [place["offset"] for place in holders if place["kind"] == "heap"] == [24]


def test_gdb_tells_the_story(dangzero, backend):
    source = ROOT / "examples/pools/slab.c"

    result = dangzero(
        *("gdb", "--backend", backend, "--batch", "-ex", "dz object last_active"),
        compile_program(source),
    )

    assert "use-after-free" in result.stdout
    assert result.stdout.count("dangzero_pool_free") >= 2
    assert f"slab.c:{marked_lines(source)['FREE']}" in result.stdout
