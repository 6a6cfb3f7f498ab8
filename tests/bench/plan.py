"""How much one invocation measures."""

import atexit
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from subprocess import CalledProcessError

from tests.bench.tools import NATIVE, BenchError, Job
from tests.bench.workloads import WORKLOADS
from tests.support import ROOT

BUILD = ROOT / "build/bench"
DEFAULT_REPEATS = 5
DEFAULT_AT_ONCE = 2


@dataclass(frozen=True)
class Plan:
    workloads: tuple = tuple(WORKLOADS)
    repeats: int = DEFAULT_REPEATS
    scale: float = 1
    at_once: int = DEFAULT_AT_ONCE
    only_tools: tuple = ()

    @property
    def is_partial(self):
        return bool(self.only_tools) or len(self.workloads) < len(WORKLOADS)

    def among(self, *tools):
        """Native, which every ratio needs, and those of these tools that were asked for."""
        wanted = (tool for tool in tools if not self.only_tools or tool.name in self.only_tools)
        return (NATIVE, *wanted)

    def scaled(self, size):
        return max(1, round(size * self.scale))

    def overlap(self, measure, names):
        """{name: measure(name)}, for long work whose figures do not need an idle second core."""
        with ThreadPoolExecutor(self.at_once) as pool:
            return dict(zip(names, pool.map(measure, names), strict=True))

    def each_workload(self, measure):
        """Measure the workloads. One that fails is named, and costs the others nothing."""
        rows, failures = {}, {}

        def attempt(name):
            try:
                rows[name] = measure(name)
            except (BenchError, CalledProcessError) as error:
                failures[name] = str(error)

        # The last are the slowest, and would otherwise leave one core idle at the end.
        self.overlap(attempt, self.workloads[::-1])
        if not rows:
            raise BenchError("\n".join(failures.values()))
        return {"workloads": rows, "failures": failures}


@cache
def prepared(name):
    """Write a workload's inputs, which last as long as this process, and return its job."""
    workload, folder = WORKLOADS[name], Path(tempfile.mkdtemp(prefix="dangzero-bench-"))
    atexit.register(shutil.rmtree, folder)
    workload.prepare(folder)
    return Job(workload.argv, folder, workload.environment())
