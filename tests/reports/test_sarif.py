"""`report sarif`. `read_sarif` validates each log against the schema and GitHub's rules."""

import io
import json
import random
import shutil
import subprocess

import pytest

from dangzero_cli.model import Finding, Frame, Report, Run, Stack, Stacks
from dangzero_cli.reporters import sarif
from tests.reports.formats import MANY_BUGS, PROGRAMS, read_sarif, written
from tests.reports.github import check_for_github
from tests.support import Dangzero, compile_program, marked_lines

LINES = marked_lines(MANY_BUGS)


def check_out(path):
    (path / "src").mkdir(parents=True)
    (path / "build").mkdir()
    shutil.copy(MANY_BUGS, path / "src")
    subprocess.run(["git", "init", "-q", path], check=True)
    return path


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A run of a program that was built out of tree, in a repository."""
    build = check_out(tmp_path_factory.mktemp("sarif") / "my project") / "build"
    subprocess.run(["gcc", "-g", "-w", "-pthread", "../src/many_bugs.c"], cwd=build, check=True)
    return Dangzero(build).run("--keep-going", "--leaks", "./a.out")


@pytest.fixture(scope="module")
def log(run):
    return read_sarif(written(run.cli, "sarif", run.directory))


def place(location):
    physical = location["physicalLocation"]
    return physical["artifactLocation"]["uri"], physical["region"]["startLine"]


def at(mark):
    return "src/many_bugs.c", LINES[mark]


def result_in(log, function):
    (found,) = (
        result
        for result in log["results"]
        if result["locations"][0]["logicalLocations"][0]["fullyQualifiedName"] == function
    )
    return found


def test_each_finding_is_a_result_with_its_rule_and_fingerprint(log, run):
    rules = log["tool"]["driver"]["rules"]
    assert len(log["results"]) == 6
    for result, finding in zip(log["results"], run.findings, strict=True):
        assert result["ruleId"] == rules[result["ruleIndex"]]["id"] == finding["kind"]
        assert result["level"] == ("warning" if finding["kind"] == "leak" else "error")
        assert result["partialFingerprints"] == {"dangzero/v1": finding["fingerprint"]}
        assert result["fingerprints"] == {"dangzero/bug/v1": finding["bug"]}
        assert result["occurrenceCount"] == finding["count"]
        assert finding["message"] in result["message"]["text"]


def test_the_code_flow_is_the_three_stacks_in_order(log):
    result = result_in(log, "log_user")
    steps = result["codeFlows"][0]["threadFlows"][0]["locations"]
    assert [place(step["location"]) for step in steps] == [at("ALLOC"), at("FREE"), at("USE")]
    assert [step["stack"] for step in reversed(steps)] == result["stacks"]
    freeing = [frame["location"] for frame in steps[1]["stack"]["frames"][:4]]
    names = [location["logicalLocations"][0]["fullyQualifiedName"] for location in freeing]
    assert names == ["free", "close_session", "handle_logout", "main"]


def test_it_points_at_the_fix(log):
    result = result_in(log, "log_user")
    assert "handle_logout made a call" in result["message"]["text"]
    assert place(result["relatedLocations"][0]) == at("CALL THAT FREES")
    marked = [
        place(frame["location"])
        for stack in result["stacks"]
        for frame in stack["frames"]
        if "part here" in frame["location"]["message"]["text"]
    ]
    assert marked == [at("CALL THAT USES"), at("CALL THAT FREES")]


def test_threads_holders_and_leaks_are_there(log):
    result = result_in(log, "on_timeout")
    assert [stack["frames"][0]["threadId"] for stack in result["stacks"]] == [1, 2, 1]
    assert "global pending_timer" in result["message"]["text"]
    assert [place(related) for related in result["relatedLocations"]] == [at("HOLDER")]
    assert place(result_in(log, "lose_banners")["locations"][0]) == at("LEAK")


def test_paths_are_relative_to_the_repository_not_the_working_directory(log, run):
    artifact = log["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]
    assert artifact["uri"] == "src/many_bugs.c"
    root = log["originalUriBaseIds"][artifact["uriBaseId"]]["uri"]
    assert root == run.cli.cwd.parent.as_uri() + "/"


def used_at(dangzero, run, **options):
    log = read_sarif(written(dangzero, "sarif", run.directory, **options))
    return place(result_in(log, "log_user")["locations"][0])


def test_a_run_from_another_checkout_gets_this_one_s_paths(dangzero, run, tmp_path):
    assert used_at(dangzero, run, cwd=check_out(tmp_path / "elsewhere")) == at("USE")


def test_a_file_that_only_shares_the_name_is_not_blamed(dangzero, run, tmp_path):
    other = check_out(tmp_path / "other")
    (other / "src/many_bugs.c").write_text("int unrelated;\n" * 100)
    uri, _ = used_at(dangzero, run, cwd=other)
    assert uri == (run.cli.cwd.parent / "src/many_bugs.c").as_uri()


def test_a_baseline_sets_each_result_s_state(dangzero):
    program = compile_program(PROGRAMS / "outcomes.c")
    before = dangzero.run(program, "write").directory
    now = dangzero.run("--keep-going", program, "write", "read").directory
    log = read_sarif(written(dangzero, "sarif", now, "--baseline", before))
    assert result_in(log, "read_stale")["baselineState"] == "new"
    assert result_in(log, "write_stale")["baselineState"] == "unchanged"


def test_without_symbols_a_result_lies_in_its_module_and_names_the_cure(dangzero):
    run = dangzero.run(compile_program(PROGRAMS / "outcomes.c", "-s"), "read")
    (result,) = read_sarif(written(dangzero, "sarif", run.directory))["results"]
    physical = result["locations"][0]["physicalLocation"]
    assert physical["artifactLocation"]["uri"].endswith("/outcomes")
    assert physical["address"]["relativeAddress"] == run.finding["stacks"]["access"][0]["offset"]
    assert run.finding["symbol_hints"][0] in result["message"]["text"]


def test_without_stacks_a_result_still_has_a_location(dangzero):
    run = dangzero.run("--frames", "0", compile_program(PROGRAMS / "outcomes.c"), "overrun")
    (result,) = read_sarif(written(dangzero, "sarif", run.directory))["results"]
    assert "/outcomes" in result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]


def test_code_without_a_module_is_placed_in_the_program(dangzero):
    run = dangzero.run(compile_program(PROGRAMS / "jit.c"))
    (result,) = read_sarif(written(dangzero, "sarif", run.directory))["results"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"].endswith("/jit")
    generated = result["stacks"][0]["frames"][1]["location"]
    assert generated == {"message": {"text": hex(run.finding["stacks"]["access"][1]["offset"])}}


def rendered(frames_of_each):
    """The log of a leak for each list of frames: too large a report to get from a program."""
    findings = tuple(
        Finding(kind="leak", fingerprint=f"{number:016x}", stacks=Stacks(alloc=Stack(frames=each)))
        for number, each in enumerate(frames_of_each)
    )
    out = io.StringIO()
    sarif.render(Report(runs=(Run(command=("prog",)),), findings=findings), out)
    check_for_github(out.getvalue().encode())
    (run,) = json.loads(out.getvalue())["runs"]
    (note,) = run["invocations"][0]["toolExecutionNotifications"]
    return run["results"], note["message"]["text"]


def test_more_findings_than_github_takes_are_cut_and_counted():
    results, note = rendered([()] * 25_003)
    assert len(results) == 25_000
    assert note.startswith("The last 3 findings are left out")


def test_a_log_too_large_for_github_loses_its_stacks_and_no_finding():
    noise = random.Random(1)
    site = Frame(function="leak", module="/prog", offset=1)
    results, note = rendered(
        (site, Frame(function=noise.randbytes(40_000).hex())) for _ in range(70)
    )
    assert len(results) == 70
    assert "stacks" not in results[0]
    assert note.startswith("The stacks are left out")
