"""--mode harden: no aliases and no stacks, but a heap that is hard to exploit."""

from tests.native.batch import run_batch
from tests.native.cases import FINDING_STATUS, build
from tests.native.roots import ROOTS
from tests.native.settings import HARDEN

STOPPED = {
    "detect/double_free.c": "double-free",
    "detect/double_free_empty.c": "double-free",
    "detect/double_free_large.c": "double-free",
    "detect/realloc_of_freed.c": "double-free",
    "threads/free_together.c": "double-free",
    "detect/free_stack.c": "invalid-free",
    "detect/free_global.c": "invalid-free",
    "detect/free_interior.c": "invalid-free",
    "detect/free_mapping.c": "invalid-free",
    "detect/free_wild.c": "invalid-free",
    "overflow/past_large.c": "heap-overflow",
    "overflow/neighbour.c": "heap-overflow",
    "harden/long_overrun.c": "heap-overflow",
}


def test_bad_frees_and_overruns_stop_the_program_with_a_finding(dangzero, subtests):
    _, outcomes = run_batch(dangzero, HARDEN, [[build(source)] for source in STOPPED])
    for (source, kind), outcome in zip(STOPPED.items(), outcomes, strict=True):
        with subtests.test(source):
            assert (outcome.status, outcome.finding["kind"]) == (FINDING_STATUS, kind)


def test_slots_and_guard_pages_lie_at_random(dangzero):
    _, outcomes = run_batch(dangzero, HARDEN, [[build("harden/layout.c")]] * 2)
    first, second = (outcome.stdout.split() for outcome in outcomes)
    assert first[0] != second[0]
    assert float(first[1]) < 0.25, "too many objects follow the one before"
    assert 0.05 < float(first[2]) < 0.15, "the share of guard pages"


def test_a_slot_is_reused_only_when_nothing_points_to_it(dangzero):
    kept = [(root, 0) for root in ROOTS] + [("global", 500), ("global", 1000)]
    commands = [[build("harden/dangling.c"), *case] for case in [("nowhere", 0), *kept]]
    _, (unreachable, *others) = run_batch(dangzero, HARDEN, commands)
    assert unreachable.stdout == "reused\n"
    assert [outcome.command[1:] for outcome in others if outcome.stdout != "kept\n"] == []


def test_free_slots_are_reused_and_free_pages_given_back(dangzero):
    result = HARDEN.run(dangzero, build("harden/gives_back.c"))
    full, replaced, emptied = map(int, result.stdout.split())
    assert replaced < 2 * full
    assert emptied < full / 2


def test_it_does_not_claim_to_have_checked_for_use_after_free(dangzero):
    result = HARDEN.run(dangzero, build("detect/read.c"))
    assert (result.status, result.findings) == (0, [])
    assert result.run["coverage"]["protected"] == 0
    assert "does not detect uses after free" in result.stderr
    assert not result.report["clean"]
