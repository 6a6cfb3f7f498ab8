"""A use-after-free says what still points to the object."""

import pytest

from tests.native.cases import assert_marked, build
from tests.native.settings import BACKENDS, HOST, on

POINTS_TO = 4  # no other copy of the pointer leads to this offset


def planted_holders(dangzero, place, setting=HOST):
    result = setting.run(dangzero, build("holders/held.c"), place)
    return [each for each in result.finding["holders"] if each["points_to"] == POINTS_TO]


@pytest.mark.parametrize(
    ("place", "expected"),
    [
        ("global", {"kind": "global", "name": "global_root"}),
        ("tls", {"kind": "global", "thread": 1}),
        ("thread-tls", {"kind": "global", "thread": 2}),
        ("mmap", {"kind": "global", "name": None, "thread": None}),
        ("stack", {"kind": "stack", "thread": 1}),
        ("thread-stack", {"kind": "stack", "thread": 2}),
        ("register", {"kind": "register", "thread": 2, "name": "r13"}),
        ("large-object", {"kind": "heap", "size": 1 << 20, "offset": 16}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_kind_of_holder_is_named(dangzero, place, expected):
    (holder,) = planted_holders(dangzero, place)
    assert {key: holder[key] for key in expected} == expected


@on(*BACKENDS)
def test_a_heap_holder_has_its_allocation_stack_and_offset(dangzero, setting):
    (holder,) = planted_holders(dangzero, "object", setting)
    assert (holder["kind"], holder["size"], holder["offset"]) == ("heap", 64, 16)
    assert_marked(holder["alloc"], "roots.h", "CONTAINER")


def test_no_holder_is_made_up(dangzero):
    assert planted_holders(dangzero, "nowhere") == []
    holders = dangzero.run(build("holders/dead_holder.c")).finding["holders"]
    assert {holder["kind"] for holder in holders} == {"register"}


def test_many_holders_are_counted_and_the_first_are_listed(dangzero):
    result = dangzero.run(build("holders/many.c"))
    assert len(result.finding["holders"]) == 32
    assert 1000 <= result.finding["holders_total"] < 1020
    assert "watchers[1]" in result.stderr
