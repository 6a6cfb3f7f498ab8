"""--mode survive beside glibc: correct runs of jq with injected faults, and resident memory.

python -m tests.bench.survival [--runs N] [--docs]
"""

import json
import random
import re
import subprocess
import tempfile
from dataclasses import dataclass

import click

from dangzero_cli.resources import runtime_library
from tests.bench import page
from tests.bench.figures import table
from tests.bench.footprint import peak_memory
from tests.bench.tools import NATIVE, PROGRAMS, BenchError, Job, dangzero
from tests.support import ROOT, compile_program

PAGE = ROOT / "docs/modes.md"
HOT_SET_PROGRAM = ROOT / "tests/modes/programs/hot_set.c"
SURVIVE = dangzero("survive", "--mode", "survive")
FILTER = "group_by(.customer)[] | {customer: .[0].customer, tags: map(.tags[]) | unique}"
ORDERS = 4000
# A corrupted heap can make the program loop. A correct run needs a tenth of this.
CPU_SECONDS = 10
MIB = 1 << 20
# Live objects, and the hot set in pages.
HEAPS = ((100_000, 1000), (100_000, 5000), (100_000, 20_000), (1_000_000, 5000))


@dataclass(frozen=True)
class Fault:
    """What the injector does, and the share of correct runs that the paper gives for it."""

    label: str
    kind: str
    size: int
    one_in: int
    paper: str = ""


FAULTS = (
    Fault("8 bytes written past the end", "overrun", 8, 100, "100%"),
    Fault("object 8 bytes too short", "short", 8, 100),
    Fault("4 KiB written past the end", "overrun", 4096, 1000, "42%"),
    Fault("8 KiB written past the end", "overrun", 8192, 10_000, "68%"),
    Fault("freed as soon as it is allocated", "early", 0, 200),
)
NO_FAULT = Fault("none", "overrun", 0, 1)


class Experiment:
    """jq on seeded input, with the injector loaded."""

    def __init__(self, orders=ORDERS):
        rng = random.Random(1)
        self._input = json.dumps(
            [
                {"customer": f"c{rng.randrange(300)}", "tags": [f"t{rng.randrange(99)}"] * 2}
                for _ in range(orders)
            ]
        ).encode()
        flags = ("-O1", "-fno-builtin", "-shared", "-fPIC", "-D_GNU_SOURCE")
        self._injector = compile_program(PROGRAMS / "injector.c", *flags, name="injector.so")
        reference = self._run(NO_FAULT, 0, survive=False)
        counted = re.search(rb"injector: (\d+) allocations", reference.stderr)
        if reference.returncode or not counted:
            raise BenchError(f"jq failed without a fault: {reference.stderr!r}")
        self._expected = reference.stdout
        self.allocations = int(counted[1])

    def correct_runs(self, fault, seeds, survive):
        """How many runs exit with 0 and the right output."""
        runs = (self._run(fault, seed, survive) for seed in seeds)
        return sum(run.returncode == 0 and run.stdout == self._expected for run in runs)

    def _run(self, fault, seed, survive):
        libraries = [runtime_library()] * survive + [self._injector]
        variables = (
            f"LD_PRELOAD={':'.join(map(str, libraries))}",
            f"INJECT={fault.kind} {fault.size} {fault.one_in} {seed}",
            "DANGZERO_MODE=survive",
        )
        limits = ("prlimit", f"--cpu={CPU_SECONDS}", "--core=0", "--fsize=100000000")
        with tempfile.TemporaryFile() as output:
            command = [*limits, "env", "-i", *variables, "/usr/bin/jq", "-c", FILTER]
            run = subprocess.run(
                command, input=self._input, stdout=output, stderr=subprocess.PIPE, check=False
            )
            output.seek(0)
            run.stdout = output.read()
        return run


def survival_table(runs):
    experiment, seeds = Experiment(), range(1, runs + 1)
    rows = [
        [
            fault.label,
            f"{100 / fault.one_in:g}%",
            *(f"{experiment.correct_runs(fault, seeds, on) / runs:.0%}" for on in (False, True)),
            fault.paper,
        ]
        for fault in FAULTS
    ]
    method = f"Seeds 1 to {runs}; {experiment.allocations:,} allocations in each run."
    heads = ["Fault", "Of allocations", "glibc", "`survive`", "Archipelago's paper"]
    return f"{table(heads, rows)}\n\n{method}"


def memory_table():
    program = str(compile_program(HOT_SET_PROGRAM))
    rows = []
    for objects, hot_pages in HEAPS:
        job = Job([program, str(objects)], variables={"DANGZERO_HOT_PAGES": str(hot_pages)})
        sizes = [peak_memory(tool, job)["program"] for tool in (NATIVE, SURVIVE)]
        sizes = [hot_pages * 4096, *sizes, objects * 4096]
        rows.append([f"{objects:,}", f"{hot_pages:,}", *(f"{size / MIB:,.0f}" for size in sizes)])
    heads = ["Objects", "Hot pages", "Hot set, MiB", "glibc, MiB", "`survive`, MiB"]
    return table([*heads, "A page each, MiB"], rows)


@click.command()
@click.option("--runs", type=click.IntRange(1), default=50, show_default=True)
@click.option("--docs", is_flag=True, help="Put the tables in docs/modes.md.")
def main(runs, docs):
    """Measure --mode survive."""
    try:
        tables = {"survival": survival_table(runs), "hot-set": memory_table()}
    except BenchError as error:
        raise click.ClickException(str(error)) from error
    click.echo("\n\n".join(tables.values()))
    if docs:
        PAGE.write_text(page.fill(PAGE.read_text(), tables))


if __name__ == "__main__":
    main()
