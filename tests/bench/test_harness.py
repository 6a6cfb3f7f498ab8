"""The benchmark's own logic. No test here depends on how fast anything is."""

import json
import sys
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest

from tests.bench import chart, footprint, page, results, timing, tools
from tests.bench.figures import Target, coverage
from tests.bench.plan import Plan
from tests.bench.sections import long_runs, memory, nginx, workloads
from tests.bench.tools import DETECT, NATIVE, BenchError, Job, Tool
from tests.bench.workloads import WORKLOADS
from tests.support import wait_until

MEASURED = {"machine": "a machine", "date": "2030-01-01", "commit": "abc1234"}
NO_STARTUP = {"cpu": 0, "wall": 0}


def workload_row(**cpu):
    seconds = {"native": 1, "floor": 3, "detect": 4, "sample": 1.1, "harden": 1.2, "valgrind": 36}
    seconds |= {"fast": 2, **cpu}
    counts = {"allocations": 10, "protected": 10, "scans": 1, "scan_seconds": 0.1}
    rest = {"longest_pause": 0.1, "same_output": True, **counts}
    return {tool: {"cpu": spent, **rest} for tool, spent in seconds.items()}


def workload_figures(names=WORKLOADS, **cpu):
    startup = dict.fromkeys(workload_row(), NO_STARTUP)
    rows = {name: workload_row(**cpu) for name in names}
    return {"startup": startup, "workloads": rows, "failures": {}}


@pytest.mark.parametrize(
    ("value", "relation", "met"),
    [
        (2, "at most", True),
        (2.001, "at most", False),
        (2, "at least", True),
        (1.999, "at least", False),
        (2, "under", False),
    ],
)
def test_a_target_is_judged_before_rounding(value, relation, met):
    assert (Target("cost", value, relation, 2).verdict == "met") == met


def test_coverage_is_never_rounded_up_to_all():
    assert (coverage(1), coverage(1 - 1e-9)) == ("100%", "99.99%")


def test_the_mean_is_geometric_and_the_worst_workload_is_named():
    figures = workload_figures()
    figures["workloads"]["jq"] = workload_row(detect=36, fast=36)
    mean, fast_mean, worst, *_ = workloads.targets(figures)
    assert (mean.value, fast_mean.value) == pytest.approx((9 ** (12 / 13), 18 ** (12 / 13)))
    assert worst.row() == [
        "`--fast`: faster than Valgrind, worst workload (jq)",
        "1.0x",
        "at least 6x",
        "**missed**",
    ]


def test_the_calls_alone_are_set_against_each_tool():
    last_row = workloads.tables(workload_figures())["floor"].splitlines()[-1]
    assert last_row.replace(" ", "").split("|")[2:5] == ["3.0x", "1.3x", "12x"]


def test_the_bare_calls_leave_a_program_as_it_is():
    job = Job(["/bin/bash", "-c", "for i in {1..2000}; do all+=$i; done; echo $(echo ${#all})"])
    assert tools.run(tools.bare_calls(), job).stdout == b"6893\n"


def test_no_target_is_met_by_a_few_workloads():
    assert workloads.targets(workload_figures())[0].verdict == "met"
    assert workloads.targets(workload_figures(["xz"]))[0].verdict == "not judged: 1 of 13 workloads"


def test_no_target_is_met_with_the_wrong_output():
    figures = workload_figures()
    assert results.outputs_agree(figures)
    figures["workloads"]["git"]["harden"]["same_output"] = False
    assert not results.outputs_agree(figures)
    assert workloads.targets(figures)[0].verdict == "not judged: the output of git differs"


def test_the_memory_allowance_is_a_factor_and_a_constant():
    sizes = {"native": 16e6, "detect": 30e6, "harden": 32e6, "valgrind": 60e6}
    row = {tool: {"program": size} for tool, size in sizes.items()}
    targets = memory.targets({"workloads": dict.fromkeys(WORKLOADS, row)})
    assert [target.value for target in targets] == pytest.approx([0.5, 0.75, 2])


def test_outputs_are_compared_and_startup_is_taken_out():
    job = Job(["/bin/sh", "-c", "echo $WORD"], variables={"WORD": "same"})
    odd = Tool("odd", variables={"WORD": "other"})
    startup = {"native": NO_STARTUP, "detect": {"cpu": 100, "wall": 0}, "odd": NO_STARTUP}
    row = timing.compare(timing.under([NATIVE, DETECT, odd], job), 1, startup)
    assert [its["same_output"] for its in row.values()] == [True, True, False]
    assert row["detect"]["cpu"] == row["detect"]["cpu_of_each_run"][0] - 100


def test_coverage_comes_from_the_run_whatever_the_callers_environment(monkeypatch):
    monkeypatch.setenv("DANGZERO_MODE", "harden")
    counted = timing.counted(tools.run(DETECT, tools.own_program("pairs", 1000, 0, 1)))
    assert 1000 <= counted["protected"] == counted["allocations"] < 1100


def test_a_program_that_fails_gives_no_figure():
    with pytest.raises(BenchError, match="status 3, not 0\nbroken"):
        tools.run(NATIVE, Job(["/bin/sh", "-c", "echo broken >&2; exit 3"]))


