"""A fingerprint names a bug, whatever was built where."""

import shutil
import subprocess

import pytest

from tests.cli.common import BUGS, FORMAT_1

STEPS = ["read", "write", "twice", "twins", "call-out"]


def fingerprints(dangzero, folder, text, *command):
    folder.mkdir()
    (folder / "bugs.c").write_text(text)
    subprocess.run([*command, "-w", "bugs.c", "-o", "bugs"], cwd=folder, check=True)
    findings = dangzero.run("--keep-going", folder / "bugs", *STEPS).findings
    return [each for finding in findings for each in finding["fingerprints"]]


def test_it_survives_a_rebuild_another_path_and_moved_lines(dangzero, tmp_path):
    text = BUGS.read_text()
    moved = "int added(void) { return 1; }\n" + text.replace(";\n", ";\n\n").replace("    ", "\t")

    first = fingerprints(dangzero, tmp_path / "one", text, "gcc", "-g")

    assert len(set(first)) == len(first) == 6
    assert fingerprints(dangzero, tmp_path / "two", moved, "clang", "-g", "-no-pie") == first


def test_the_recipe_is_the_one_that_stored_baselines_have(dangzero, bugs, tmp_path):
    baseline = shutil.copytree(FORMAT_1, tmp_path / "baseline")

    result = dangzero.run("--baseline", baseline, bugs, "read", "write", "twice")

    assert [finding["known"] for finding in result.findings] == [True, True, True]


@pytest.mark.parametrize("flag", ["-g0", "-s"])
def test_without_debug_information_bugs_stay_apart(dangzero, tmp_path, flag):
    first = fingerprints(dangzero, tmp_path / "one", BUGS.read_text(), "gcc", flag)

    assert len(set(first)) == len(first) == 6
    assert fingerprints(dangzero, tmp_path / "two", BUGS.read_text(), "gcc", flag) == first
