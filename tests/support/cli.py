"""Running the installed `dangzero` as a user would."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from pathlib import Path

from dangzero_cli import xdg

DANGZERO = Path(sys.executable).with_name("dangzero")
TIMEOUT = 300
# A finding would name our own test as the one that was running.
_NOT_INHERITED = ("DANGZERO_", "PYTEST_CURRENT_TEST")
# Named outright, so that a test with a HOME of its own does not build the guest again.
CACHE_HOME = str(xdg.cache_home())


@dataclass
class Result:
    """How a command ended. For `Dangzero.run`, it also gives the run's `report json`."""

    status: int
    stdout: str
    stderr: str
    cli: "Dangzero"
    directory: Path | None = None

    def __repr__(self):
        return f"<exit {self.status}\nstdout: {self.stdout[-2000:]}\nstderr: {self.stderr[-4000:]}>"

    @cached_property
    def report(self):
        return self.cli.report(self.directory)

    @property
    def findings(self):
        return self.report["findings"]

    @property
    def finding(self):
        """The only finding."""
        assert len(self.findings) == 1, self
        return self.findings[0]

    @property
    def run(self):
        """The report's entry for this run: command, exit, coverage, warnings."""
        return self.report["runs"][0]


class Dangzero:
    """The CLI, with a state directory and a working directory of its own."""

    def __init__(self, home):
        self.cwd = Path(home)
        self.state = self.cwd / ".state"
        self.environment = {
            name: value for name, value in os.environ.items() if not name.startswith(_NOT_INHERITED)
        } | {"XDG_STATE_HOME": str(self.state), "XDG_CACHE_HOME": CACHE_HOME}
        self._numbers = count(1)

    def __call__(self, *arguments, env=None, prefix=(), **options):
        """Run `dangzero ARGUMENTS`. `env` adds variables; the rest is for `subprocess.run`."""
        defaults = {"cwd": self.cwd, "timeout": TIMEOUT}
        if "input" not in options:
            defaults["stdin"] = subprocess.DEVNULL
        elif isinstance(options["input"], str):
            options["input"] = os.fsencode(options["input"])
        done = subprocess.run(
            [*map(str, prefix), DANGZERO, *map(str, arguments)],
            env=self.environment | (env or {}),
            capture_output=True,
            **defaults | options,
        )
        return Result(done.returncode, os.fsdecode(done.stdout), os.fsdecode(done.stderr), self)

    def run(self, *arguments, **options):
        """Run `dangzero run --out NEW ARGUMENTS`."""
        directory = self.new_run_directory()
        result = self("run", "--out", directory, *arguments, **options)
        result.directory = directory
        return result

    def start(self, *arguments, env=None, **options):
        """Start `dangzero ARGUMENTS` and return its Popen, which the caller must end."""
        return subprocess.Popen(
            [DANGZERO, *map(str, arguments)],
            env=self.environment | (env or {}),
            **{"cwd": self.cwd, "stdin": subprocess.DEVNULL} | options,
        )

    def new_run_directory(self):
        """A path for `--out` that is not in use."""
        return self.state / f"run-{next(self._numbers)}"

    def report(self, *directories):
        """The parsed `report json` of these runs, or of the latest."""
        result = self("report", "json", *filter(None, directories))
        assert result.status == 0, result
        return json.loads(result.stdout)
