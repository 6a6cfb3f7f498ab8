"""Under root, a child may drop to another user and exec. No other user can touch the run."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.cli.common import copy_of_the_cli

AS_ROOT = [] if os.geteuid() == 0 else ["sudo"]
AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]


@pytest.mark.parametrize("mode", [0o700, 0o755])
def test_a_child_that_drops_privilege_is_still_checked(bugs, public_path, mode):
    program = shutil.copy(bugs, public_path)
    os.chmod(program, 0o755)
    home = public_path / "home"
    cli = ["env", f"XDG_STATE_HOME={home}", *copy_of_the_cli(home)]
    home.chmod(mode)
    # As a user who is not part of the run, look for anything to write to.
    search = '"$@" find "$0" /tmp/dangzero-0 -writable 2>/dev/null'
    script = f'echo "$DANGZERO_JOURNAL"; {search}; "$@" {program} read'
    command = [*cli, "run", "--out", home / "run", "sh", "-c", script, home, *AS_NOBODY]
    try:
        done = subprocess.run([*AS_ROOT, *command], capture_output=True, text=True)
    finally:
        subprocess.run([*AS_ROOT, "rm", "-r", home], check=True)

    assert done.returncode == 66, done.stderr
    assert "use-after-free: read" in done.stderr
    assert "warning" not in done.stderr
    (journal,) = done.stdout.split()
    assert not os.path.exists(journal)


def test_a_users_journal_is_private(dangzero):
    not_root = ["unshare", "--map-user=1000", "--map-group=1000"] if os.geteuid() == 0 else []
    result = dangzero.run("sh", "-c", 'stat -c "%a %n" "$DANGZERO_JOURNAL"', prefix=not_root)

    mode, journal = result.stdout.split()
    assert (result.status, mode) == (0, "600")
    assert Path(journal).is_relative_to(result.directory)
