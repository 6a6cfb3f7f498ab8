"""`dangzero doctor` tells the truth about this machine."""

import re
import shutil
import subprocess

from tests.cli.common import copy_of_the_cli
from tests.native.cases import build
from tests.native.settings import MECHANISMS
from tests.support import ROOT


def test_each_mechanism_is_ok_exactly_if_a_run_with_it_works(dangzero, bugs):
    result = dangzero("doctor")

    assert result.status == 0
    answers = re.findall(r"^  (ok|no)  --revoke (\w+)", result.stdout, re.M)
    assert [name for _, name in answers] == ["guard", "uffd", "mprotect"]
    for answer, name in answers:
        run = dangzero.run("--revoke", name, bugs, "read")
        assert (answer == "ok") == (run.status == 66 and run.run["mechanisms"] == [name])
    (picked,) = dangzero.run(bugs).run["mechanisms"]
    assert re.search(f"--revoke {picked}: .*auto picks this", result.stdout)
    assert re.search(r"ok  gdb \d+", result.stdout)


def test_missing_tools_are_named_with_their_cure(dangzero, tmp_path):
    result = dangzero("doctor", env={"PATH": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)})

    assert result.status == 0
    assert re.search(r"no  gdb is not installed\n +sudo apt-get install gdb", result.stdout)
    assert re.search(r"apt-get install .*qemu-system-x86", result.stdout)
    assert "dangzero vm build" in result.stdout


def test_a_machine_where_nothing_works_fails(dangzero):
    # Room for Python, but not for the aliases.
    result = dangzero("doctor", prefix=["prlimit", "--as=150000000"])

    assert result.status == 125
    assert "no revocation mechanism works here" in result.stderr
    assert "ulimit -v unlimited" in result.stdout


def test_the_extension_is_really_loaded(dangzero, tmp_path):
    command = copy_of_the_cli(tmp_path)
    for name in "gdb", "vm-images":
        shutil.copytree(ROOT / name, tmp_path / name)
    (tmp_path / "gdb/dangzero_gdb/errors.py").write_text("from typing import NotYetInvented")

    done = subprocess.run([*command, "doctor"], env=dangzero.environment, capture_output=True)

    assert re.search(rb"no  gdb .* cannot load the extension\n(.*\n)*.*NotYetInvented", done.stdout)


def test_in_a_container_the_cures_are_the_hosts(dangzero):
    result = dangzero("doctor", prefix=(build("limits/older_kernel.c"), "guard,docker"))

    assert re.search("--revoke mprotect: .*auto picks this", result.stdout)
    assert "--security-opt seccomp=unconfined" in result.stdout
    assert "container's host: sudo sysctl vm.max_map_count=" in result.stdout


def test_the_kernels_log_is_explained_where_uffd_is_picked(dangzero):
    result = dangzero("doctor", prefix=(build("limits/older_kernel.c"), "guard"))

    assert ("MCE: Killing" in result.stdout) == ("uffd" in MECHANISMS)
