"""What is kept of the runs that were pruned, so that a report of `runs/*` adds up as before."""

import contextlib
import json
from pathlib import Path

import msgspec

from dangzero_cli.model import Report, Run
from dangzero_cli.runs.directory import MANIFEST, append_line

NAME = "pruned"
_RUNS = "runs.jsonl"


def remember_pruned(runs: Path, run: Run) -> None:
    """Keep a run's totals, before its directory in `runs` is deleted."""
    (runs / NAME).mkdir(exist_ok=True)
    append_line(runs / NAME / _RUNS, run)


def load_pruned(path: Path) -> Report | None:
    """The runs that this directory stands for, or None if it is not such a one."""
    if not (path / _RUNS).is_file():
        return None
    runs = {}
    for line in (path / _RUNS).read_bytes().splitlines():
        # A run is deleted only after its line is whole, and counts by itself until then.
        with contextlib.suppress(ValueError, msgspec.ValidationError):
            run = msgspec.convert(json.loads(line), Run)
            if not (path.parent / Path(run.directory).name / MANIFEST).exists():
                runs[run.directory] = run
    return Report(runs=tuple(runs.values()))
