"""`dangzero vm build`, `status` and `clean`. The `guest` fixture makes the one real build."""

import io
import os
import shutil
import tarfile

import pytest

from dangzero_cli.launch.vm import images, tools
from tests.vm.support import copy_of_cache


@pytest.fixture
def own_cache(dangzero, tmp_path):
    """Gives the CLI an empty cache."""
    dangzero.environment["XDG_CACHE_HOME"] = str(tmp_path / "cache")
    return tmp_path / "cache/dangzero/vm"


def path_without(tmp_path, *missing):
    directory = tmp_path / "bin"
    directory.mkdir()
    for tool in {*tools.TO_BUILD_KERNEL, *tools.TO_BOOT} - {*missing}:
        if found := shutil.which(tool):
            (directory / tool).symlink_to(found)
    return {"PATH": str(directory)}


def tarball(path, makefile):
    with tarfile.open(path, "w:xz") as archive:
        member = tarfile.TarInfo("linux/Makefile")
        member.size = len(makefile)
        archive.addfile(member, io.BytesIO(makefile))
    return path


def test_a_second_build_comes_from_the_cache(dangzero, guest, tmp_path):
    built = images.kernel_path().stat().st_mtime_ns

    result = dangzero("vm", "build", env=path_without(tmp_path, "make"))

    assert result.status == 0, result
    assert images.kernel_path().stat().st_mtime_ns == built


@pytest.mark.parametrize(
    ("name", "old", "new", "rebuilds"),
    [
        ("kml.config", "CONFIG_HZ_250", "CONFIG_HZ_100", True),
        ("kml.config", "# Network", "# Sockets", False),
        ("kml-6.12.patch", "0x4b03", "0x4b04", True),
        ("kml-6.12.patch", "Known limits", "Limits", False),
    ],
)
def test_the_cache_follows_the_recipe(tmp_path, monkeypatch, name, old, new, rebuilds):
    before = images.kernel_path()
    recipe = shutil.copytree(images.KERNEL_CONFIG.parent, tmp_path / "kernel")
    assert old in (recipe / name).read_text()
    (recipe / name).write_text((recipe / name).read_text().replace(old, new))
    monkeypatch.setattr(images, "KERNEL_CONFIG", recipe / "kml.config")
    monkeypatch.setattr(images, "KERNEL_PATCHES", sorted(recipe.glob("*.patch")))

    assert (images.kernel_path() != before) == rebuilds


def test_missing_tools_are_named_with_their_packages(dangzero, own_cache, tmp_path):
    result = dangzero("vm", "build", env=path_without(tmp_path, "flex", "xz"))

    assert result.status == 125
    assert "needs xz, flex" in result.stderr
    assert "sudo apt-get install flex" in result.stderr
    assert "xz-utils" in result.stderr


def test_the_first_run_starts_the_build(dangzero, own_cache, tmp_path):
    result = dangzero.run("--backend", "kml", "/bin/true", env=path_without(tmp_path, "bison"))

    assert result.status == 125
    assert "building the guest's kernel needs bison" in result.stderr


def test_a_missing_qemu_is_named_before_any_build(dangzero, own_cache, tmp_path):
    result = dangzero("vm", "shell", "true", env=path_without(tmp_path, tools.QEMU))

    assert result.status == 125
    assert "sudo apt-get install qemu-system-x86" in result.stderr


@pytest.mark.parametrize(
    ("makefile", "complaint"),
    [
        (None, "cannot unpack"),
        (b"all:\n", "holds no Linux source"),
        (b"VERSION = 6\nPATCHLEVEL = 1\n", "holds Linux 6.1; the guest needs 6.12"),
        (b"VERSION = 6\nPATCHLEVEL = 12\n", "does not apply"),
    ],
)
def test_a_wrong_source_is_explained(dangzero, own_cache, tmp_path, makefile, complaint):
    source = tmp_path / "a:b c.tar.xz"
    if makefile:
        tarball(source, makefile)
    else:
        source.write_text("<html>Not found</html>")

    result = dangzero("vm", "build", "--source", source.name)

    assert result.status == 125
    assert complaint in result.stderr
    assert (own_cache / "build.log").exists()
    assert "not built" in dangzero("vm", "status").stdout


def test_status_before_and_after_clean(dangzero, guest, own_cache):
    copy_of_cache(own_cache.parent.parent)
    assert f"kernel is built: {own_cache}" in dangzero("vm", "status").stdout

    assert dangzero("vm", "clean").status == 0

    assert not os.path.exists(own_cache)
    assert "dangzero vm build" in dangzero("vm", "status").stdout
    assert dangzero("vm", "clean").status == 0
