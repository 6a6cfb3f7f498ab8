"""Every way in which a process can end: the last checks run, or every format says otherwise."""

import importlib
import io
import signal
import time
from typing import NamedTuple

import pytest

from dangzero_cli.commands.report import FORMATS
from dangzero_cli.runs.reader import load_run
from tests.native.batch import check_cases, run_batch
from tests.native.cases import FINDING_STATUS, Case, assert_marked, build, variants
from tests.native.settings import BACKENDS, HARDEN, HOST, KML, SAMPLE, SURVIVE, on
from tests.reports.formats import outcome, read_json, read_junit, read_sarif

WAYS_C = "ending/ways.c"
UNCHECKED_STATUS = 67
CRASHES = (signal.SIGSEGV, signal.SIGBUS, signal.SIGSYS)


class Way(NamedTuple):
    name: str
    signal: int = 0
    is_checked: bool = True

    @property
    def status(self):
        return 128 + self.signal if self.signal else 0

    @property
    def signal_name(self):
        return "signal 40" if self.signal == 40 else signal.Signals(self.signal).name

    def command(self, who, bugs="correct"):
        return [build(WAYS_C), self.name, who, bugs]


CALLS = "return exit _exit quick_exit pthread_exit exit_group exit_thread daemon exec SYS_execve"
WAYS = [
    *map(Way, f"{CALLS} in_handler clone".split()),
    *(Way(name, signal.SIGTERM) for name in ("term", "one_shot", "raised_again", "from_thread")),
    *(Way(name, signal.SIGABRT) for name in ("abort", "assert", "handled_abort")),
    *(
        Way(name, signal.Signals[f"SIG{name.upper()}"])
        for name in ("int", "quit", "hup", "pipe", "ill", "segv", "bus", "sys")
    ),
    Way("realtime", 40),
    Way("kill", signal.SIGKILL, is_checked=False),
    Way("inline_exit", is_checked=False),
    Way("inline_exec", is_checked=False),
]
# Now and then its handler interrupts a slow path, which has a test of its own.
CERTAIN = [way for way in WAYS if way.name != "in_handler"]


@on(HOST, KML, HARDEN, SURVIVE, SAMPLE)
def test_the_last_checks_find_an_overflow_and_a_leak(dangzero, subtests, setting):
    leaks = ["--leaks"] if setting in BACKENDS else []
    cases = [(way, who) for way in CERTAIN if way.is_checked for who in ("main", "child")]
    cases = [(way, who) for way, who in cases if who == "child" or leaks]
    commands = [way.command(who, "bugs") for way, who in cases]
    _, outcomes = run_batch(dangzero, setting, commands, *leaks)
    for (way, who), result in zip(cases, outcomes, strict=True):
        with subtests.test(f"{way.name} {who}"):
            found = {each["kind"]: each for each in result.findings if each["kind"] != "leak"}
            assert set(found) == {"heap-overflow"}, result
            sizes = [each["object"]["size"] for each in result.findings if each["kind"] == "leak"]
            assert (1000 in sizes) == bool(leaks), result
            status = result.status if who == "main" else int(result.stdout)
            assert status == (way.status or (0 if setting is SURVIVE else FINDING_STATUS))


def rendered(directory):
    report = load_run(directory)
    documents = {kind: io.StringIO() for kind in FORMATS}
    for kind, document in documents.items():
        importlib.import_module(f"dangzero_cli.reporters.{kind}").render(report, document)
    return {kind: document.getvalue() for kind, document in documents.items()}


def assert_every_format_says(documents, words):
    """`words` is None for a clean run."""
    report = read_json(documents["json"])
    (invocation,) = read_sarif(documents["sarif"].encode())["invocations"]
    notes = [each["message"]["text"] for each in invocation["toolExecutionNotifications"]]
    (case,) = read_junit(documents["junit"].encode())
    greens = {
        "json": report["clean"] and not report["runs"][0]["unchecked"],
        "sarif": not notes,
        "junit": outcome(case) == "Passed",
        "html": 'class="summary good"' in documents["html"],
        "text": "dangzero: no findings;" in documents["text"],
    }
    assert greens == dict.fromkeys(greens, words is None), documents["text"]
    if words:
        assert not report["clean"]
        assert any(words in each for each in report["runs"][0]["unchecked"])
        assert any(words in each for each in notes)
        assert words in case.result[0].text
        assert words in documents["html"]
        assert words in documents["text"]


def words_for(way, who):
    if way.signal and (who == "main" or way.signal in CRASHES or not way.is_checked):
        return way.signal_name
    return None if way.is_checked else f"{way.name} {who} correct (pid"


