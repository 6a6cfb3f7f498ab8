"""Run directories: where they go, what is kept, and what is said of a damaged one."""

import json
import operator
import shutil
import subprocess
from pathlib import Path

import pytest

from dangzero_cli.runs.store import KEPT_RUNS
from tests.cli.common import BUGS, FORMAT_1, kinds, started
from tests.support import DANGZERO, compile_program, marked_line, site, wait_until


def test_report_takes_the_latest_run_wherever_it_is(dangzero, bugs):
    assert "no run to report on" in dangzero("report", "text").stderr
    dangzero("run", bugs, "read")
    assert len(dangzero.report()["findings"]) == 1
    assert Path(dangzero.report()["runs"][0]["directory"]).is_relative_to(dangzero.state)

    dangzero("run", "--out", "deep/er", "true")

    assert dangzero.report()["runs"][0]["command"] == ["true"]


def test_a_run_stands_alone(dangzero, tmp_path):
    source = shutil.copy(BUGS, tmp_path)
    subprocess.run(["cc", "-g", "-w", source, "-o", "prog"], cwd=tmp_path, check=True)
    result = dangzero.run("./prog", "read")
    before = result.findings

    Path(source).unlink()
    (tmp_path / "prog").unlink()
    moved = result.directory.rename(tmp_path / "moved")

    assert dangzero.report(moved)["findings"] == before
    assert "sink = kept[8];" in dangzero("report", "text", moved).stdout
    assert sum(path.stat().st_size for path in moved.iterdir()) < 100_000


def test_out_replaces_only_a_run_without_findings(dangzero, bugs, tmp_path):
    assert dangzero("run", "--out", "out", bugs).status == 0
    assert dangzero("run", "--out", "out", bugs, "read").status == 66

    again = dangzero("run", "--out", "out", bugs)

    assert (again.status, again.stdout) == (125, "")
    assert "never overwritten" in again.stderr
    assert len(dangzero.report("out")["findings"]) == 1


def test_out_leaves_other_files_alone(dangzero, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/journal").write_text("mine")

    result = dangzero("run", "--out", "notes", "true")

    assert result.status == 125
    assert "not empty" in result.stderr
    assert [path.read_text() for path in (tmp_path / "notes").iterdir()] == ["mine"]


def test_with_out_no_home_directory_is_needed(dangzero):
    nowhere = {"XDG_STATE_HOME": "/proc/nowhere"}

    assert dangzero("run", "--out", "out", "true", env=nowhere).status == 0
    assert "--out" in dangzero("run", "true", env=nowhere).stderr


def test_pruning_keeps_every_run_that_is_not_green_and_every_total(dangzero, bugs):
    runs = dangzero.state / "dangzero/runs"
    static = compile_program(BUGS, "-static", name="static")
    dangzero("run", bugs, "read")
    dangzero("env")
    dangzero("run", static)
    dangzero("run", "sh", "-c", "kill -SEGV $$")
    dangzero("run", "sh", "-c", f"{static}; true")
    kept = sorted(runs.iterdir())
    dangzero("run", "--mode", "harden", bugs)
    dangzero("run", bugs)
    *_, hardened, clean = sorted(runs.iterdir())
    for number in range(KEPT_RUNS + 1):
        shutil.copytree(clean, f"{clean}{number:02}")
    before = dangzero.report(*runs.iterdir())

    dangzero("run", "true")

    *left, last, totals = sorted(runs.iterdir())
    assert left[: len(kept)] == kept
    assert len(left) + 1 == len(kept) + KEPT_RUNS
    assert not clean.exists()
    assert not hardened.exists()
    after = dangzero.report(*left, totals)
    assert after["verdict"] == before["verdict"]
    by_directory = operator.itemgetter("directory")
    assert sorted(after["runs"], key=by_directory) == sorted(before["runs"], key=by_directory)
    assert dangzero.report(last)["clean"]


def test_findings_show_while_the_run_goes_on_and_after_it_is_killed(dangzero, bugs, tmp_path):
    arguments = ["run", "--out", "out", "--keep-going", bugs, "read", "wait"]
    with started(dangzero, *arguments, stderr=subprocess.PIPE) as process:
        assert b"use-after-free" in process.stderr.readline()
        assert "still going on" in dangzero("report", "text", "out").stdout
        assert "another run is using" in dangzero("run", "--out", "out", "true").stderr

    report = dangzero.report("out")
    assert kinds(report["findings"]) == [("use-after-free", "read")]
    assert (report["runs"][0]["complete"], report["runs"][0]["exit"]) == (False, None)
    assert "incomplete: it was killed" in dangzero("report", "text", "out").stdout
    assert dangzero("run", "--out", "out", "true").status == 125


def test_a_child_that_outlives_the_run_reports_later(dangzero, bugs, tmp_path):
    result = dangzero.run(bugs, "detach", "wait", "read")

    assert result.status == 0
    assert "1 child process outlived the program, still running: bugs (pid" in result.stderr
    assert not dangzero.report(result.directory)["clean"]
    (tmp_path / "go").touch()
    (finding,) = wait_until(lambda: dangzero.report(result.directory)["findings"])
    assert site(finding["stacks"]["access"], BUGS)["line"] == marked_line(BUGS, "USE")


def test_a_full_disk_keeps_the_finding_and_says_incomplete(dangzero, bugs, tmp_path):
    (tmp_path / "disk").mkdir()
    script = """
        mount -t tmpfs -o size=256k,mode=755 tmpfs disk || exit
        "$0" run --out disk/run sh -c 'cat /dev/zero >disk/filler; "$0" read' "$1"
        echo $?
        "$0" report text disk/run
        "$0" run --out disk/other true
        echo $?
    """
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, DANGZERO, bugs]
    done = subprocess.run(
        command, cwd=tmp_path, env=dangzero.environment, capture_output=True, text=True
    )

    assert done.stdout.startswith("66\ndangzero: use-after-free"), done.stderr
    assert "the run is incomplete" in done.stdout
    assert done.stdout.endswith("\n125\n")
    assert "the run is incomplete: cannot write to" in done.stderr
    assert "Make room there" in done.stderr
    assert "Traceback" not in done.stderr


