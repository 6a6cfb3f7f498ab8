"""Under root, a child may drop to another user and exec. No other user can touch the run."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

AS_ROOT = [] if os.geteuid() == 0 else ["sudo", "--preserve-env=XDG_STATE_HOME"]
AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]


@pytest.mark.parametrize("mode", ["700", "755"])
def test_a_child_that_drops_privilege_is_still_checked(dangzero, bugs, public_path, mode):
    program = shutil.copy(bugs, public_path)
    os.chmod(program, 0o755)
    out = public_path / "runs"
    subprocess.run([*AS_ROOT, "mkdir", "-m", mode, out], check=True)
    # As another user who is not part of the run, look for anything to write to.
    search = 'env -u LD_PRELOAD "$@" find "$0" /tmp/dangzero-0 -writable 2>/dev/null'
    script = f'echo "$DANGZERO_JOURNAL"; {search}; "$@" {program} read'
    try:
        result = dangzero(
            "run", "--out", out / "1", "sh", "-c", script, out, *AS_NOBODY, prefix=AS_ROOT
        )
    finally:
        subprocess.run([*AS_ROOT, "rm", "-r", out], check=True)

    assert result.status == 66
    assert "use-after-free: read" in result.stderr
    assert "warning" not in result.stderr
    (journal,) = result.stdout.split()
    assert not os.path.exists(journal)


def test_a_users_journal_is_private(dangzero):
    not_root = ["unshare", "--map-user=1000", "--map-group=1000"] if os.geteuid() == 0 else []
    result = dangzero.run("sh", "-c", 'stat -c "%a %n" "$DANGZERO_JOURNAL"', prefix=not_root)

    mode, journal = result.stdout.split()
    assert (result.status, mode) == (0, "600")
    assert Path(journal).is_relative_to(result.directory)
