"""Core files: the runtime's, gcore's and the kernel's."""

import re
import shutil
import struct

import pytest

from tests.gdb.driver import SCRIPT, at, debug, plain_gdb, program, section
from tests.gdb.test_holders import assert_every_holder_is_named

QUESTIONS = ["print *survivor", "output links->next->key", "print *current"]
QUESTIONS += ["dz object current", "dz holders current"]


def assert_tells_the_story(answers, links, at_finding=True):
    live, key, dead, history, holders = answers
    assert 'id = 42, name = "survivor' in live
    assert key == str(links - 2)
    assert ("<freed>" if at_finding else "Cannot access memory") in dead
    assert at("holders.c", "FREE") in section(history, "Freed")
    assert_every_holder_is_named(holders)


def core_of(result):
    (core,) = (result.directory / "cores").iterdir()
    return core


def test_run_core_has_the_whole_story(dangzero, backend):
    binary = program("holders.c")
    core = core_of(dangzero.run("--backend", backend, "--core", binary))
    stop, threads, *answers = debug(
        dangzero, "--core", core, binary, commands=["info threads", *QUESTIONS]
    )
    assert "terminated with signal SIGSEGV" in stop
    assert "It reads `guest->id`, a field of the `struct user`" in stop
    assert len(re.findall(r"LWP", threads)) == 2
    assert_tells_the_story(answers, 50)
    assert core.stat().st_size < 2 << 20
    (live,) = plain_gdb(binary, core, commands=["print *survivor"])[1:]
    assert live == answers[0]


def test_a_core_whose_library_has_moved_says_where_it_could_not_look(dangzero, tmp_path):
    built = program(
        "library_bug.c", "-DLIBRARY", "-O2", "-shared", "-fPIC", "-Wl,-soname,libbug.so"
    )
    library = shutil.copy(built, tmp_path / "libbug.so")
    binary = program("library_bug.c", built)
    core = core_of(dangzero.run("--core", binary, env={"LD_LIBRARY_PATH": str(tmp_path)}))
    library.unlink()
    _, holders = debug(dangzero, "--core", core, binary, commands=["dz holders"])
    assert "Nothing points to" not in holders
    assert "Could not look at all the frames of thread 1" in holders


def test_a_core_is_about_the_size_of_the_live_heap(dangzero):
    links = 200_000
    core = core_of(dangzero.run("--core", program("holders.c"), links))
    slot_and_record = 48 + 24
    assert core.stat().st_size < links * slot_and_record + (3 << 20)
    assert_tells_the_story(debug(dangzero, "--core", core, commands=QUESTIONS)[1:], links)


def test_a_core_of_a_double_free_and_a_rerun_from_it(dangzero, tmp_path):
    binary = program("stops.c", "-O2")
    core = shutil.move(
        core_of(dangzero.run("--core", binary, "double_free")), tmp_path / "a 'b' \"c"
    )
    stop, frame, rerun = debug(
        dangzero, "--core", core, binary, "double_free", commands=["frame", "dz rerun free"]
    )
    assert "dangzero: double-free" in stop
    assert at("stops.c", "AGAIN") in frame
    assert at("stops.c", "FREE") in rerun


def test_a_core_that_does_not_fit_is_a_warning(dangzero):
    # The limit is set inside, as the journal is larger.
    result = dangzero.run("--core", "prlimit", "--fsize=100000", program("holders.c"))
    assert result.finding["kind"] == "use-after-free"
    assert "no core file could be written" in result.stderr
    assert not list(result.directory.glob("cores/*"))


@pytest.mark.parametrize("links", [50, 20_000])
def test_a_core_from_gcore(dangzero, tmp_path, links):
    binary = program("holders.c")
    debug(dangzero, binary, links, commands=["gcore dump"])
    before = (tmp_path / "dump").read_bytes()
    stop, *answers = debug(dangzero, "--core", "dump", binary, commands=QUESTIONS)
    assert "It reads `guest->id`" in stop
    assert "Can't open file" not in stop
    assert_tells_the_story(answers, links)
    assert (tmp_path / "dump").read_bytes() == before


def test_a_core_with_more_segments_than_the_header_can_count(dangzero, tmp_path):
    debug(dangzero, program("holders.c"), commands=["gcore dump"])
    pad_with_empty_segments(tmp_path / "dump", 70_000)
    commands = [f"source {SCRIPT}", f"dz core {tmp_path / 'dump'}", *QUESTIONS]
    assert_tells_the_story(plain_gdb(commands=commands)[3:], 50)


def pad_with_empty_segments(path, count):
    core = bytearray(path.read_bytes())
    (table_at,), (own,) = struct.unpack_from("<Q", core, 32), struct.unpack_from("<H", core, 56)
    table = core[table_at : table_at + own * 56] + bytes(56 * count)
    struct.pack_into("<QQ", core, 32, len(core), len(core) + len(table))
    struct.pack_into("<HHHH", core, 56, 0xFFFF, 64, 1, 0)
    path.write_bytes(core + table + struct.pack("<44xI16x", own + count))


def test_a_core_from_the_kernel(dangzero, guest, tmp_path):
    # The guest's core_pattern is known, and the host's may name any program.
    binary = program("holders.c")
    script = f"ulimit -c unlimited; exec {binary} 50 abort"
    dangzero.run("--backend", "kml", "sh", "-c", script)
    (core,) = tmp_path.glob("core*")
    stop, *answers = debug(dangzero, "--core", core, binary, commands=QUESTIONS)
    assert "SIGABRT" in stop
    assert_tells_the_story(answers, 50, at_finding=False)


@pytest.mark.parametrize("keep", [0, 10, 5000])
def test_a_file_that_is_no_whole_core(dangzero, tmp_path, keep):
    whole = core_of(dangzero.run("--core", program("stops.c"), "double_free")).read_bytes()
    (tmp_path / "cut").write_bytes(whole[:keep])
    result = dangzero("gdb", "--batch", "--core", "cut", program("stops.c"))
    assert "cut is not a whole core file" in result.stderr
    assert result.status == 125
