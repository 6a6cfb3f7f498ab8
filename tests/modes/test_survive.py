"""--mode survive: bugs do no harm and are reported, and cold objects cost little."""

from pathlib import Path

import pytest

from tests.native.batch import run_batch
from tests.native.settings import Setting
from tests.support import compile_program, marked_line, site

PROGRAMS = Path(__file__).with_name("programs")
ABSORBED = PROGRAMS / "absorbed.c"
TINY_HOT_SET = {"DANGZERO_HOT_PAGES": "100"}
SMALL, MEDIUM = 28, 3000
PAGE_KIB = 4


def survive(dangzero, name, *arguments, backend="host", env=TINY_HOT_SET, **options):
    program = compile_program(PROGRAMS / f"{name}.c")
    flags = ("--mode", "survive", "--backend", backend)
    return dangzero.run(*flags, program, *arguments, env=env, **options)


def assert_silent(result):
    assert (result.status, result.findings, result.run["warnings"]) == (0, [], []), result


@pytest.mark.parametrize(
    ("bug", "size", "kind", "offset", "noticed"),
    [
        ("byte", SMALL, "heap-overflow", SMALL, "free"),
        ("byte", 20000, "heap-overflow", 20000, "free"),
        ("word", SMALL, "heap-overflow", SMALL, "compaction"),
        ("pages", SMALL, "heap-overflow", SMALL, "compaction"),
        ("pages", MEDIUM, "heap-overflow", MEDIUM, "free"),
        ("below", SMALL, "heap-overflow", -2, "free"),
        ("exit", MEDIUM, "heap-overflow", MEDIUM + 1, "exit"),
        ("interior", SMALL, "invalid-free", 8, None),
        ("twice", SMALL, "double-free", 0, None),
        ("realloc", SMALL, "double-free", 0, None),
        ("write", MEDIUM, "use-after-free", 5, "exit"),
        ("write", SMALL, "use-after-free", 5, "exit"),
        ("late-write", SMALL, "use-after-free", 5, "compaction"),
    ],
)
def test_a_bug_is_absorbed_and_reported(dangzero, bug, size, kind, offset, noticed):
    hot_set = TINY_HOT_SET if noticed == "compaction" else {}

    result = survive(dangzero, "absorbed", bug, size, env=hot_set)

    finding = result.finding
    assert result.stdout == "survived\n"
    assert (finding["kind"], finding["absorbed"], finding["count"]) == (kind, True, 1)
    assert finding["object"] == {"size": size, "offset": offset}
    assert finding["noticed"] == noticed
    assert site(finding["stacks"]["alloc"], ABSORBED)["line"] == marked_line(ABSORBED, "ALLOC")
    if kind in ("use-after-free", "double-free"):
        assert site(finding["stacks"]["free"], ABSORBED)["line"] == marked_line(ABSORBED, "FREE")


def test_a_free_of_the_stack_is_absorbed(dangzero):
    result = survive(dangzero, "absorbed", "stack", SMALL)
    assert result.stdout == "survived\n"
    assert (result.finding["region"], result.finding["absorbed"]) == ("stack", True)


@pytest.mark.usefixtures("guest")
def test_bugs_are_absorbed_in_the_guest(dangzero):
    setting = Setting("kml", ("--backend", "kml", "--mode", "survive"), TINY_HOT_SET)
    bugs = {"pages": "heap-overflow", "twice": "double-free", "late-write": "use-after-free"}
    commands = [[compile_program(ABSORBED), bug, SMALL] for bug in bugs]

    _, outcomes = run_batch(dangzero, setting, commands)

    assert [(each.status, each.stdout) for each in outcomes] == [(0, "survived\n")] * len(bugs)
    assert [each.finding["kind"] for each in outcomes] == list(bugs.values())


def test_freed_objects_last_while_anything_leads_to_them(dangzero, backend):
    result = survive(dangzero, "premature", backend=backend, env={"DANGZERO_RECLAIM_AFTER": "1000"})
    assert_silent(result)
    assert result.run["scans"]["count"] > 4


def test_places_and_offsets_are_random(dangzero):
    first, second = survive(dangzero, "layout"), survive(dangzero, "layout")
    assert_silent(first)
    assert not set(first.stdout.split()) & set(second.stdout.split())


def test_cold_objects_serve_the_kernel_threads_and_forks(dangzero, backend):
    assert_silent(survive(dangzero, "cold_objects", backend=backend))


def test_nothing_goes_cold_while_the_kernel_may_write_by_itself(dangzero):
    result = survive(dangzero, "cold_objects", "aio")
    assert (result.status, result.findings) == (0, []), result
    assert "io_uring or kernel AIO" in result.stderr


def test_memory_stays_far_below_a_page_for_each_object(dangzero):
    objects = 100_000

    result = survive(dangzero, "hot_set", objects, env={})

    assert_silent(result)
    allocating, rewriting = map(int, result.stdout.split())
    assert allocating < objects * PAGE_KIB / 8
    assert rewriting < objects * PAGE_KIB / 3


@pytest.mark.parametrize(
    ("limit", "warning"), [("--as=200000000", "lie packed"), ("--fsize=1000000", "cannot compact")]
)
def test_it_goes_on_at_a_limit(dangzero, limit, warning):
    program = compile_program(PROGRAMS / "hot_set.c")

    result = dangzero.run("--mode", "survive", "prlimit", limit, program, 5000)

    assert (result.status, result.findings) == (0, []), result
    assert warning in result.stderr
