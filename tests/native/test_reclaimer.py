"""The reclaimer, with its threshold forced low."""

import os
import re

import pytest

from tests.native.batch import check_cases, run_batch
from tests.native.cases import Bug, Case, build
from tests.native.roots import ROOTS
from tests.native.settings import BACKENDS, EVERY_MECHANISM, HARDEN, HOST, MECHANISMS, on

REUSED = 3
FIRST_KERNEL_TO_WATCH_WRITES = (6, 7)
# The object's size, and enough allocations for the address of an unreachable one to come back.
SMALL = (24, 5000)
PAGE_SIZED = (4096, 1500)
LARGE = (262144, 1500)

RECLAIMING = [each.reclaiming() for each in BACKENDS]


def rooted(root, shape, offset):
    size, allocations = shape
    return Case("reclaim/rooted.c", (root, size, offset, allocations), Bug(size=size))


@on(*(each.reclaiming() for each in EVERY_MECHANISM))
def test_an_alias_that_nothing_points_to_is_used_again(dangzero, setting):
    commands = [rooted("nowhere", shape, 0).command for shape in (SMALL, PAGE_SIZED, LARGE)]
    result, outcomes = run_batch(dangzero, setting, commands)
    assert [outcome.status for outcome in outcomes] == [REUSED] * 3
    assert result.run["scans"]["count"] >= 3


@on(*RECLAIMING)
@pytest.mark.parametrize("offset", [0, 12, 24], ids=["start", "middle", "past-the-end"])
def test_a_pointer_in_any_root_keeps_the_whole_history(dangzero, subtests, setting, offset):
    check_cases(dangzero, subtests, setting, [rooted(root, SMALL, offset) for root in ROOTS])


@on(*(each.reclaiming() for each in EVERY_MECHANISM))
@pytest.mark.parametrize("shape", [PAGE_SIZED, LARGE], ids=["page-sized", "large"])
def test_a_pointer_to_any_page_keeps_a_bigger_object(dangzero, subtests, setting, shape):
    cases = [rooted("global", shape, offset) for offset in (0, shape[0] // 2, shape[0])]
    check_cases(dangzero, subtests, setting, cases)


@on(*RECLAIMING)
def test_a_pointer_that_moves_during_a_scan_is_not_missed(dangzero, subtests, setting):
    result = check_cases(dangzero, subtests, setting, [Case("reclaim/moving_pointer.c", bug=Bug())])
    assert result.run["scans"]["count"] >= 10


@on(HOST.reclaiming())
@pytest.mark.parametrize("how", ["resting", "moving"])
def test_big_mappings_are_read_while_other_threads_run(dangzero, subtests, setting, how):
    case = Case("reclaim/big_mapping.c", (how,), Bug())
    scans = check_cases(dangzero, subtests, setting, [case]).run["scans"]
    assert scans["count"] >= 10
    kernel = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
    can_watch = "uffd" in MECHANISMS and kernel >= FIRST_KERNEL_TO_WATCH_WRITES
    assert (scans["concurrent"] >= 10) == can_watch


@on(*RECLAIMING, HARDEN.reclaiming())
def test_stopping_the_world_is_invisible(dangzero, subtests, setting):
    names = ["waits", "whole_write", "busy_world", "awkward_mappings"]
    result = check_cases(dangzero, subtests, setting, [Case(f"reclaim/{name}.c") for name in names])
    assert result.run["scans"]["count"] >= 20
    assert result.run["warnings"] == []


@on(*(each.reclaiming(5000) for each in EVERY_MECHANISM))
@pytest.mark.parametrize("survivor_every", [0, 1000], ids=["steady", "scattered-survivors"])
def test_memory_and_mappings_stop_growing(dangzero, setting, survivor_every):
    result = setting.run(dangzero, build("reclaim/steady_state.c"), 300_000, survivor_every)
    early_kib, early_mappings, late_kib, late_mappings = map(int, result.stdout.split())
    assert late_kib - early_kib < 1024
    # With mprotect, which uffd starts with too, each live object splits a mapping.
    splits = 1000 if setting.mechanism in ("mprotect", "uffd") else 0
    assert late_mappings - early_mappings < 20 + splits
    assert result.run["coverage"]["protected"] == result.run["coverage"]["objects"]


def test_it_starts_by_itself_and_only_when_there_is_something_to_win(dangzero):
    program = build("interface/counted.c")
    assert HOST.run(dangzero, program, 1000).run["scans"]["count"] == 0
    assert HOST.run(dangzero, program, 1_000_000).run["scans"]["count"] > 0
