"""The host backend on the kernels that most users have, for a user who is not root."""

import os
import shlex
from dataclasses import dataclass
from pathlib import Path

import pytest

from dangzero_cli.launch import vm
from tests.native import catalogue
from tests.native.batch import check_cases
from tests.native.cases import Bug, Case, build
from tests.native.settings import AS_NOBODY
from tests.support import Result
from tests.vm import stock

INTRODUCE = 'uname -r >&2; id -u >&2; exec env "$@"'
# The last line of stderr counts the kernel's alarms, which only root can read.
WATCH_THE_LOG = '"$@"; status=$?; dmesg | grep -c "MCE: Killing" >&2; exit $status'


@dataclass
class OnStockKernel:
    """Runs commands under `dangzero env`, so that the CLI's work is not emulated too."""

    image: vm.Image
    mechanism: str

    def run(self, dangzero, *command, env=None):
        directory = dangzero.new_run_directory()
        printed = dangzero("env", "--quiet", "--out", directory).stdout
        variables = dict(word.split("=", 1) for word in shlex.split(printed))
        journal = Path(variables["DANGZERO_JOURNAL"])
        variables["DANGZERO_JOURNAL"] = vm.JOURNAL
        settings = [f"{name}={value}" for name, value in variables.items()]
        as_user = AS_NOBODY if os.geteuid() == 0 else ()
        dangzero.cwd.chmod(0o777)
        with open("stdout", "w+") as stdout, open("stderr", "w+") as stderr:
            job = vm.Job(
                command=(
                    *("sh", "-c", WATCH_THE_LOG, "sh", *as_user),
                    *("sh", "-c", INTRODUCE, "sh", *settings, *map(str, command)),
                ),
                environment=dangzero.environment | (env or {}),
                stdio=(None, stdout.fileno(), stderr.fileno()),
                journal=journal,
                image=self.image,
            )
            status = vm.run_job(job).status
        outputs = (Path(name).read_text() for name in ("stdout", "stderr"))
        return Result(status, *outputs, dangzero, directory)


@pytest.mark.parametrize(("series", "mechanism"), [("6.1", "mprotect"), ("6.12", "uffd")])
def test_auto_picks_what_works_and_finds_every_bug(
    dangzero, subtests, monkeypatch, outside, series, mechanism
):
    monkeypatch.chdir(dangzero.cwd)
    kernel = OnStockKernel(stock.image(series, outside), mechanism)
    topics = catalogue.TOPICS if series == "6.1" else (catalogue.detection, catalogue.fork)
    cases = [case for topic in topics for case in topic() if case.bug]
    cases.append(Case("../../examples/session_timeout.c", bug=Bug()))

    result = check_cases(dangzero, subtests, kernel, cases)

    release, user = result.stderr.splitlines()[:2]
    assert release.startswith(f"{series}.")
    assert "amd64" in release
    assert user != "0"
    assert result.run["mechanisms"] == [mechanism]
    assert result.run["coverage"]["protected"] == result.run["coverage"]["objects"]
    assert result.stderr.split()[-1] == "0"


def test_a_finding_that_the_kernel_logs_as_a_hardware_fault_says_so(dangzero, monkeypatch, outside):
    monkeypatch.chdir(dangzero.cwd)
    kernel = OnStockKernel(stock.image("6.12", outside), "uffd")

    result = kernel.run(dangzero, build("limits/fragments.c"), 52_000, 26_000, "oldest")

    Bug(size=32).assert_matches(result.finding, "limits/fragments.c")
    assert result.stderr.split()[-1] == ("1" if os.geteuid() == 0 else "0")
    assert "MCE: Killing" in dangzero("report", "text", result.directory).stdout
