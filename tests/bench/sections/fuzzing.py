"""libFuzzer's executions a second, beside AddressSanitizer's."""

from tests.bench import timing
from tests.bench.figures import amount, table, times
from tests.bench.sections.asan import ASAN
from tests.bench.tools import NATIVE, PROGRAMS, Job, dangzero
from tests.support import compile_program

EXECUTIONS = 100_000
TOOLS = {
    "no checker": NATIVE,
    "AddressSanitizer": ASAN,
    "dangzero `--abort`": dangzero("detect", "--abort"),
    "dangzero `--abort --fast`": dangzero("fast", "--abort", "--fast"),
    "dangzero `--abort --sample`": dangzero("sample", "--abort", "--sample"),
}


def measure(plan):
    executions = plan.scaled(EXECUTIONS)
    jobs, startup = {}, {}
    for tool in TOOLS.values():
        jobs[tool.name] = tool, _job(tool, executions)
        startup |= timing.startups([tool], _job(tool, 1))
    timed = timing.compare(jobs, plan.repeats, startup)
    return {name: executions / its["cpu"] for name, its in timed.items()}


def tables(figures):
    lines = [
        [label, amount(figures[tool.name]), times(figures[tool.name] / figures["asan"])]
        for label, tool in TOOLS.items()
        if tool.name in figures
    ]
    headings = ["libFuzzer with", "executions a second of CPU", "against AddressSanitizer"]
    return {"fuzzing": table(headings, lines)}


def targets(_figures):
    return []


def _job(tool, executions):
    flag = "-fsanitize=fuzzer,address" if tool is ASAN else "-fsanitize=fuzzer"
    harness = compile_program(PROGRAMS / "tree_fuzzer.c", "-O2", flag, compiler="clang")
    return Job([str(harness), "-seed=1", "-max_len=64", f"-runs={executions}"])
