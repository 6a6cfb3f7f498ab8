"""The CLI works wherever it is installed. tests/platforms has the installers."""

import subprocess

from tests.cli.common import copy_of_the_cli


def test_a_colon_in_the_install_path(dangzero, bugs, tmp_path):
    command = [*copy_of_the_cli(tmp_path / "v1:$LIB"), "run", "sh", "-c", '"$0" read', bugs]

    done = subprocess.run(command, env=dangzero.environment, capture_output=True)

    assert (done.returncode, b"stale_read" in done.stderr) == (66, True), done.stderr
    assert b"cannot be preloaded" not in done.stderr
