"""--keep-going: each distinct bug once, with a count, and the program goes on unharmed."""

from tests.native.batch import run_batch
from tests.native.cases import FINDING_STATUS, PROGRAMS, build
from tests.native.settings import BACKENDS, EVERY_MECHANISM, KEEP_GOING, on
from tests.support import site

MIB = 1 << 20


def counts(findings, source):
    """The count of each finding, by its kind, its access and the function that is to blame."""
    return {
        (
            finding["kind"],
            finding["access"],
            site(finding["stacks"]["access"], PROGRAMS / source)["function"],
        ): finding["count"]
        for finding in findings
    }


@on(*EVERY_MECHANISM)
def test_one_run_lists_every_bug_once(dangzero, setting):
    source = "keep_going/many_bugs.c"
    result = setting.run(dangzero, "--keep-going", build(source))
    assert (result.status, result.stdout) == (FINDING_STATUS, "reached the end\n")
    assert result.run["program_exit"] == 0
    assert len(result.findings) == 6
    assert counts(result.findings, source) == {
        ("use-after-free", "read", "read_it"): 5,
        ("use-after-free", "write", "write_it"): 1,
        ("use-after-free", "syscall", "send_it"): 1,
        ("double-free", "free", "free_it_again"): 1,
        ("invalid-free", "free", "free_a_global"): 1,
        ("heap-overflow", "write", "overrun"): 1,
    }


def test_without_it_the_first_finding_ends_the_process(dangzero):
    result = dangzero.run(build("keep_going/many_bugs.c"))
    assert (result.stdout, result.finding["count"]) == ("", 1)


@on(*EVERY_MECHANISM, BACKENDS[0].reclaiming())
def test_the_program_goes_on_unharmed(dangzero, subtests, setting):
    names = ["new_owner", "wide_accesses", "threads", "own_trap_and_fork", "realloc_of_freed"]
    commands = [[build(f"keep_going/{name}.c")] for name in names]
    _, outcomes = run_batch(dangzero, setting, commands, "--keep-going")
    for name, outcome in zip(names, outcomes, strict=True):
        with subtests.test(name):
            assert (outcome.status, outcome.stdout) == (0, "reached the end\n"), outcome
            assert outcome.findings


def test_hits_in_parent_and_child_add_up(dangzero):
    result = KEEP_GOING.run(dangzero, build("keep_going/own_trap_and_fork.c"))
    assert result.finding["count"] == 5


def test_a_hot_bug_does_not_hide_another_on_the_same_object(dangzero):
    source = "keep_going/hot_then_other.c"
    result = KEEP_GOING.run(dangzero, build(source))
    assert set(counts(result.findings, source)) == {
        ("use-after-free", "read", "hot"),
        ("use-after-free", "write", "other"),
    }


def test_a_million_hits_fill_neither_disk_nor_memory(dangzero):
    result = KEEP_GOING.run(dangzero, build("keep_going/million_hits.c"))
    early_kib, late_kib = map(int, result.stdout.split())
    assert late_kib - early_kib < 1024
    assert 1000 <= result.finding["count"] <= 1_000_000
    assert sum(path.stat().st_blocks * 512 for path in result.directory.rglob("*")) < MIB
    assert len(result.stderr) < 10_000


def test_the_saved_contents_are_bounded(dangzero):
    result = KEEP_GOING.run(dangzero, build("keep_going/bounded_quarantine.c"))
    assert int(result.stdout) * 1024 < 128 * MIB


def test_a_call_into_freed_memory_is_recorded_and_ends(dangzero):
    result = KEEP_GOING.run(dangzero, build("keep_going/call.c"))
    assert (result.status, result.finding["access"]) == (FINDING_STATUS, "execute")
