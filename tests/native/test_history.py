"""What a finding tells of the object's life, and at what scale."""

import pytest

from tests.native.cases import FINDING_STATUS, Bug, build
from tests.native.settings import BACKENDS, on


@on(*BACKENDS)
@pytest.mark.parametrize(
    ("source", "objects"),
    [("detect/ten_million_later.c", 10_000_000), ("detect/two_million_live.c", 2_000_000)],
)
def test_the_right_object_is_named_among_millions(dangzero, setting, source, objects):
    result = setting.run(dangzero, build(source, "-O2"))
    assert result.status == FINDING_STATUS, result
    Bug().assert_matches(result.finding, source)
    Bug().assert_object(result.finding)
    assert result.run["coverage"]["protected"] == result.run["coverage"]["objects"] >= objects
    assert result.run["warnings"] == []


def test_it_says_how_many_allocations_ago_the_object_died(dangzero):
    result = dangzero.run(build("detect/write_after_reuse.c"))
    serials = result.finding["serials"]
    assert serials["access"] - serials["free"] == 1000
    assert "1,000 allocations earlier" in result.stderr


def test_threads_are_numbered_in_order_of_creation(dangzero):
    result = dangzero.run(build("threads/three_threads.c"))
    assert result.finding["threads"] == {"alloc": 2, "free": 3, "access": 1}


@pytest.mark.parametrize(
    ("source", "allocator", "releaser"),
    [
        ("detect/read.c", "malloc", "free"),
        ("detect/write_after_reuse.c", "calloc", "free"),
        ("detect/aligned.c", "aligned_alloc", "free"),
        ("detect/page_aligned.c", "posix_memalign", "free"),
        ("detect/realloc_same_size.c", "malloc", "realloc"),
    ],
)
def test_the_entry_point_is_the_only_frame_of_ours(dangzero, source, allocator, releaser):
    stacks = dangzero.run(build(source)).finding["stacks"]
    assert [frame["function"] for frame in stacks["alloc"][:2]] == [allocator, "main"]
    assert [frame["function"] for frame in stacks["free"][:2]] == [releaser, "main"]
    assert stacks["access"][0]["function"] == "main"


@pytest.mark.parametrize(
    ("source", "region"),
    [
        ("detect/free_stack.c", "stack"),
        ("detect/free_global.c", "global"),
        ("detect/free_interior.c", "heap"),
        ("detect/free_wild.c", "unknown"),
    ],
)
def test_an_invalid_free_says_where_the_pointer_leads(dangzero, source, region):
    assert dangzero.run(build(source)).finding["region"] == region


@pytest.mark.parametrize(
    ("options", "depth"), [((), 64), (("--frames", 3), 3), (("--frames", 60), 60)]
)
def test_stacks_are_as_deep_as_asked(dangzero, options, depth):
    stacks = dangzero.run(*options, build("detect/deep.c", "-O2")).finding["stacks"]
    for stack in stacks.values():
        assert len([each for each in stack if each["module"] and not each["inlined"]]) == depth


def test_without_frames_the_bug_is_still_found(dangzero):
    finding = dangzero.run("--frames", 0, build("detect/read.c")).finding
    Bug().assert_object(finding)
    assert not any(frame["module"] for frame in finding["stacks"]["alloc"])


def test_a_stack_goes_on_through_a_signal_frame(dangzero):
    finding = dangzero.run(build("signals/blocked.c"), "handler-mask").finding
    functions = [frame["function"] for frame in finding["stacks"]["access"]]
    assert functions[:2] == ["use_dangling", "in_handler"]
    assert "main" in functions


@on(*BACKENDS)
def test_coverage_counts_each_object_once_over_all_processes(dangzero, setting):
    def count(objects):
        twice = f'"$0" {objects}; "$0" {objects}'
        return setting.run(dangzero, "sh", "-c", twice, build("interface/counted.c")).run[
            "coverage"
        ]

    fewer, more = count(1000), count(2234)
    assert more["objects"] - fewer["objects"] == 2 * 1234
    assert more["protected"] == more["objects"]
