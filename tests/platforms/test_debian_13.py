"""The demo and the bug catalogue in a Debian 13 root, which mmdebstrap makes and then deletes."""

import re
import shlex
import sys
import tomllib

import pytest

from tests.platforms.support import call, copy_of_the_sources
from tests.support import ROOT

PYTHON_THERE = "3.13"
TEST_TOOLS = ("pytest", "pytest-timeout")
APT_SETTINGS = ("Acquire::http", "Acquire::Check-Date", "Acquire::Check-Valid-Until")
# The bug catalogue with the mechanism that is picked, and what glibc 2.41 does in the vDSO.
SCRIPT = f"""
export PIP_NO_INDEX=1 PIP_FIND_LINKS=/source/wheels
cd /source
make demo
.venv/bin/pip install --quiet {" ".join(TEST_TOOLS)}
best=$(.venv/bin/python -c 'from tests.native.settings import HOST; print(HOST.mechanism)')
.venv/bin/pytest -q tests/native/test_catalogue.py tests/native/test_system_calls.py \\
    -k "($best and left_alone or system_calls) and not (user or kml)"
echo memcached >server.txt
.ci/install-packages server.txt
echo "at boot:" $(ls /etc/rc2.d /etc/systemd/system/multi-user.target.wants)
"""


def download_wheels(folder):
    """Here, as the root knows nothing of this machine's pip."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    wanted = [*project["project"]["dependencies"], *project["build-system"]["requires"]]
    options = ["--only-binary=:all:", f"--python-version={PYTHON_THERE}", f"--dest={folder}"]
    call(sys.executable, "-m", "pip", "download", *options, *wanted, *TEST_TOOLS)


def apts_own_mirror():
    return call("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian").split()[0]


@pytest.mark.timeout(1200)
def test_the_demo_and_the_catalogue_work_and_no_server_is_left_enabled(tmp_path):
    download_wheels(copy_of_the_sources(tmp_path / "source") / "wheels")
    call("tar", "--create", "--file=source.tar", "source", cwd=tmp_path)
    (tmp_path / "apt.conf").write_text(call("apt-config", "dump", "--no-empty", *APT_SETTINGS))
    inside = 'chroot "$1" env -i HOME=/root LANG=C.UTF-8 PATH=/usr/sbin:/usr/bin'

    printed = call(
        *("mmdebstrap", "--variant=apt", "--include=make", "--aptopt=apt.conf"),
        "--customize-hook=tar-in source.tar /",
        f"--customize-hook={inside} sh -ec {shlex.quote(SCRIPT)}",
        *("trixie", "/dev/null", apts_own_mirror()),
        cwd=tmp_path,
    )

    assert "use-after-free: read at offset 8 of a 24-byte object" in printed
    assert re.search(r"^\d\d+ passed", printed, re.M)
    (at_boot,) = re.findall("^at boot:(.*)", printed, re.M)
    assert re.findall(r"\S*memcached\S*", at_boot) == ["K01memcached"]
