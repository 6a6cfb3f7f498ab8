"""One bug is one finding, and two bugs are two."""

import json
import shutil
import subprocess

import pytest

from tests.blame.common import PROGRAMS, app, bugs, parted_in
from tests.cli.common import FORMAT_1
from tests.support import compile_program

ALL_STEPS = ["login", "logout", "one", "twins", "bystander", "threads", "leaks"]


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        pytest.param(["login"], 1, id="two uses of one freed object"),
        pytest.param(["login", "logout"], 2, id="two bugs behind the same helpers"),
        pytest.param(["one", "other"], 1, id="two callers and two allocations"),
        pytest.param(["twins"], 2, id="two lines of one text"),
        pytest.param(["bystander"], 2, id="two bugs under one call"),
        pytest.param(["threads"], 2, id="two threads"),
        pytest.param(["leaks"], 2, id="two leaks through one allocator"),
    ],
)
def test_the_number_of_bugs(dangzero, steps, expected):
    result = dangzero.run("--keep-going", "--leaks", app(), *steps)

    assert len(set(bugs(result))) == len(result.findings) == expected
    assert result.stderr.count(", pid ") == expected


def test_a_helper_that_ran_twice_is_not_blamed(dangzero):
    found = dangzero.run("--keep-going", app(), "twice", "thrice").findings

    assert sorted(parted_in(finding)[0] for finding in found) == ["let_go_thrice", "let_go_twice"]


@pytest.mark.parametrize("flag", ["-g0", "-s"])
def test_without_debug_information_bugs_stay_apart(dangzero, flag):
    assert len(dangzero.run("--keep-going", app(flag), "login", "logout", "twins").findings) == 4


def build_copy(folder, edit, *compiler):
    shutil.copytree(PROGRAMS, folder)
    for name in ("app.c", "text.c"):
        (folder / name).write_text(edit((folder / name).read_text()))
    subprocess.run([*compiler, "-g", "app.c", "text.c", "-o", "app"], cwd=folder, check=True)
    return folder / "app"


def test_it_survives_another_compiler_another_path_and_moved_lines(dangzero, tmp_path):
    moved = build_copy(
        tmp_path / "moved", lambda text: "\n\n" + text.replace("    ", "\t"), "clang", "-no-pie"
    )

    first, second = (
        bugs(dangzero.run("--keep-going", "--leaks", each, *ALL_STEPS)) for each in (app(), moved)
    )

    assert len(first) == 11
    assert first == second


def test_a_librarys_sources_change_nothing(dangzero, tmp_path):
    vendor = shutil.copytree(PROGRAMS, tmp_path / "vendor")
    subprocess.run(["gcc", "-g", "-shared", "text.c", "-o", "libtext.so"], cwd=vendor, check=True)
    program = tmp_path / "app"
    subprocess.run(
        ["gcc", "-g", PROGRAMS / "app.c", vendor / "libtext.so", "-o", program], check=True
    )

    with_source = dangzero.run("--keep-going", "--leaks", program, *ALL_STEPS)
    (vendor / "text.c").unlink()
    without = dangzero.run("--keep-going", "--leaks", program, *ALL_STEPS)

    assert bugs(with_source) == bugs(without)
    assert "text_drop(user);" in without.stderr


def test_a_baseline_does_not_hide_a_new_bug_behind_the_same_helpers(dangzero):
    known = dangzero.run("--keep-going", app(), "login", "one")

    same = dangzero.run("--baseline", known.directory, app(), "login", "other")
    new = dangzero.run("--baseline", known.directory, app(), "logout")

    assert (same.status, new.status) == (0, 66)
    assert "record it again" not in same.stderr


def test_a_baseline_without_identities_matches_by_fingerprint(dangzero, tmp_path):
    findings = dangzero.run("--keep-going", app(), "login").findings
    released = [{"fingerprint": each} for finding in findings for each in finding["fingerprints"]]
    (tmp_path / "known.json").write_text(json.dumps({"findings": released}))

    result = dangzero.run("--baseline", "known.json", app(), "login")

    assert len(released) == 2
    assert result.status == 0
    assert "record it again" in result.stderr
    (tmp_path / "known.json").write_text(json.dumps({"findings": released[:1]}))
    assert dangzero.run("--baseline", "known.json", app(), "login").status == 66


def test_a_released_run_merges_with_a_new_one(dangzero, tmp_path):
    old = shutil.copytree(FORMAT_1, tmp_path / "old")
    new = dangzero.run(compile_program(FORMAT_1.parents[1] / "programs/bugs.c"), "read")

    merged = dangzero.report(old, new.directory)["findings"]

    assert len(merged) == len(dangzero.report(old)["findings"])
    assert new.finding["bug"] in [finding["bug"] for finding in merged]
