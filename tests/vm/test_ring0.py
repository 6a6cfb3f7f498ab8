"""The runtime in the guest: ring 0, its page tables, and its findings."""

import os
import signal

from tests.support import marked_line, site, wait_until
from tests.vm.support import PROGRAMS, program, qemu_of

PLACES = ["main", "thread", "handler", "child", "exec", "unprivileged"]


def assert_story(finding, name):
    source = PROGRAMS / f"{name}.c"
    assert finding["kind"] == "use-after-free"
    for stack, mark in (("access", "USE"), ("free", "FREE"), ("alloc", "ALLOC")):
        assert site(finding["stacks"][stack], source)["line"] == marked_line(source, mark)


def test_the_program_runs_at_privilege_level_0_everywhere(dangzero, guest):
    result = dangzero.run("--backend", "kml", program("privilege"))

    assert result.stdout.splitlines() == [f"{place} 0" for place in PLACES], result
    assert (result.status, result.run["warnings"]) == (0, [])
    assert result.run["coverage"]["protected"] == result.run["coverage"]["objects"] > 0


def test_without_the_runtime_it_runs_at_level_3(dangzero, guest):
    result = dangzero("vm", "shell", program("privilege"))

    assert result.stdout.splitlines() == [f"{place} 3" for place in PLACES], result


def test_malloc_and_free_make_no_system_call_of_their_own(dangzero, guest):
    pairs = 50_000
    result = dangzero.run("--backend", "kml", program("count_system_calls"), pairs)

    control, calls = map(int, result.stdout.split())
    assert control == 100
    # What is left is paid once for a page table, which serves up to 512 objects.
    assert calls < pairs / 50
    assert result.run["coverage"]["protected"] >= pairs


def test_dead_page_tables_are_freed_and_their_objects_remembered(dangzero, guest):
    result = dangzero.run("--backend", "kml", program("dead_tables"))

    objects, grown_kib = map(int, result.stdout.split())
    uncompressed_kib = objects * 8 / 1024
    assert grown_kib < uncompressed_kib / 4
    assert_story(result.finding, "dead_tables")


def test_a_finding_shows_while_the_program_runs_and_its_count_is_final(kml, dangzero):
    out = dangzero.new_run_directory()
    with kml.started("--out", out, "--keep-going", program("hit_and_wait")) as cli:
        assert b"use-after-free" in cli.stderr.readline()
        cli.communicate(b"\n")

    (finding,) = dangzero.report(out)["findings"]
    assert (cli.returncode, finding["count"]) == (66, 10)
    assert_story(finding, "hit_and_wait")


def test_a_finding_outlasts_the_guest(kml, dangzero):
    out = dangzero.new_run_directory()
    with kml.started("--out", out, "--keep-going", program("hit_and_wait")) as cli:
        assert b"use-after-free" in cli.stderr.readline()
        os.kill(qemu_of(cli), signal.SIGKILL)
        wait_until(lambda: cli.poll() is not None)

    assert cli.returncode == 125
    assert_story(dangzero.report(out)["findings"][0], "hit_and_wait")


def test_findings_of_many_processes_all_arrive(dangzero, guest):
    script = 'for i in $(seq 12); do "$0" </dev/null & done; wait'
    result = dangzero.run("--backend", "kml", "sh", "-c", script, program("hit_and_wait"))

    assert (result.status, result.finding["count"]) == (66, 12)


def test_a_core_file_reaches_the_host(dangzero, guest, outside):
    out = outside / "run"
    result = dangzero("run", "--backend", "kml", "--core", "--out", out, program("hit_and_wait"))

    assert result.status == 66, result
    (core,) = (path for path in out.rglob("*core*") if path.is_file())
    assert core.read_bytes()[:4] == b"\x7fELF"