def test_a_journal_without_room_still_fails_the_run(dangzero, bugs):
    header_only = ["prlimit", "--fsize=8192"]
    result = dangzero.run(bugs, "read", prefix=header_only)

    assert (result.status, result.run["complete"], result.run["lost_findings"]) == (66, False, 1)
    assert "no findings" not in result.stderr


@pytest.mark.parametrize("name", ["journal", "records.jsonl"])
def test_either_copy_of_a_finding_is_enough(dangzero, bugs, name):
    result = dangzero.run("--keep-going", bugs, "read", "write")
    before = result.findings
    path = result.directory / name
    path.write_bytes(path.read_bytes()[:-20])

    for _ in range(2):
        report = dangzero.report(result.directory)
        assert report["findings"] == before
        assert report["runs"][0]["complete"] == (name != "journal")


@pytest.mark.parametrize(
    ("manifest", "complaint"),
    [
        (None, "is not a run directory: it has no run.json"),
        ("", "is not a run directory"),
        ("[1]", "is not a run directory"),
        ('{"format": 1}', "is not a run directory"),
        ('{"format": 99, "command": 7}', "format 99, which is newer"),
    ],
)
def test_what_is_not_a_run_gets_a_clear_error(dangzero, tmp_path, manifest, complaint):
    if manifest is not None:
        (tmp_path / "run.json").write_text(manifest)

    result = dangzero("report", "json", tmp_path)

    assert (result.status, result.stdout) == (125, "")
    assert complaint in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize(("version", "findings", "unchecked"), [(1, 3, 1), (2, 1, 2)])
def test_a_run_of_each_format_still_reads(dangzero, tmp_path, version, findings, unchecked):
    stored = FORMAT_1.with_name(f"format-{version}")
    expected = json.loads(stored.with_suffix(".json").read_text())

    report = dangzero.report(shutil.copytree(stored, tmp_path / "run"))

    assert (len(report["findings"]), len(report["runs"][0]["unchecked"])) == (findings, unchecked)
    assert_holds(report, expected)


def assert_holds(value, expected):
    """Equal, but for keys that were added since."""
    if isinstance(expected, dict):
        for key, item in expected.items():
            assert_holds(value[key], item)
    elif isinstance(expected, list):
        for pair in zip(value, expected, strict=True):
            assert_holds(*pair)
    else:
        assert value == expected