@pytest.mark.parametrize("who", ["main", "child"])
def test_a_run_is_green_only_if_every_process_signed_off(dangzero, subtests, who):
    for way in CERTAIN:
        with subtests.test(way.name):
            result = dangzero.run("--strict", *way.command(who))
            words = words_for(way, who)
            own_status = way.status if who == "main" else 0
            assert result.status == (own_status or (UNCHECKED_STATUS if words else 0)), result
            assert result.stdout == ("" if who == "main" else f"{way.status}\n")
            assert (words or "dangzero: no findings;") in result.stderr
            assert_every_format_says(rendered(result.directory), words)


@on(KML)
def test_the_guest_gives_the_same_evidence(dangzero, setting):
    result, _ = run_batch(dangzero, setting, [way.command("child") for way in CERTAIN])
    named = [way for way in CERTAIN if words_for(way, "child")]
    assert len(result.run["unchecked"]) == len(named), result
    for way in named:
        (sentence,) = [each for each in result.run["unchecked"] if f" {way.name} child" in each]
        assert words_for(way, "child") in sentence
    killed = setting.run(dangzero, *Way("kill").command("main"))
    assert_every_format_says(rendered(killed.directory), "killed by SIGKILL")


@on(HOST, KML, SURVIVE)
def test_an_exit_in_a_handler_that_interrupted_the_allocator(dangzero, setting):
    tries = 6
    commands = [[*Way("in_handler").command("main", "bugs")]] * tries
    result, _ = run_batch(dangzero, setting, commands)
    found = sum(each["count"] for each in result.findings)
    gaps = [each for each in result.run["unchecked"] if "in a signal handler" in each]
    assert found == tries or gaps, result
    assert found or setting is SURVIVE  # which allocates under the lock


@on(HOST, KML, HARDEN, SURVIVE)
def test_the_last_checks_never_blame_threads_that_go_on(dangzero, setting):
    ways = ["frees", *["exit", "signal"] * 3] if setting is not KML else ["exit", "signal"]
    leaks = ["--leaks"] if setting in BACKENDS else []
    commands = [[build("ending/races.c"), way] for way in ways]
    result, outcomes = run_batch(dangzero, setting, commands, *leaks)
    expected = [128 + signal.SIGALRM if way == "signal" else 0 for way in ways]
    assert [(each.status, each.findings) for each in outcomes] == [(n, []) for n in expected]
    assert not [each for each in result.run["unchecked"] if "races" in each]


def test_a_fault_in_the_last_checks_is_not_the_programs(dangzero):
    result = HARDEN.run(dangzero, build("ending/races.c"), "protected")
    assert (result.status, result.findings, result.run["crashes"]) == (0, [], [])
    assert "the last checks were cut short" in result.stderr


@on(*BACKENDS)
def test_catching_a_default_action_does_not_show(dangzero, subtests, setting):
    source, killed = "ending/unseen.c", 128 + signal.SIGTERM
    cases = [
        *variants(source, "reads_back vfork" + " core first_process" * (setting is HOST)),
        *variants(source, "small_stack small_signal_stack sigsuspend", status=killed),
    ]
    check_cases(dangzero, subtests, setting, cases)


def test_a_stuck_thread_does_not_keep_the_process_alive(dangzero):
    started = time.monotonic()
    result = dangzero.run("--leaks", *Case("ending/unseen.c", ("stuck_thread",)).command)
    assert result.status == 128 + signal.SIGTERM
    assert "leaks were not checked" in result.stderr
    assert time.monotonic() - started < 60


@on(*BACKENDS)
def test_each_leak_is_told_once_and_nothing_that_is_held(dangzero, setting):
    ways = "fork guarded_stack signal_stack on_signal_stack before_failed_exec after_failed_exec"
    commands = [[build("ending/roots.c"), way] for way in ways.split()]
    result, outcomes = run_batch(dangzero, setting, commands, "--leaks")
    assert [(each.status, len(each.findings)) for each in outcomes] == [(0, 1)] * len(commands)
    leaks = {each.finding["fingerprint"]: each.finding for each in outcomes}.values()
    assert sum(leak["bytes"] for leak in leaks) == 100 * len(commands)
    for leak in leaks:
        assert_marked(leak["stacks"]["alloc"], "ending/roots.c", "LOST")
    assert result.run["unchecked"] == []


def test_run_prints_the_whole_of_a_leak(dangzero):
    result = dangzero.run("--leaks", build("leaks/through_helpers.c"))
    assert "1,000,010 bytes in 1,001 objects" in result.stderr
    assert "10 bytes in 1 object" not in result.stderr.replace(",010 bytes", "")


@on(*BACKENDS)
def test_a_fault_on_an_address_that_is_not_canonical_has_none(dangzero, setting):
    result = setting.run(dangzero, *Way("wild").command("main"))
    (crash,) = result.run["crashes"]
    assert (crash["signal"], crash["address"]) == (signal.SIGSEGV, None)
    assert "0x0" not in result.stderr


def test_a_handler_that_displaces_ours_is_told(dangzero):
    result = dangzero.run("--strict", build("ending/races.c"), "displaced")
    assert result.status == UNCHECKED_STATUS
    assert "replaced our handler" in result.stderr
