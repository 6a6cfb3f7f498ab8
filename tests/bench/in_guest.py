"""The part of the kml section that runs in the guest: `python -m tests.bench.in_guest TASK JSON`.

The CLI's work is on the host, so here the runtime is loaded by the variables that the CLI sets.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from dangzero_cli.model.options import Options
from dangzero_cli.resources import runtime_library
from tests.bench import timing
from tests.bench.sections import nginx
from tests.bench.tools import NATIVE, Job, Tool, run


def kml(name, **options):
    variables = Options(backend="kml", **options).variables()
    return Tool(name, variables={"LD_PRELOAD": str(runtime_library()), **variables})


def workload(tools, argv, inputs, variables, repeats):
    folder = Path(tempfile.mkdtemp()) / "inputs"
    shutil.copytree(inputs, folder)
    job = Job(argv, folder, variables)
    # The first run alone reads files from the host, and touches the guest's memory.
    run(NATIVE, job)
    return timing.compare(timing.under(tools, job), repeats, timing.startups(tools))


def operations(tools, costs, steps, pairs):
    return {
        "costs": run(NATIVE, Job(costs)).printed,
        "steps": {tool.name: run(tool, Job(steps)).printed for tool in tools},
        "pairs": {tool.name: run(tool, Job(pairs)).printed for tool in tools},
    }


def server(tools, repeats, seconds):
    return nginx.compare(tools[:2], repeats, seconds)


def main(task, request):
    tempfile.tempdir = "/dev/shm"  # the guest's own memory
    tools = (NATIVE, kml("kml"), kml("no-frames", frames=0))
    tasks = {"workload": workload, "operations": operations, "server": server}
    print(json.dumps(tasks[task](tools, **json.loads(request))))


if __name__ == "__main__":
    main(*sys.argv[1:])
