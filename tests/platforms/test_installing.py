"""`uv tool install` and `pipx install` work away from the checkout, and carry everything."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.platforms.support import TOOLS, call, copy_of_the_sources
from tests.support import ROOT, compile_program

INSTALLERS = {
    "uv": [TOOLS / "uv", "tool", "install", "--no-config"],
    "pipx": [TOOLS / "pipx", "install"],
}


def git_url(source):
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    call(*git, "init")
    call(*git, "add", ".")
    call(*git, "commit", "--no-gpg-sign", "-m", "Copy the sources")
    return f"git+{source.as_uri()}"


def install(installer, package, home, **variables):
    """Returns the folder that holds the tool's virtualenv. Its commands are in `home/bin`."""
    prefix = home / "my tools"
    variables |= dict.fromkeys(("UV_TOOL_DIR", "PIPX_HOME", "PIPX_MAN_DIR"), prefix)
    variables |= dict.fromkeys(("UV_TOOL_BIN_DIR", "PIPX_BIN_DIR"), home / "bin")
    variables |= {"PIPX_HOME_ALLOW_SPACE": 1, "UV_CACHE_DIR": home / "cache"}
    call(*INSTALLERS[installer], "--python", sys.executable, package, env=variables)
    return prefix


@pytest.mark.parametrize("installer", INSTALLERS)
def test_the_wheel_needs_no_compiler(dangzero, tmp_path, wheel, installer):
    prefix = install(installer, wheel, tmp_path, PATH=tmp_path / "nothing")

    assert_whole(dangzero, tmp_path, prefix)


@pytest.mark.parametrize("installer", INSTALLERS)
def test_a_git_url_is_built_with_our_optimisation_whatever_cflags_says(
    dangzero, tmp_path, installer
):
    source = copy_of_the_sources(tmp_path / "a checkout")
    prefix = install(installer, git_url(source), tmp_path, CFLAGS="-g")
    shutil.rmtree(source)

    assert_whole(dangzero, tmp_path, prefix)
    (library,) = prefix.glob("**/lib/**/libdangzero.so")
    assert b" -O2 " in library.read_bytes(), "the debug information records the flags"


def assert_whole(dangzero, tmp_path, prefix):
    bugs = compile_program(ROOT / "tests/cli/programs/bugs.c")

    def installed(*arguments):
        command = [tmp_path / "bin/dangzero", *arguments]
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
    assert list(prefix.glob("**/lib/*/site-packages/dangzero_cli/reporters/report.schema.json"))


def files_in(folder):
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {path for path in paths if not path.name.startswith(".")}
