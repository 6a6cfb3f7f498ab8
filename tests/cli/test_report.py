"""`dangzero report`: text and JSON, merging, and baselines."""

import json
import os
import re
import shutil
import subprocess

import pytest

from tests.cli.common import BUGS, kinds
from tests.support import compile_program, marked_lines, site

LINES = marked_lines(BUGS)


def test_json_has_the_documented_shape(dangzero, bugs):
    result = dangzero.run(bugs, "read")
    finding = result.finding

    assert result.report["format"] == 1
    assert result.run["command"] == [str(bugs), "read"]
    assert [result.run[key] for key in ("backend", "mode", "exit", "warnings")] == [
        "host",
        "detect",
        66,
        [],
    ]
    assert result.run["coverage"]["objects"] == result.run["coverage"]["protected"] >= 1
    assert (finding["kind"], finding["access"], finding["count"]) == ("use-after-free", "read", 1)
    assert re.fullmatch("[0-9a-f]{16}", finding["fingerprint"])
    assert finding["object"] == {"size": 24, "offset": 8}
    assert [
        finding["stacks"]["access"][0][key] for key in ("function", "file", "line", "module")
    ] == [
        "stale_read",
        str(BUGS),
        LINES["USE"],
        str(bugs),
    ]
    assert [finding["stacks"][role][0]["function"] for role in ("free", "alloc")] == [
        "free",
        "malloc",
    ]
    assert ("global", "kept") in [(each["kind"], each["name"]) for each in finding["holders"]]


def test_text_repeats_what_the_run_printed(dangzero, bugs):
    result = dangzero.run(bugs, "twice")

    text = dangzero("report", "text")

    assert text.status == 0
    assert text.stdout.startswith(result.stderr.split("dangzero: 1 finding")[0])
    assert "double-free: free of a 16-byte object that was already freed" in text.stdout


def test_the_frame_where_the_stacks_part_is_marked(dangzero, bugs):
    result = dangzero.run(bugs, "call-out")

    parting, stacks = result.finding["parting"], result.finding["stacks"]
    assert stacks["free"][parting["free"]]["line"] == LINES["CALL"]
    assert stacks["access"][parting["access"]]["line"] == LINES["CARRY-ON"]
    assert len(re.findall(r"call_out .*<- the stacks part here", result.stderr)) == 2
    assert (
        f"call_out made a call at bugs.c:{LINES['CALL']} that freed the object, "
        f"then used it at bugs.c:{LINES['CARRY-ON']}."
    ) in result.stderr


def test_a_stripped_program_gives_modules_and_offsets(dangzero):
    stderr = dangzero.run(compile_program(BUGS, "-s"), "call-out").stderr

    assert re.search(r"#0 \?\? +bugs\+0x[0-9a-f]+ ", stderr)
    assert re.search(r"The stacks part at bugs\+0x\w+ \(the free\) and bugs\+0x", stderr)
    assert "build it with -g" in stderr
    assert "libc" not in stderr


def test_runs_merge_by_fingerprint(dangzero, bugs):
    first = dangzero.run(bugs, "read", "first").directory
    second = dangzero.run("--keep-going", bugs, "write", "read").directory
    clean = dangzero.run(bugs).directory

    report = dangzero.report(first, second, clean, first)

    assert [run["exit"] for run in report["runs"]] == [66, 66, 0]
    assert [(each["access"], each["count"], each["run"]) for each in report["findings"]] == [
        ("write", 1, 1),
        ("read", 2, 0),
    ]
    assert len(report["findings"][1]["processes"]) == 2


@pytest.mark.parametrize("as_json", [False, True])
def test_a_baseline_fails_only_on_new_bugs(dangzero, bugs, tmp_path, as_json):
    baseline = dangzero.run(bugs, "read").directory
    if as_json:
        baseline = tmp_path / "known.json"
        baseline.write_text(dangzero("report", "json").stdout, "utf-8-sig", newline="\r\n")

    old = dangzero.run("--baseline", baseline, bugs, "read")
    new = dangzero.run("--baseline", baseline, bugs, "read", "write")

    assert (old.status, old.stdout) == (0, "done\n")
    assert "1 in the baseline" in old.stderr
    assert new.status == 66
    assert [(each["access"], each["known"]) for each in new.findings] == [
        ("write", False),
        ("read", True),
    ]
    assert "use-after-free: read" not in new.stderr


