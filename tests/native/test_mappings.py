"""Where a closed page costs mappings, and they run short: only the oldest dead pages give way."""

import re

import pytest

from tests.native.cases import Bug, assert_marked, build
from tests.native.settings import HOST, MECHANISMS, REVOKE, on
from tests.native.test_limits import MAX_MAP_COUNT

SOURCE = "limits/fragments.c"
MPROTECT = REVOKE["mprotect"].as_user()
POISONING = [REVOKE[name].as_user() for name in MECHANISMS if name == "uffd"]
# Twice as many borders as the kernel allows mappings.
FREES = MAX_MAP_COUNT
READ = Bug(size=32)


def fragments(dangzero, then, *options, setting=MPROTECT, objects=2 * FREES, frees=FREES, **more):
    return setting.run(dangzero, *options, build(SOURCE), objects, frees, then, **more)


def unprotected(result):
    return result.run["coverage"]["objects"] - result.run["coverage"]["protected"]


def test_the_last_free_of_half_a_million_is_caught(dangzero):
    result = fragments(dangzero, "newest", objects=1_000_000, frees=500_000)
    READ.assert_matches(result.finding, SOURCE)


def test_ten_million_live_objects_all_have_an_alias(dangzero):
    result = fragments(dangzero, "count", "--strict", objects=10_000_000, frees=30_000)
    assert result.status == 0, result
    assert unprotected(result) == int(result.stdout)


@pytest.mark.parametrize("then", ["count", "child-count", "threads"])
def test_what_was_reopened_is_counted_and_named_but_passes_strict(dangzero, then):
    result = fragments(dangzero, then, "--strict")

    assert result.status == 0, result
    assert 0 < int(result.stdout) == unprotected(result)
    assert not result.report["clean"]
    reach = re.search(r"reached back at least ([\d,]+) frees", " ".join(result.run["unchecked"]))
    assert 10_000 <= int(reach[1].replace(",", "")) <= FREES - int(result.stdout)
    assert reach[0] in result.stderr


def test_nothing_is_lost_where_no_pointer_is_left(dangzero):
    result = fragments(dangzero, "forget")
    # A register may hold on to one.
    assert (result.status, unprotected(result) < 5) == (0, True), result


def test_a_reopened_object_is_still_known_to_be_freed(dangzero):
    finding = fragments(dangzero, "free-again").finding
    assert finding["kind"] == "double-free"
    assert_marked(finding["stacks"]["free"], SOURCE, "FREE")


def test_a_canary_that_a_stale_write_broke_names_both_readings(dangzero):
    result = fragments(dangzero, "stale-write")

    assert result.finding["kind"] == "heap-overflow"
    stale = result.finding["stale_write_to"]
    assert stale["size"] == 32
    assert_marked(stale["free"], SOURCE, "FREE")
    assert_marked(stale["alloc"], SOURCE, "ALLOC")
    assert "could also be a use after free" in result.stderr


@on(MPROTECT, *POISONING)
def test_the_program_gets_the_mappings_that_it_asks_for(dangzero, setting):
    result = fragments(dangzero, "map", setting=setting)
    assert (result.status, result.findings) == (0, []), result


def test_dead_objects_make_way_when_their_views_use_up_the_mappings(dangzero):
    # 1,500 mappings allow fewer than 600 views, of 512 objects each.
    result = fragments(dangzero, "outgrow", "--strict", objects=600_000, frees=1500)
    assert result.status == 0, result


@on(*POISONING)
@pytest.mark.parametrize("then", ["oldest", "child-oldest"])
def test_poison_keeps_the_oldest_closed(dangzero, setting, then):
    result = fragments(dangzero, then, setting=setting)

    READ.assert_matches(result.finding, SOURCE)
    assert unprotected(result) == 0


READ_ONLY_SETTINGS = (
    *("unshare", "--map-root-user", "--mount", "sh", "-c"),
    'mount --bind -o ro /proc/sys /proc/sys && exec "$@"',
    "sh",
)


def test_in_a_container_the_cure_is_on_its_host(dangzero):
    result = fragments(dangzero, "", setting=REVOKE["mprotect"], prefix=READ_ONLY_SETTINGS)
    assert "on the container's host: sudo sysctl vm.max_map_count=" in result.stderr
    assert "seccomp" not in result.stderr


@on(*(HOST for _ in POISONING))
def test_under_dockers_filter_the_cure_is_its_flag(dangzero, setting):
    prefix = (build("limits/older_kernel.c"), "guard,docker")
    result = fragments(dangzero, "", setting=setting, prefix=prefix)
    assert "--security-opt seccomp=unconfined" in result.stderr
