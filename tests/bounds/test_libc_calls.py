"""What the checks in libc's calls and the canaries say, and where they must say nothing."""

import pytest

from tests.native.batch import check_cases, run_batch
from tests.native.cases import FINDING_STATUS, LIBRARY, Case, assert_marked, build
from tests.native.settings import BACKENDS, HOST, on

SOURCE = "bounds/overruns.c"


@pytest.fixture
def overruns():
    return build(SOURCE, "-fno-builtin")


@on(*BACKENDS)
@pytest.mark.parametrize("side", ["none", "after", "before"])
def test_a_correct_call_is_never_blamed(dangzero, subtests, setting, side):
    early = build("bounds/early_library.c", "-fno-builtin", "-Wl,-z,now", *LIBRARY)
    builds = [("-fno-builtin", "-Wl,--no-as-needed", early), ("-O2",)]
    cases = [Case("bounds/correct_calls.c", flags=flags) for flags in builds]
    check_cases(dangzero, subtests, setting, cases, "--bounds", side)


def test_a_heartbleed_is_stopped_in_the_call_with_its_extent(dangzero, overruns):
    result = dangzero.run(overruns, "heartbleed")
    finding = result.finding
    assert result.status == FINDING_STATUS
    assert finding["message"] == "read at offset 24 of a 24-byte object, in memcpy"
    assert finding["libc_call"] == {"start": 4, "bytes": 200, "system": False}
    assert "memcpy reads 200 bytes from offset 4 on, 180 of them outside" in result.stderr
    assert_marked(finding["stacks"]["access"], SOURCE, "HEARTBLEED")
    assert_marked(finding["stacks"]["alloc"], SOURCE, "ALLOC")


def test_no_byte_leaves_the_process(dangzero, overruns):
    result = dangzero.run(overruns, "write")
    assert (result.stdout, result.finding["libc_call"]["system"]) == ("", True)


MESSAGES = {
    "print": "read at offset 24 of a 24-byte object, in printf",
    "stat": "write at offset 24 of a 24-byte object, in stat",
    "poll": "write at offset 24 of a 24-byte object, in poll",
    "page-end": "write at offset 262144 of a 262144-byte object, in read",
    "long": "write at offset 262144 of a 262144-byte object, in memset",
    "terminator": "write at offset 24 of a 24-byte object, in strcpy",
    "neighbours by-libc": "write at offset 24 of a 24-byte object, in memset",
    "stray": "write outside every object, in memset",
    "under": "write at offset -4 of a 24-byte object",
    "never-freed": "write at offset -1 of a 40-byte object",
    "empty-read": "read at offset 0 of a 0-byte object",
    "empty-write": "write at offset 0 of a 0-byte object",
}


@on(*BACKENDS)
def test_each_overrun_is_one_finding_and_the_program_goes_on(dangzero, setting, overruns):
    commands = [[overruns, *what.split()] for what in MESSAGES]
    _, outcomes = run_batch(dangzero, setting, commands, "--keep-going")
    told = [(each.status, [found["message"] for found in each.findings]) for each in outcomes]
    assert dict(zip(MESSAGES, told, strict=True)) == {
        what: (0, [message]) for what, message in MESSAGES.items()
    }


def test_the_finding_comes_before_fortify_aborts(dangzero):
    result = dangzero.run(build(SOURCE, "-O2", "-D_FORTIFY_SOURCE=2"), "fortified")
    assert result.finding["message"].endswith("24-byte object, in __sprintf_chk")
    assert result.run["program_exit"] == FINDING_STATUS


def test_a_stray_pointer_is_traced_to_the_object_that_the_caller_holds(dangzero, overruns):
    finding = dangzero.run(overruns, "stray").finding
    assert finding["object"] is None
    assert finding["overrun_of"]["offset"] > 1000


@pytest.mark.parametrize(
    ("how", "blamed", "other"),
    [("touching", (25, -1), None), ("between", (25, -6), (24, 42)), ("both", (24, 24), (25, -24))],
)
def test_damage_between_neighbours_names_whoever_could_have_done_it(
    dangzero, overruns, how, blamed, other
):
    finding = dangzero.run(overruns, "neighbours", how).finding
    named = finding["overrun_of"]
    assert (finding["object"]["size"], finding["object"]["offset"]) == blamed
    assert (named and (named["size"], named["offset"])) == other


@on(*BACKENDS)
def test_a_crash_on_a_pointer_from_a_canary_says_so(dangzero, setting, overruns):
    commands = [[overruns, what] for what in ("follow", "null", "free-canary")]
    result, _ = run_batch(dangzero, setting, commands)
    crashes = [
        each for each in result.run["crashes"] if each["process"]["program"] == str(overruns)
    ]
    assert [crash["from_canary"] for crash in crashes] == [True, False]
    assert (result.finding["kind"], result.finding["from_canary"]) == ("invalid-free", True)
    assert result.stderr.count("`--bounds after` or `--bounds before` stops at that read") == 2


def test_the_fingerprint_is_that_of_the_canary_which_found_it_before(dangzero, overruns):
    commands = [[overruns, what] for what in ("terminator", "under")]
    _, (in_libc, by_canary) = run_batch(dangzero, HOST, commands)
    assert in_libc.finding["bug"] != by_canary.finding["bug"]
    assert in_libc.finding["fingerprint"] == by_canary.finding["fingerprint"]
