"""--bounds."""

import pytest

from tests.native.batch import check_cases, run_batch
from tests.native.cases import FINDING_STATUS, Bug, Case, build
from tests.native.settings import EVERY_MECHANISM, HOST, KML, REVOKE, on

SOURCE = "bounds/guarded.c"
each_side = pytest.mark.parametrize("side", ["after", "before"])


@on(*EVERY_MECHANISM)
@each_side
def test_guards_last_through_reuse_realloc_and_fork(dangzero, setting, side):
    command = (build(SOURCE), "churn", side, 3000)
    result = setting.reclaiming().run(dangzero, "--bounds", side, *command)
    assert (result.status, result.findings) == (0, []), result
    assert result.run["guarded"] == result.run["coverage"]["objects"]
    assert result.run["scans"]["count"] > 3
    assert "guarded (100%)" in result.stderr


@on(*EVERY_MECHANISM)
@each_side
def test_the_instruction_is_stopped_and_can_be_stepped_over(dangzero, setting, side):
    commands = [[build(SOURCE), access, side] for access in ("read", "write")]
    result, outcomes = run_batch(dangzero, setting, commands, "--bounds", side, "--keep-going")
    assert [(each.status, each.stdout) for each in outcomes] == [(0, "went on\n")] * 2
    finding = result.finding
    assert (finding["noticed"], finding["count"]) == (None, 2)
    assert finding["object"] == {"size": 32, "offset": 32 if side == "after" else -1}


@each_side
@pytest.mark.parametrize("size", [32, 4096, 200_000])
def test_a_use_after_free_is_still_one(dangzero, subtests, side, size):
    bug = Bug(size=size, offset=size - 1 if side == "after" else 0)
    check_cases(
        dangzero, subtests, HOST, [Case(SOURCE, ("freed", side, size), bug)], "--bounds", side
    )


@pytest.mark.parametrize(
    "limit", [("--bounds-memory", "32"), REVOKE["mprotect"].options], ids=["memory", "mappings"]
)
def test_past_its_budget_it_guards_the_rare_site_and_gives_the_share(dangzero, limit):
    result = dangzero.run("--bounds", "after", *limit, build(SOURCE), "rare", "after")
    assert result.status == FINDING_STATUS, result
    assert result.finding["message"] == "read at offset 32 of a 32-byte object"
    run = result.run
    assert run["coverage"]["protected"] == run["coverage"]["objects"]
    assert 4000 < run["guarded"] <= 32 * 256 + 3000
    assert f"{run['guarded']:,} guarded (" in result.stderr
    assert any("without a guard" in gap for gap in run["unchecked"])


@on(KML)
def test_it_keeps_within_a_machine_that_is_too_small_for_every_guard(dangzero, setting):
    command = (build(SOURCE), "rare", "after", 32)
    result = setting.run(dangzero, "--memory", "160M", "--bounds", "after", *command)
    assert result.finding["message"] == "read at offset 32 of a 32-byte object"
    assert 1000 < result.run["guarded"] < 160 * 256 / 4


@pytest.mark.parametrize(
    "options",
    [
        ("--bounds", "after", "--sample"),
        ("--bounds", "before", "--mode", "harden"),
        ("--bounds-memory", "9"),
    ],
)
def test_options_that_contradict_it_are_refused(dangzero, options):
    result = dangzero("run", *options, "true")
    assert (result.status, "--bounds" in result.stderr) == (2, True)
