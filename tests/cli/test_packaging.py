"""`pip install` works away from the checkout, and carries everything."""

import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from tests.cli.common import copy_of_the_cli
from tests.support import ROOT

NOT_SOURCE = shutil.ignore_patterns(".*", "build", "dist", "tests", "__pycache__", "*.egg-info")


def call(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.strip()


def wheel_by_way_of_the_sdist(source):
    call(sys.executable, "-m", "build", "--no-isolation", source)
    (wheel,) = source.glob("dist/dangzero-*-py3-none-linux_x86_64.whl")
    return wheel


def git_url(source):
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    call(*git, "init")
    call(*git, "add", ".")
    call(*git, "commit", "--no-gpg-sign", "-m", "Copy the sources")
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [wheel_by_way_of_the_sdist, git_url])
def test_an_installed_package_is_whole(dangzero, bugs, tmp_path, package):
    source = shutil.copytree(ROOT, tmp_path / "a checkout", ignore=NOT_SOURCE)
    prefix = tmp_path / "my tools"
    venv.create(prefix, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--python", prefix / "bin/python"]
    call(*pip, "install", "--no-compile", package(source))
    shutil.rmtree(source)

    def installed(*arguments):
        command = [prefix / "bin/dangzero", *arguments]
        options = {"cwd": tmp_path, "env": dangzero.environment, "text": True}
        return subprocess.run(command, capture_output=True, **options)

    run = installed("run", "sh", "-c", '"$0" read', bugs)
    assert (run.returncode, "stale_read" in run.stderr) == (66, True), run.stderr
    for kind in "html", "sarif", "junit":
        assert "stale_read" in installed("report", kind, "-o", "-").stdout
    assert "use-after-free" in installed("gdb", "--batch", bugs, "read").stdout
    assert "kernel" in installed("vm", "status").stdout
    include = Path(installed("--include-dir").stdout.strip())
    assert include.is_relative_to(prefix)
    assert (include / "dangzero.h").is_file()
    assert files_in(include.parents[1] / "vm-images") == files_in(ROOT / "vm-images")
    assert list(prefix.glob("lib/*/site-packages/dangzero_cli/reporters/report.schema.json"))


def test_a_colon_in_the_install_path(dangzero, bugs, tmp_path):
    command = [*copy_of_the_cli(tmp_path / "v1:$LIB"), "run", "sh", "-c", '"$0" read', bugs]

    done = subprocess.run(command, env=dangzero.environment, capture_output=True)

    assert (done.returncode, b"stale_read" in done.stderr) == (66, True), done.stderr
    assert b"cannot be preloaded" not in done.stderr


def files_in(folder):
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {path for path in paths if not path.name.startswith(".")}