def test_memory_is_split_between_the_programs_processes_and_the_cli(tmp_path):
    size, ready = 200_000_000, tmp_path / "ready"
    hold = f"import signal; held = b'x' * {size}; open('ready', 'w'); signal.pause()"
    job = Job(["timeout", "600", sys.executable, "-c", hold], tmp_path)
    with tools.start(DETECT, job) as process:
        wait_until(ready.exists)
        sizes = footprint.memory_now(process)
    assert size < sizes["program"] < 1.5 * size
    assert 0 < sizes["cli"] < size / 2


def test_a_short_long_run_reports_the_kept_pointer():
    figures = json.loads(json.dumps(long_runs.measure(Plan(scale=0.0002))))
    assert figures["steady"]["reported"]
    assert figures["survivors"]["allocations"] > 10_000
    assert "| the first object is reported" in long_runs.tables(figures)["long"]
    stackless = {"kind": "use-after-free", "stacks": {"alloc": [], "free": []}}
    assert not long_runs.is_the_kept_pointer([stackless])


def test_failed_requests_are_no_throughput():
    output = "  500 requests in 2.00s, 1.00MB read\nRequests/sec:  250.00\n"
    assert nginx.read_wrk(output) == (500, 250)
    with pytest.raises(BenchError, match="requests failed"):
        nginx.read_wrk(output + "  Non-2xx or 3xx responses: 500\n")


def test_results_of_several_goes_add_up(tmp_path):
    results.save(tmp_path, "workloads", workload_figures(["xz", "jq"]), MEASURED)
    again = workload_figures(["jq"], detect=2)
    results.save(tmp_path, "workloads", again, MEASURED | {"commit": "def5678"}, merge=True)
    tables = page.all_tables(results.load(tmp_path))
    rows = [[cell.strip() for cell in line.split("|")] for line in tables["cpu"].splitlines()]
    assert [(row[1], row[3]) for row in rows[2:4]] == [("xz", "4.0x"), ("jq", "2.0x")]
    assert "abc1234" in tables["machine"]
    assert "def5678" in tables["machine"]


def test_a_tool_measured_alone_changes_only_its_own_column(tmp_path):
    results.save(tmp_path, "workloads", workload_figures(["xz"]), MEASURED)
    slower_day = workload_row(native=2, sample=3)
    row = {tool: slower_day[tool] for tool in ("native", "sample")}
    again = {"startup": {"sample": NO_STARTUP}, "workloads": {"xz": row}, "failures": {}}
    results.save(tmp_path, "workloads", again, MEASURED, merge=True)
    cells = page.all_tables(results.load(tmp_path))["cpu"].splitlines()[2].replace(" ", "")
    assert cells.startswith("|xz|1,000ms|4.0x|2.0x|1.5x|1.2x|36x|")


def test_a_result_close_to_its_limit_shows_which_side_it_is_on():
    assert Target("cost", 1.12, "at most", 1.1).row()[1:] == ["1.12x", "at most 1.1x", "**missed**"]


@pytest.mark.parametrize("path", page.PAGES, ids=lambda path: path.name)
def test_the_manual_shows_the_published_results(path):
    tables, text = page.all_tables(results.load(results.PUBLISHED)), path.read_text()
    assert set() < page.marked(text) <= set(tables) | page.SURVIVAL_TABLES
    assert page.fill(text, tables) == text, "run: make bench BENCH=--docs"


def test_a_workload_that_fails_loses_only_its_own_figures(tmp_path):
    def measure(name):
        tools.run(NATIVE, Job(["test", name, "=", "xz"]))
        return workload_row()

    results.save(tmp_path, "workloads", workload_figures(["jq", "lua"]), MEASURED)
    figures = Plan(workloads=("xz", "jq")).each_workload(measure)
    assert list(figures["failures"]) == ["jq"]
    results.save(tmp_path, "workloads", figures, MEASURED, merge=True)
    assert set(results.load(tmp_path)["workloads"]["figures"]["workloads"]) == {"xz", "lua"}


def test_only_marked_tables_are_rewritten():
    text = "Prose.\n<!-- table:a -->\nold\n<!-- end -->\n<!-- table:b -->\nkept\n<!-- end -->\n"
    filled = page.fill(text, {"a": r"new \1"})
    assert filled == text.replace("old", "\nnew \\1\n")
    assert page.fill(filled, {"a": r"new \1"}) == filled


def test_a_missing_end_mark_costs_no_prose():
    with pytest.raises(BenchError, match="lacks its"):
        page.fill("<!-- table:a -->\nProse.\n<!-- table:b -->\n<!-- end -->", {"a": "new"})


def test_the_chart_names_every_workload(tmp_path):
    chart.draw(workload_figures()["workloads"], tmp_path / "chart.svg")
    assert {*WORKLOADS, "Valgrind"} <= set(ET.parse(tmp_path / "chart.svg").getroot().itertext())


def test_the_package_list_covers_the_workloads():
    listed = Path(__file__).with_name("packages.txt").read_text().splitlines()
    assert {name for each in WORKLOADS.values() for name in each.packages} <= set(listed)
