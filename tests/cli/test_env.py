"""`dangzero env`: the runtime without the CLI."""

import subprocess

from tests.cli.common import kinds
from tests.support import DANGZERO


def test_processes_with_the_variables_write_to_one_run(dangzero, bugs):
    result = dangzero("env", "--error-exitcode", "9")
    assert dangzero.report()["verdict"] == "nothing was checked"

    for step in "read", "write":
        done = subprocess.run(["env", *result.stdout.split(), bugs, step], capture_output=True)
        assert done.returncode == 9
        assert b"use-after-free" in done.stderr

    report = dangzero.report()
    assert kinds(report["findings"]) == [("use-after-free", "write"), ("use-after-free", "read")]
    assert report["runs"][0]["directory"] in result.stderr
    assert report["runs"][0]["complete"]


def test_export_is_for_eval(dangzero, bugs):
    script = '(eval "$("$0" env --export --keep-going --out "it\'s a run")"; "$1" read twice)'
    command = ["sh", "-c", script, DANGZERO, bugs]
    subprocess.run(command, cwd=dangzero.cwd, env=dangzero.environment, capture_output=True)

    assert len(dangzero.report("it's a run")["findings"]) == 2
    assert dangzero("env", "--out", "it's a run").status == 125
