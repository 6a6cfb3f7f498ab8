"""How much one invocation measures."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from tests.bench.tools import Job
from tests.bench.workloads import WORKLOADS
from tests.support import ROOT

BUILD = ROOT / "build/bench"
DEFAULT_REPEATS = 5
AT_ONCE = 2


@dataclass(frozen=True)
class Plan:
    workloads: tuple = tuple(WORKLOADS)
    repeats: int = DEFAULT_REPEATS
    scale: float = 1

    def scaled(self, size):
        return max(1, round(size * self.scale))


def prepared(name):
    """Write a workload's inputs, and return its job."""
    workload, folder = WORKLOADS[name], BUILD / "inputs" / name
    workload.prepare(folder)
    return Job(workload.argv, folder, workload.environment())


def two_at_a_time(measure, names):
    """{name: measure(name)}, for long work whose figures do not need an idle second core."""
    with ThreadPoolExecutor(AT_ONCE) as pool:
        return dict(zip(names, pool.map(measure, names), strict=True))
