"""Canaries and guard pages."""

import pytest

from tests.native.batch import run_batch
from tests.native.cases import FINDING_STATUS, assert_marked, build
from tests.native.settings import BACKENDS, EVERY_MECHANISM, HARDEN, HOST, on


@pytest.mark.parametrize("size", [24, 200_000])
@pytest.mark.parametrize(
    ("then", "noticed"), [("free", "free"), ("realloc", "free"), ("exit", "exit")]
)
def test_a_one_byte_overrun_has_its_offset_and_allocation_stack(dangzero, size, then, noticed):
    result = dangzero.run(build("overflow/one_byte.c"), size, then)
    assert result.status == FINDING_STATUS, result
    finding = result.finding
    assert finding["kind"] == "heap-overflow"
    assert finding["object"] == {"size": size, "offset": size}
    assert_marked(finding["stacks"]["alloc"], "overflow/one_byte.c", "ALLOC")
    assert finding["noticed"] == noticed


@on(*BACKENDS, HARDEN)
def test_it_is_found_at_every_size(dangzero, setting):
    result = setting.run(dangzero, build("overflow/every_size.c"))
    assert (result.run["program_exit"], result.stdout) == (0, "")
    assert {finding["kind"] for finding in result.findings} == {"heap-overflow"}


@pytest.mark.parametrize("process", ["alone", "threaded"])
def test_freeing_a_neighbour_shows_it(dangzero, process):
    finding = dangzero.run(build("overflow/neighbour.c"), process).finding
    assert (finding["kind"], finding["noticed"]) == ("heap-overflow", "neighbour")
    assert finding["object"] == {"size": 24, "offset": 24}
    assert_marked(finding["stacks"]["alloc"], "overflow/neighbour.c", "ALLOC")


@on(*EVERY_MECHANISM)
def test_running_off_an_object_is_blamed_on_that_object(dangzero, subtests, setting):
    sizes = {"overflow/past_large.c": 50 * 4096, "overflow/onto_dead_page.c": 24}
    _, outcomes = run_batch(dangzero, setting, [[build(source)] for source in sizes])
    for (source, size), outcome in zip(sizes.items(), outcomes, strict=True):
        with subtests.test(source):
            finding = outcome.finding
            assert (finding["kind"], finding["access"]) == ("heap-overflow", "read")
            assert finding["object"]["size"] == size <= finding["object"]["offset"]
            assert_marked(finding["stacks"]["access"], source, "USE")
            assert_marked(finding["stacks"]["alloc"], source, "ALLOC")


@on(HOST, HARDEN)
def test_canaries_differ_from_run_to_run(dangzero, setting):
    _, outcomes = run_batch(dangzero, setting, [[build("overflow/canaries.c")]] * 8)
    assert len({outcome.stdout for outcome in outcomes}) > 1
