"""What the guest sees of the host's files, and what it can change."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.vm.support import program


def test_the_working_directory_is_written_through(kml, tmp_path):
    (tmp_path / "old").write_text("old\n")

    kml.sh("mkdir made; echo more >>old; mv old made/moved; ln -s made/moved link; chmod 600 link")

    assert (tmp_path / "link").read_text() == "old\nmore\n"
    assert (tmp_path / "made/moved").stat().st_mode & 0o777 == 0o600


def test_other_files_are_visible_and_safe_and_lost_writes_are_named(kml, outside):
    (outside / "kept").write_text("host\n")
    (outside / "spared").write_text("host\n")

    result = kml("sh", "-c", f"cd {outside}; echo guest >>kept; cat kept; rm spared")

    assert result.stdout == "host\nguest\n"
    assert [path.read_text() for path in outside.iterdir()] == ["host\n"] * 2
    assert f"went with the guest, such as {outside}/kept; --share DIR" in result.stderr


def test_many_shares_with_odd_names(kml, outside):
    names = ["a,readonly=on", "b,,c", "sp ace", "new\nline", os.fsdecode(b"\xff"), "q'\"", "z/deep"]
    shares = [outside / name for name in names]
    for share in [*shares, outside / "z/deep/nested", outside / "z/not shared"]:
        share.mkdir(parents=True)
    (outside / "link").symlink_to("z/deep/nested")
    flags = [word for share in [*shares, outside / "link"] for word in ("--share", share)]
    script = 'for d; do touch "$d/mark"; done'

    result = kml(*flags, "sh", "-c", script, "sh", *shares, outside / "z/not shared", cwd=shares[0])

    assert result.status == 0, result
    assert sorted(outside.rglob("mark")) == sorted(share / "mark" for share in shares)


def test_working_in_the_root_or_in_shared_memory(kml, outside):
    kml.sh(f"echo root >{outside}/file; test -d /proc/1", cwd="/")
    assert (outside / "file").read_text() == "root\n"

    with TemporaryDirectory(dir="/dev/shm") as directory:
        kml.sh("echo memory >file", cwd=directory)
        assert Path(directory, "file").read_text() == "memory\n"


def test_a_share_behaves_like_a_local_directory(kml, tmp_path):
    work = tmp_path / "work"
    work.mkdir()

    result = kml(program("local_directory"), cwd=work)

    assert (result.status, result.stderr) == (0, ""), result
    assert os.listdir(work) == ["mapped"]
    assert (work / "mapped").read_bytes().rstrip(b"\0") == b"through a mapping"


def test_a_write_shows_on_the_host_while_the_file_is_open(kml, tmp_path):
    with kml.started("sh", "-c", "exec 3>log; echo early >&3; echo written; read line") as cli:
        assert cli.stdout.readline() == b"written\n"

        assert (tmp_path / "log").read_text() == "early\n"