def test_a_baseline_applies_to_a_report_too(dangzero, bugs):
    baseline = dangzero.run(bugs, "read").directory
    dangzero.run("--keep-going", bugs, "read", "write")

    report = json.loads(dangzero("report", "json", "--baseline", baseline).stdout)

    assert [each["known"] for each in report["findings"]] == [False, True]


@pytest.mark.parametrize("baseline", [BUGS, "absent"])
def test_a_bad_baseline_stops_the_run_before_it_starts(dangzero, bugs, baseline):
    result = dangzero.run("--baseline", baseline, bugs)

    assert (result.status, result.stdout) == (125, "")
    assert f"{baseline} is not a" in result.stderr


def test_a_generated_suppression_hides_its_bug_and_no_other(dangzero, bugs, tmp_path):
    stderr = dangzero.run("--gen-suppressions", bugs, "read").stderr
    entry = re.search(r"^\{\n.*?^\}\n", stderr, re.M | re.S)[0]
    (tmp_path / "known.supp").write_text(entry)

    hidden = dangzero.run("--suppressions", "known.supp", bugs, "read", "read")
    other = dangzero.run("--suppressions", "/dev/stdin", bugs, "read", "write", input=entry)

    assert (hidden.status, hidden.stdout, hidden.findings) == (0, "done\n", [])
    assert "no findings, 2 suppressed" in hidden.stderr
    assert kinds(other.findings) == [("use-after-free", "write")]


def test_source_map_finds_moved_sources(dangzero, tmp_path):
    shutil.copy(BUGS, tmp_path)
    build = ["cc", "-g", "-w", f"-fdebug-prefix-map={tmp_path}=/gone", "bugs.c", "-o", "prog"]
    subprocess.run(build, cwd=tmp_path, check=True)

    result = dangzero.run("--source-map", "/gone=.", "./prog", "read")

    frame = site(result.finding["stacks"]["access"], BUGS)
    assert frame["file"] == str(tmp_path / "bugs.c")
    assert "/* USE */" in frame["source"]


def test_hostile_text_stays_text(dangzero, tmp_path):
    hostile = os.fsdecode(b"\x1b[2J\xff\xc2\x9b'[red]\xe2\x80\xae")
    source = tmp_path / f"{hostile}.c"
    source.write_bytes(BUGS.read_bytes().replace(b"USE", os.fsencode(hostile)))
    subprocess.run(["cc", "-g", "-w", source, "-o", hostile], cwd=tmp_path, check=True)
    arguments = [f"./{hostile}", "read", f"a\nb{hostile}"]

    result = dangzero.run(*arguments)

    escaped = r"\x1b[2J\xff\xc2\x9b'[red]\xe2\x80\xae"
    for text in result.stderr, dangzero("report", "text").stdout:
        assert text.replace("\n", "").isprintable()
        assert f"/* {escaped} */" in text
    assert result.run["command"][0] == "./\x1b[2J\\xff\x9b'[red]\u202e"
    words = re.search(r"Next: dangzero gdb (.*)   \|", result.stderr)[1]
    pasted = subprocess.check_output(["bash", "-c", f"printf '%s\\0' {words}"])
    assert os.fsdecode(pasted).split("\0")[:-1] == arguments


def test_where_a_report_goes(dangzero, tmp_path):
    dangzero.run("true")

    assert dangzero("report", "html").stdout == f"{tmp_path}/dangzero-report.html\n"
    assert "<html" in (tmp_path / "dangzero-report.html").read_text()
    assert "<html" in dangzero("report", "html", "-o", "-").stdout
    assert dangzero("report", "JSON", "-o", "new/report.json").stdout == ""
    assert json.loads((tmp_path / "new/report.json").read_text())["findings"] == []
    full = dangzero("report", "text", "-o", "/dev/full")
    assert full.status == 125
    assert "cannot write /dev/full: No space left" in full.stderr
    assert (
        "cannot write stdout" in dangzero("report", "text", preexec_fn=lambda: os.close(1)).stderr
    )
    assert dangzero("report", "pdf").status == 2
