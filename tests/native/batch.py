"""Many programs in one run, as its children: one start of the CLI, and one boot of the guest."""

import shlex
import subprocess
from dataclasses import dataclass
from functools import cache
from tempfile import TemporaryDirectory

from tests.native.cases import FINDING_STATUS

SECONDS_EACH = 120


@dataclass
class Outcome:
    """What became of one command. Commands with the same bug share its finding."""

    command: list
    status: int
    stdout: str
    stderr: str
    findings: list

    def __repr__(self):
        messages = [finding["message"] for finding in self.findings]
        return f"<exit {self.status}, {messages}\nstdout: {self.stdout}\nstderr: {self.stderr}>"

    @property
    def finding(self):
        """The only finding."""
        assert len(self.findings) == 1, self
        return self.findings[0]


def run_batch(dangzero, setting, commands, *options, env=None):
    """Run the commands one after another. Return the run's result and their outcomes."""
    commands = [list(map(str, command)) for command in commands]
    # A process is dear in the guest, and one that hangs there ends with it.
    limit = "" if setting.mechanism == "kml" else f"timeout -s KILL {SECONDS_EACH} "
    script = dangzero.cwd / "batch.sh"
    script.write_text(
        "".join(
            f"{limit}{shlex.join(command)} >{number}.out 2>{number}.err\necho $?\n"
            for number, command in enumerate(commands)
        )
    )
    result = setting.run(dangzero, *options, "sh", script, env=env)
    statuses = result.stdout.split()
    assert len(statuses) == len(commands), result
    return result, [
        Outcome(
            command,
            int(status),
            (dangzero.cwd / f"{number}.out").read_text(errors="replace"),
            (dangzero.cwd / f"{number}.err").read_text(errors="replace"),
            [finding for finding in result.findings if _was_hit_by(finding, command)],
        )
        for number, (command, status) in enumerate(zip(commands, statuses, strict=True))
    ]


def _was_hit_by(finding, command):
    return any(_started_by(process, command) for process in finding["processes"])


def _started_by(process, command):
    """A program that starts itself again adds to its arguments."""
    return process["command"] in (command, [*command, "again"])


def check_cases(dangzero, subtests, setting, cases, *options, env=None):
    """Run the cases and check each as a subtest. Return the run's result."""
    commands = [case.command for case in cases]
    result, outcomes = run_batch(dangzero, setting, commands, *options, env=env)
    for case, outcome in zip(cases, outcomes, strict=True):
        with subtests.test(case.name):
            (_assert_found if case.bug else _assert_as_native)(case, outcome)
    expected = [finding for outcome in outcomes for finding in outcome.findings]
    assert [finding for finding in result.findings if finding not in expected] == []
    return result


def _assert_found(case, outcome):
    case.bug.assert_matches(outcome.finding, case.marks or case.source)
    # A shared finding has the details of its first hit.
    if _started_by(outcome.finding["processes"][0], outcome.command):
        case.bug.assert_object(outcome.finding)
    assert outcome.status == (FINDING_STATUS if case.status is None else case.status), outcome


def _assert_as_native(case, outcome):
    status, stdout = _native(case)
    assert status == (case.status or 0), "the program fails without us"
    assert outcome.findings == [], outcome
    assert outcome.status == status, outcome
    assert outcome.stdout == stdout


@cache
def _native(case):
    with TemporaryDirectory() as folder:
        done = subprocess.run(
            case.command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=SECONDS_EACH,
        )
    return (done.returncode if done.returncode >= 0 else 128 - done.returncode), done.stdout
