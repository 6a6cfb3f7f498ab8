"""--sample: hot sites back off, and cold ones stay protected."""

import pytest

from tests.native.cases import Bug, build
from tests.native.settings import KML, SAMPLE, on


def assert_cold_object(finding):
    Bug(stacks=("access", "free")).assert_matches(finding, "sample/cold_site.c")
    assert "handle_error" in [frame["function"] for frame in finding["stacks"]["alloc"]]


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("allocator", ["malloc", "xmalloc"])
def test_one_bad_object_from_a_cold_site_is_caught_among_ten_million(dangzero, allocator, level):
    result = SAMPLE.run(dangzero, build("sample/cold_site.c", level), allocator)
    assert_cold_object(result.finding)
    coverage = result.run["coverage"]
    assert coverage["objects"] > 9_990_000
    assert coverage["protected"] < coverage["objects"] / 100


@on(KML)
def test_it_works_in_the_guest(dangzero, setting):
    result = setting.run(dangzero, "--sample", build("sample/cold_site.c", "-O2"), "xmalloc")
    assert_cold_object(result.finding)


def test_a_hot_site_is_never_given_up(dangzero):
    result = SAMPLE.run(dangzero, build("sample/hot_site.c"))
    Bug().assert_matches(result.finding, "sample/hot_site.c")


def test_the_first_objects_of_a_site_are_all_protected(dangzero):
    coverage = SAMPLE.run(dangzero, build("interface/counted.c"), 8).run["coverage"]
    assert coverage["protected"] == coverage["objects"] >= 8


def test_coverage_says_what_share_was_protected(dangzero):
    result = SAMPLE.run(dangzero, build("interface/counted.c"), 1_000_000)
    coverage = result.run["coverage"]
    assert 1_000_000 <= coverage["objects"] < 1_000_010
    assert 0 < coverage["protected"] < 100_000
    assert f"{coverage['protected']:,}" in result.stderr
    assert any("sample" in warning for warning in result.run["warnings"])
