"""Kernels that lack a mechanism, and limits: the program goes on, and the loss is explained."""

from pathlib import Path

import pytest

from tests.native.cases import Bug, build
from tests.native.settings import HOST, MECHANISMS, REVOKE, on

MAX_MAP_COUNT = int(Path("/proc/sys/vm/max_map_count").read_text())
DEFAULT_MAX_MAP_COUNT = 65530


def limited(option, value):
    """The start of a command that runs a program under `ulimit`."""
    return "sh", "-c", f'ulimit {option} {value} && exec "$@"', "sh"


def assert_loss_explained(result, cure):
    assert (result.status, result.findings) == (0, []), result
    coverage = result.run["coverage"]
    assert 0 < coverage["protected"] < coverage["objects"]
    assert any(cure in warning for warning in result.run["warnings"])
    assert cure in result.stderr


@pytest.mark.parametrize("refused", ["nothing", "uffd", "guard", "guard,uffd"])
def test_auto_takes_the_best_mechanism_that_is_left(dangzero, refused):
    prefix = (build("limits/older_kernel.c"), refused)
    result = HOST.as_user().run(dangzero, build("detect/read.c"), prefix=prefix)
    assert result.run["mechanisms"] == [name for name in MECHANISMS if name not in refused][:1]
    Bug().assert_matches(result.finding, "detect/read.c")


@pytest.mark.parametrize("mechanism", ["guard", "uffd"])
def test_a_mechanism_that_was_asked_for_and_is_refused_is_an_error(dangzero, mechanism):
    prefix = (build("limits/older_kernel.c"), mechanism)
    result = dangzero.run("--revoke", mechanism, build("exec/hello.c"), prefix=prefix)
    assert result.status == 125, result
    assert mechanism in result.stderr


@on(*REVOKE.values())
@pytest.mark.parametrize(("size", "count"), [(24, 150_000), (140_000, 70_000)])
def test_a_fragmented_heap_leaves_the_program_its_mappings(dangzero, setting, size, count):
    result = setting.run(dangzero, build("limits/checkerboard.c"), size, count)
    assert (result.status, result.findings) == (0, []), result
    if (setting.mechanism, size) == ("mprotect", 24) and MAX_MAP_COUNT <= DEFAULT_MAX_MAP_COUNT:
        assert_loss_explained(result, "vm.max_map_count")
    else:
        assert result.run["coverage"]["protected"] == result.run["coverage"]["objects"]


@on(HOST, REVOKE["mprotect"])
def test_a_program_that_takes_every_mapping_goes_on(dangzero, setting):
    result = setting.run(dangzero, build("limits/greedy_for_mappings.c"))
    assert_loss_explained(result, "vm.max_map_count")


@pytest.mark.parametrize(
    "limit", [("-v", 100_000), ("-d", 50_000), ("-n", 4), ("-s", 64), ("-f", 0)]
)
def test_findings_arrive_under_a_tight_limit(dangzero, limit):
    result = dangzero.run(*limited(*limit), build("fork/freed_in_grandchild.c"))
    Bug().assert_matches(result.finding, "fork/freed_in_grandchild.c")


def test_without_a_free_descriptor_a_threaded_program_goes_on_and_is_told_what_it_lost(dangzero):
    result = HOST.reclaiming().run(dangzero, build("limits/no_descriptors.c"))
    assert (result.status, result.findings) == (0, []), result
    assert "could not be stopped for a fork" in result.stderr
    assert "could not be reclaimed" in result.stderr


def test_a_heap_whose_aliases_exceed_the_address_space_goes_on(dangzero):
    result = dangzero.run(*limited("-v", 300_000), build("limits/checkerboard.c"), 24, 300_000)
    assert_loss_explained(result, "ulimit -v")


@pytest.mark.parametrize("size", [2000, 200_000])
def test_malloc_fails_cleanly_and_late_when_the_address_space_runs_out(dangzero, size):
    limit_mib = 400
    result = dangzero.run(*limited("-v", limit_mib * 1024), build("limits/out_of_memory.c"), size)
    assert result.status == 0, result
    assert int(result.stdout) > limit_mib / 2
