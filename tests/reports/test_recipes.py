"""Runs the recipes of docs/ci.md, as they are written there."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.reports.formats import outcome, read_json, read_junit, read_sarif, written
from tests.support import DANGZERO, ROOT, marked_line, site

HERE = Path(__file__).parent
SECTIONS = re.split(r"^#+ (.*)\n", (ROOT / "docs/ci.md").read_text(), flags=re.MULTILINE)
RECIPES = {
    heading: block
    for heading, text in zip(SECTIONS[1::2], SECTIONS[2::2], strict=True)
    for block in re.findall(r"^```\w+\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
}
FIXED = {"FIXED": "1"}


@pytest.fixture
def shell(dangzero):
    """Runs a script as a CI job does, and checks its exit status."""

    def run(script, status, env=None):
        path = {"PATH": f"{DANGZERO.parent}:{os.environ['PATH']}"}
        done = subprocess.run(
            ["bash", "-ec", script],
            cwd=dangzero.cwd,
            env=dangzero.environment | path | (env or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    return run


@pytest.fixture
def project(tmp_path):
    """A C project with a bug, whose harnesses all swallow a failing test."""
    return shutil.copytree(HERE / "project", tmp_path, dirs_exist_ok=True)


def assert_swallowed_bug_is_found(dangzero, *runs):
    report = read_json(written(dangzero, "json", *runs))
    assert {(run["program_exit"], run["exit"]) for run in report["runs"]} == {(0, 66)}
    (finding,) = report["findings"]
    source = HERE / "project/test_cache.c"
    assert site(finding["stacks"]["access"], source)["line"] == marked_line(source, "USE")
    assert sorted(process["command"][1] for process in finding["processes"]) == ["large", "small"]


def test_every_recipe_has_a_test_here():
    assert list(RECIPES) == [
        *("Make", "CTest", "Meson", "One run for each test", "pytest with a C extension"),
        *("Shards", "Fail only on new bugs", "GitHub Actions"),
    ]


@pytest.mark.parametrize("harness", ["Make", "CTest"])
def test_a_harness_passes_only_without_the_bug(harness, project, shell, dangzero):
    shell(RECIPES[harness], 0, FIXED)
    shell(RECIPES[harness], 66)
    assert_swallowed_bug_is_found(dangzero)
    # Without --keep-going each test dies, and the harness still does not notice.
    shutil.rmtree(project / "runs")
    shell(RECIPES[harness].splitlines()[-1].replace("--keep-going", ""), 66)
    assert_swallowed_bug_is_found(dangzero)


def test_meson(project, shell, dangzero):
    shell(RECIPES["Meson"], 66)
    assert_swallowed_bug_is_found(dangzero)
    output = shell(RECIPES["One run for each test"], 2)
    assert output.count("exit status 66") >= 2
    assert_swallowed_bug_is_found(dangzero, *project.glob("state/dangzero/runs/*"))
    assert "look_up_evicted" in (project / "dangzero-report.html").read_text()


def test_pytest_with_a_c_extension(shell, dangzero, tmp_path):
    shutil.copytree(HERE / "extension", tmp_path, dirs_exist_ok=True)
    # Our own plugins are no part of that project, and take seconds to import.
    output = shell(
        RECIPES["pytest with a C extension"], 66, {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    )
    assert "1 passed" in output
    (finding,) = dangzero.report()["findings"]
    source = HERE / "extension/greeting.c"
    assert site(finding["stacks"]["access"], source)["line"] == marked_line(source, "USE")
    assert finding["parting"]["message"].startswith("initial ")


def test_shards(project, shell):
    shell("make", 0)
    for shard in ("small", "large"):
        shell(f"dangzero run --out shard ./test_cache {shard}", 66)
        (project / "runs").mkdir(exist_ok=True)
        shutil.move(project / "shard", project / "runs" / shard)
    shell("rm test_cache test_cache.c", 0)
    shell(RECIPES["Shards"], 0)
    assert "/* USE */" in (project / "report.html").read_text()
    cases = read_junit((project / "junit.xml").read_bytes())
    assert [outcome(case) for case in cases] == ["Failure", "Passed", "Passed"]
    (result,) = read_sarif((project / "dangzero.sarif").read_bytes())["results"]
    assert result["occurrenceCount"] == 2


def test_only_new_bugs_fail(project, shell, dangzero):
    shell(RECIPES["Make"], 66)
    shell(RECIPES["Fail only on new bugs"], 0)
    assert [finding["known"] for finding in dangzero.report()["findings"]] == [True]
    shell("sed -i s/look_up_evicted/another_bug/ test_cache.c; make -B; rm -r runs/next", 0)
    shell(RECIPES["Fail only on new bugs"].splitlines()[-1], 66)


def test_github_actions(project, shell):
    (project / "workflow.yml").write_text(RECIPES["GitHub Actions"])
    shell("git init -q; check-jsonschema --builtin-schema vendor.github-workflows workflow.yml", 0)
    steps = YAML().load(project / "workflow.yml")["jobs"]["check"]["steps"]
    scripts = {step["name"]: step["run"] for step in steps if "run" in step}
    for name, status in (("Build", 0), ("Test", 66), ("Write the reports", 0)):
        shell(scripts[name], status)
    artifact, upload = (step["with"] for step in steps[-2:])
    assert "look_up_evicted" in (project / artifact["path"]).read_text()
    (result,) = read_sarif((project / upload["sarif_file"]).read_bytes())["results"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "test_cache.c"
