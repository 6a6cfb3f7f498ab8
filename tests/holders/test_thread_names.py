"""Threads go by their names."""

from pathlib import Path

from tests.gdb.driver import debug
from tests.support import compile_program

SOURCE = Path(__file__).parent / "programs/named_threads.c"
HEADINGS = ("Used in thread 4\n", 'Freed in thread 3 "janitor"', 'Allocated in thread 2 "producer"')


def test_running_and_ended_threads_have_their_own_names(dangzero, backend):
    binary = compile_program(SOURCE)
    result = dangzero.run("--backend", backend, "--core", binary)
    assert result.finding["thread_names"] == {
        "access": None,
        "free": "janitor",
        "alloc": "producer",
    }
    assert 'local own, in produce (thread 2 "producer")' in result.stderr
    (live,) = debug(dangzero, "--backend", backend, binary)
    (core,) = debug(dangzero, "--core", result.finding["core"])
    for text in (result.stderr, live, core):
        assert [heading for heading in HEADINGS if heading not in text] == []


def test_a_name_stays_text_in_every_report(dangzero):
    result = dangzero.run(compile_program(SOURCE), "<b>\x1b[2J\n\udcff")
    assert result.finding["thread_names"]["free"] == "<b>\x1b[2J\n\\xff"
    assert 'thread 3 "<b>\\x1b[2J\\x0a\\xff"' in result.stderr
    for name in ("html", "sarif", "junit"):
        assert dangzero("report", name, "-o", "report", result.directory).status == 0
        report = (dangzero.cwd / "report").read_text()
        assert "producer" in report
        assert "\x1b" not in report
        assert name == "sarif" or '"<b>' not in report
