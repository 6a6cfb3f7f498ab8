"""--fast: what it must still find, when a queue closes, and what the verdict says."""

import re

import pytest

from tests.native.batch import check_cases
from tests.native.cases import FINDING_STATUS, assert_marked, build, statuses
from tests.native.catalogue import correct_cases, detection
from tests.native.settings import HOST, KML, REVOKE, Setting, on
from tests.real.test_bugs import appear_in_order, valgrind_sees_a_bug
from tests.real.warm_up import CASES, write_input

BUGS = "fast/bugs.c"
CLOSING = ("fast/closing.c", "-rdynamic")
FAST = Setting("fast", ("--fast",))
EACH_MECHANISM = [Setting(name, ("--fast", "--revoke", name)) for name in REVOKE]


def assert_history(finding):
    assert_marked(finding["stacks"]["alloc"], "fast/trodden.h", "ALLOC")
    assert_marked(finding["stacks"]["free"], "fast/trodden.h", "FREE")
    assert finding["object"]["size"] == 24


@on(*EACH_MECHANISM)
@pytest.mark.parametrize(
    ("bug", "kind"),
    [("rare", "use-after-free"), ("late", "use-after-free"), ("twice", "double-free")],
)
def test_these_are_found_at_the_instruction(dangzero, setting, bug, kind):
    finding = setting.run(dangzero, build(BUGS), bug).finding

    assert (finding["kind"], finding["noticed"]) == (kind, None)
    assert_marked(finding["stacks"]["access"], BUGS, bug.upper())
    assert_history(finding)


@on(*EACH_MECHANISM)
@pytest.mark.parametrize("bug", ["write", "write-and-exit"])
def test_a_write_to_a_queued_object_is_found_later(dangzero, setting, bug):
    result = setting.run(dangzero, build(BUGS), bug)

    assert result.status == FINDING_STATUS
    assert (result.finding["access"], result.finding["noticed"]) == ("write", "batch")
    assert result.finding["object"]["offset"] == 16
    assert_history(result.finding)
    assert "came earlier" in result.stderr
    assert "without --fast" in result.stderr


@pytest.mark.parametrize("bug", ["follow", "free-member", "follow-late"])
def test_a_stale_pointer_names_the_object_that_it_was_read_from(dangzero, bug):
    result = FAST.reclaiming(5000).run(dangzero, build(BUGS), bug)

    assert (result.finding["kind"], result.finding["noticed"]) == ("use-after-free", "pointer")
    assert_marked(result.finding["stacks"]["access"], BUGS, bug.upper())
    assert_history(result.finding)
    assert "The read came earlier" in result.stderr


def test_going_on_a_path_with_a_bug_is_exact(dangzero):
    result = FAST.run(dangzero, "--keep-going", build(BUGS), "write-twice")

    (exact,) = (finding for finding in result.findings if not finding["noticed"])
    assert_marked(exact["stacks"]["access"], BUGS, "WRITE")


@on(*EACH_MECHANISM)
def test_a_queue_closes_at_each_bound(dangzero, setting):
    result = setting.run(dangzero, build(*CLOSING))

    closed = statuses(result.stdout)
    assert (result.status, len(closed)) == (0, 18), result
    assert [event for event, is_closed in closed.items() if not is_closed] == []


def test_the_verdict_owns_up_to_the_read_that_it_missed(dangzero):
    result = FAST.run(dangzero, "--strict", build(BUGS), "read")

    assert (result.status, result.findings, result.report["clean"]) == (0, [], False)
    assert "no findings in what was checked" in result.stderr
    (sentence,) = result.run["unchecked"]
    share = re.search(r"([\d.]+)% of [\d,]+ frees at once", sentence)
    assert 0 < float(share[1]) < 2
    assert all(bound in sentence for bound in ("262,144", "32 MiB", "100 ms"))


def test_a_run_with_no_queued_free_is_not_plainly_clean_either(dangzero):
    assert not FAST.run(dangzero, "true").report["clean"]


@on(KML)
def test_the_guest_stays_exact(dangzero, setting):
    result = setting.run(dangzero, "--fast", build(*CLOSING))

    assert result.status == 1, "the program found no object that stayed open"
    assert "done < count + 1000" in result.stderr


def test_queued_objects_are_no_leaks(dangzero):
    assert FAST.run(dangzero, "--leaks", build(BUGS), "read").findings == []


def test_the_programs_own_mapping_outlasts_a_batch(dangzero):
    assert FAST.run(dangzero, build("fast/own_mapping.c")).status == 0


@on(*(each.reclaiming() for each in EACH_MECHANISM), FAST)
def test_contents_survive_threads_and_forks(dangzero, setting):
    result = setting.run(dangzero, build("stress/model.c", "-O2"), 6, 20_000)
    assert (result.status, result.findings) == (0, []), result


def test_the_catalogue_is_found_and_left_alone_as_by_default(dangzero, subtests):
    check_cases(dangzero, subtests, FAST, list(dict.fromkeys([*detection(), *correct_cases()])))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_real_bugs_are_found_after_a_warm_up(dangzero, case):
    write_input(case, dangzero.cwd, warm=True)
    result = FAST.run(dangzero, *case["argv"], env=case["environment"])
    if not result.findings:
        write_input(case, dangzero.cwd, warm=False)
        assert not valgrind_sees_a_bug(case, dangzero.cwd), "only a package update excuses this"
        return

    assert result.run["coverage"]["objects"] > 20_000
    assert (result.finding["kind"], result.finding["noticed"]) == ("use-after-free", None)
    for role in ("access", "free", "alloc"):
        assert appear_in_order(case[f"{role}_in"], result.finding["stacks"][role]), role


@pytest.mark.parametrize(
    "other", [["--sample"], ["--mode", "harden"], ["--frames", "0"], ["--bounds", "after"]]
)
def test_options_that_exclude_it_are_refused(dangzero, other):
    result = dangzero("run", "--fast", *other, "true")

    assert result.status == 2
    assert "--fast" in result.stderr


def test_an_exact_run_that_mostly_revokes_suggests_it(dangzero):
    busy, calm = (HOST.run(dangzero, build("interface/counted.c"), n) for n in (600_000, 10))

    assert "--fast" in busy.stderr
    assert "--fast" not in calm.stderr
