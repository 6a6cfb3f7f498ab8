"""What a freed object held, in a live process and in a core."""

import subprocess

import pytest

from tests.gdb.clients import MiClient
from tests.gdb.driver import debug, program, section

HELD = '{id = 42, tag = "job-42'
QUESTIONS = ["print *jobs", "print jobs->id", "print tag", "print *live", "dz object tag"]


def assert_shows_contents(stop, whole, field, text, live, history):
    assert HELD in section(stop, "When it was freed, it held")
    assert HELD in whole
    assert whole.endswith("} <freed>\n")
    assert field.endswith("= 42 <freed>\n")
    assert text.endswith('"job-42" <freed>\n')
    assert "freed" not in live
    assert HELD in history


@pytest.mark.parametrize(
    ("backend", "case"), [("host", "use"), ("host", "again"), ("kml", "use")], indirect=["backend"]
)
def test_print_shows_what_it_held(dangzero, backend, case):
    *answers, end = debug(
        dangzero,
        "--backend",
        backend,
        program("contents.c"),
        case,
        commands=[*QUESTIONS, "continue"],
    )
    assert_shows_contents(*answers)
    assert "exited with code 0102" in end


def test_a_core_has_it_and_no_report_does(dangzero, backend):
    result = dangzero.run("--backend", backend, "--core", program("contents.c"))
    assert_shows_contents(*debug(dangzero, "--core", result.finding["core"], commands=QUESTIONS))
    stored = [path for path in result.directory.iterdir() if path.is_file()]
    assert not any(b"\x2a\0\0\0\0\0\0\0job" in path.read_bytes() for path in stored)
    assert "id = 42" not in result.stderr + str(result.report)


def test_so_has_a_core_that_gdb_wrote(dangzero):
    debug(dangzero, program("contents.c"), commands=["gcore snapshot"])
    assert_shows_contents(*debug(dangzero, "--core", "snapshot", commands=QUESTIONS))


@pytest.mark.parametrize(
    ("backend", "case", "last"),
    [("host", "large", 9999), ("kml", "long", 999)],
    indirect=["backend"],
)
def test_objects_of_many_pages_go_on_faulting(dangzero, backend, case, last):
    options = ("--backend", backend, "--keep-going")
    commands = [f"print jobs[{last}].id", "continue"]
    _, far, second = debug(dangzero, *options, program("contents.c"), case, commands=commands)
    assert far.endswith(f"= {42 + last} <freed>\n")
    assert f"use-after-free: read at offset {last * 24} " in second


@pytest.mark.parametrize(
    ("options", "printed"),
    [((), "Cannot access memory"), (("--keep-going",), "<freed, and what it held is gone>")],
)
def test_contents_that_are_gone_are_not_made_up(dangzero, options, printed):
    stop, whole = debug(dangzero, *options, program("contents.c"), "old", commands=["print *jobs"])
    assert "What it held is gone: it was freed too long ago" in stop
    assert printed in whole


def test_without_a_type_the_bytes_are_shown(dangzero):
    (stop,) = debug(dangzero, program("contents.c", "-g0"))
    assert "2a 00 00 00 00 00 00 00 6a 6f 62 2d 34 32 00 00  *.......job-42.." in stop


def test_a_process_keeps_contents_once_gdb_has_attached(dangzero):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with dangzero.start("run", program("contents.c"), "waits", **pipes) as run:
        pid = int(run.stdout.readline())
        wake = f"shell echo > /proc/{pid}/fd/0"
        _, _, stop = debug(dangzero, "--pid", pid, commands=[wake, "continue"])
    assert HELD in stop


def test_an_ide_can_unfold_it(dangzero):
    with MiClient(dangzero, "-i=mi", program("contents.c")) as client:
        client.ask("-enable-pretty-printing")
        client.resume("-exec-run")
        client.ask("-var-create job * *jobs")
        number, _ = client.ask("-var-list-children --all-values job")["children"]
        assert (number["exp"], number["value"]) == ("id", "42 <freed>")
