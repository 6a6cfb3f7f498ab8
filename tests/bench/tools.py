"""The tools that are compared, and one run of a program under one of them."""

import hashlib
import json
import os
import shlex
import subprocess
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from dangzero_cli.runs.journal import Counters, Journal, create_journal
from tests.support import DANGZERO, compile_program

PROGRAMS = Path(__file__).with_name("programs")
# Any other variable, such as DANGZERO_FRAMES or PYTHONDONTWRITEBYTECODE, could change a figure.
INHERITED = ("PATH", "HOME", "TMPDIR", "XDG_CACHE_HOME", "DANGZERO_VM_ACCEL")


class BenchError(Exception):
    """A figure could not be measured."""


@dataclass(frozen=True)
class Tool:
    name: str
    prefix: tuple = ()
    variables: dict = field(default_factory=dict)
    heading: str = ""  # of its column
    summary: str = ""  # of its row in the summary

    @property
    def is_cli(self):
        return DANGZERO in self.prefix

    @property
    def is_preloaded(self):
        return "LD_PRELOAD" in self.variables


def dangzero(name, *options, **words):
    return Tool(name, (DANGZERO, "run", *options, "--"), **words)


NATIVE = Tool("native")
DETECT = dangzero("detect", heading="detect", summary="dangzero, from Linux 6.15 (`guard`)")
MPROTECT = dangzero(
    *("mprotect", "--revoke", "mprotect"),
    heading="with `mprotect`",
    summary="dangzero on older kernels and in their containers (`mprotect`)",
)
FAST = dangzero("fast", "--fast", heading="`--fast`", summary="dangzero `--fast`")
BOUNDS = tuple(
    dangzero(
        f"bounds-{side}",
        "--bounds",
        side,
        heading=f"`--bounds {side}`",
        summary=f"dangzero `--bounds {side}`",
    )
    for side in ("after", "before")
)
SAMPLE = dangzero("sample", "--sample", heading="`--sample`", summary="dangzero `--sample`")
HARDEN = dangzero(
    "harden", "--mode", "harden", heading="harden", summary="dangzero `--mode harden`"
)
VALGRIND = Tool("valgrind", ("valgrind", "--quiet"), heading="Valgrind", summary="Valgrind")
# Each gets a column in the tables of workloads and a row in the summary, once it is measured.
COMPARED = (DETECT, MPROTECT, *BOUNDS, FAST, SAMPLE, HARDEN, VALGRIND)


@dataclass(frozen=True)
class Job:
    argv: list
    cwd: Path | None = None
    variables: dict = field(default_factory=dict)


TRUE = Job(["/usr/bin/true"])


def bare_calls():
    """glibc's allocator and one revocation for each object that ends: exactness by itself."""
    library = compile_program(PROGRAMS / "revoking_free.c", "-O2", "-shared", "-fPIC")
    return Tool("floor", ("env", f"LD_PRELOAD={library}"))


def own_program(name, *arguments, flags=()):
    """A job for one of programs/*.c. The flags keep every call to malloc, and every frame."""
    flags = ("-O2", "-fno-builtin", "-fno-optimize-sibling-calls", *flags)
    return Job([str(compile_program(PROGRAMS / f"{name}.c", *flags)), *map(str, arguments)])


@dataclass(frozen=True)
class Run:
    cpu: float
    wall: float
    stdout: bytes
    counters: Counters | None

    @property
    def digest(self):
        return hashlib.sha256(self.stdout).hexdigest()

    @property
    def printed(self):
        return json.loads(self.stdout)


class Process:
    """A job under way. Its output goes to files, so that no reader competes with it."""

    def __init__(self, tool, job, scratch):
        self.tool = tool
        self._scratch = scratch
        environment = {name: os.environ[name] for name in INHERITED if name in os.environ}
        environment |= {"XDG_STATE_HOME": str(scratch), **job.variables, **tool.variables}
        if tool.is_preloaded:
            create_journal(scratch / "journal", watched=False)
            environment["DANGZERO_JOURNAL"] = str(scratch / "journal")
        with open(scratch / "stdout", "wb") as stdout, open(scratch / "stderr", "wb") as stderr:
            self._started = time.perf_counter()
            self.child = subprocess.Popen(
                [*map(str, tool.prefix), *job.argv],
                cwd=job.cwd,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
            )

    def has_ended(self):
        return os.waitid(os.P_PID, self.child.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None

    def finish(self, status=0):
        """Wait for the end. CPU time is user plus system, of the tool and all that it started."""
        _, code, usage = os.wait4(self.child.pid, 0)
        wall = time.perf_counter() - self._started
        self.child.returncode = os.waitstatus_to_exitcode(code)
        if self.child.returncode != status:
            errors = (self._scratch / "stderr").read_text(errors="replace")
            command = shlex.join(self.child.args)
            raise BenchError(f"{command}: status {self.child.returncode}, not {status}\n{errors}")
        stdout = (self._scratch / "stdout").read_bytes()
        return Run(usage.ru_utime + usage.ru_stime, wall, stdout, self._counters())

    def findings(self):
        report = subprocess.run(
            [DANGZERO, "report", "json", self._journal().parent], capture_output=True, check=False
        )
        return json.loads(report.stdout)["findings"]

    def _journal(self):
        if self.tool.is_cli:
            return next(self._scratch.glob("dangzero/runs/*/journal"))
        return self._scratch / "journal"

    def _counters(self):
        if not (self.tool.is_cli or self.tool.is_preloaded):
            return None
        counters = Journal(self._journal()).counters()
        if not counters.processes:
            raise BenchError(f"{shlex.join(self.child.args)}: the runtime never started")
        return counters


@contextmanager
def start(tool, job):
    with tempfile.TemporaryDirectory(prefix="dangzero-bench-") as scratch:
        process = Process(tool, job, Path(scratch))
        with process.child:
            try:
                yield process
            finally:
                process.child.terminate()


def run(tool, job):
    with start(tool, job) as process:
        return process.finish()
