"""Which files describe a binary, and what is said when none does."""

import lzma
import os
import re
import shutil
import subprocess
import time
import zlib
from pathlib import Path

import pytest

from dangzero_cli.model import Module
from dangzero_cli.symbols import Symbolizer, debug_files
from dangzero_cli.symbols.binary import Lack
from dangzero_cli.symbols.hints import hint
from dangzero_cli.symbols.symbolizer import OPEN_BINARIES
from tests.symbols.helpers import (
    LIBC,
    PROGRAMS,
    build,
    debug_file_of,
    frame_at,
    inside,
    module_of,
    symbols_of,
    tool,
)

NO_BUILD_ID = "-Wl,--build-id=none"


def separated(folder, flags=""):
    """A stripped program's module and an address in it; `app.debug` lies beside it."""
    app = build(
        folder,
        "timer.c",
        f"gcc -g {flags} timer.c -o app",
        "objcopy --only-keep-debug app app.debug",
        "strip app",
    )
    return module_of(app), inside(folder / "app.debug", "open_session")


def move(file, destination):
    destination.parent.mkdir(parents=True, exist_ok=True)
    file.rename(destination)


def rebuild(app, *flags):
    tool("gcc", "-g", "-w", *flags, PROGRAMS / "bugs.c", "-o", app)


@pytest.mark.parametrize("flags", ["", NO_BUILD_ID])
@pytest.mark.parametrize("place", [".", ".debug", "root{folder}"])
def test_a_debug_link_is_followed(tmp_path, monkeypatch, flags, place):
    module, address = separated(tmp_path, flags)
    tool("objcopy", "--add-gnu-debuglink=app.debug", "app", cwd=tmp_path)
    move(tmp_path / "app.debug", tmp_path / place.format(folder=tmp_path) / "app.debug")
    monkeypatch.setenv("DANGZERO_DEBUG_DIRS", f"/nowhere:{tmp_path}/root")

    assert frame_at(module, address).file == str(tmp_path / "timer.c")


@pytest.mark.parametrize("flags", ["", NO_BUILD_ID])
def test_a_linked_file_of_another_build_is_not_used(tmp_path, flags):
    module, address = separated(tmp_path, flags)
    tool("objcopy", "--add-gnu-debuglink=app.debug", "app", cwd=tmp_path)
    rebuild(tmp_path / "app.debug", *flags.split())

    frame = frame_at(module, address)

    assert (frame.function, frame.line) == (None, None)


@pytest.mark.parametrize(
    "fate", [lambda app: None, os.remove, rebuild], ids=["kept", "gone", "new"]
)
def test_a_build_id_directory_serves_whatever_became_of_the_binary(tmp_path, monkeypatch, fate):
    module, address = separated(tmp_path)
    move(tmp_path / "app.debug", debug_file_of(module, tmp_path / "root"))
    monkeypatch.setenv("DANGZERO_DEBUG_DIRS", str(tmp_path / "root"))
    fate(module.path)

    frame = frame_at(module, address)

    assert (frame.function, frame.file) == ("open_session", str(tmp_path / "timer.c"))


def test_debuginfods_cache_is_used(tmp_path, monkeypatch):
    module, address = separated(tmp_path)
    move(tmp_path / "app.debug", tmp_path / "cache" / module.build_id / "debuginfo")
    monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", str(tmp_path / "cache"))

    assert frame_at(module, address).function == "open_session"


def test_symbols_packed_into_a_stripped_binary_name_its_functions(tmp_path):
    module, address = separated(tmp_path)
    (tmp_path / "mini.xz").write_bytes(lzma.compress((tmp_path / "app.debug").read_bytes()))
    tool("objcopy", "--add-section", ".gnu_debugdata=mini.xz", "app", cwd=tmp_path)

    assert frame_at(module, address).function == "open_session"


@pytest.mark.parametrize(
    ("fate", "reason"), [(rebuild, "has changed since it ran"), (os.remove, "is gone")]
)
def test_a_binary_that_is_no_longer_the_one_that_ran_names_nothing(tmp_path, fate, reason):
    app = build(tmp_path, "timer.c", "gcc -g timer.c -o app")
    module, code, data = module_of(app), inside(app, "main"), inside(app, "pending_timer")
    fate(app)
    symbolizer = Symbolizer()

    [frame] = symbolizer.frames(module, code)

    assert (frame.function, frame.line, frame.location) == (None, None, f"app+{code:#x}")
    assert symbolizer.variable(module, data) is None
    assert reason in symbolizer.hint(module)


def test_without_a_build_id_only_a_file_older_than_the_process_is_trusted(tmp_path):
    app = build(tmp_path, "timer.c", f"gcc -g {NO_BUILD_ID} timer.c -o app")
    module, address, symbolizer = module_of(app), inside(app, "main"), Symbolizer()
    before_the_build = app.stat().st_ctime - 5

    assert symbolizer.frames(module, address, time.time())[0].function == "main"
    assert symbolizer.frames(module, address, before_the_build)[0].function is None
    assert "has changed" in symbolizer.hint(module, before_the_build)


def test_a_binary_overwritten_while_it_is_open_names_nothing_more(tmp_path):
    app = build(tmp_path, "timer.c", "gcc -g timer.c -o app")
    module, symbols, symbolizer = module_of(app), symbols_of(app), Symbolizer()
    assert symbolizer.frames(module, symbols["main"][0])[0].function == "main"
    rebuild(tmp_path / "other")
    shutil.copyfile(tmp_path / "other", app)

    [frame] = symbolizer.frames(module, symbols["open_session"][0])

    assert (frame.function, frame.line) == (None, None)


def test_a_path_that_is_no_file_is_not_opened(tmp_path):
    os.mkfifo(tmp_path / "app")

    assert frame_at(Module(str(tmp_path / "app"), "ab12"), 0x1000).location == "app+0x1000"


def test_many_binaries_do_not_use_up_the_descriptors(tmp_path):
    app = build(tmp_path, "timer.c", "gcc -g timer.c -o app")
    build_id, address, symbolizer = module_of(app).build_id, inside(app, "main"), Symbolizer()
    open_before = len(os.listdir("/proc/self/fd"))

    for number in range(2 * OPEN_BINARIES):
        module = Module(str(shutil.copy(app, tmp_path / f"test-{number}")), build_id)
        assert symbolizer.frames(module, address)[0].function == "main"

    assert len(os.listdir("/proc/self/fd")) <= open_before + OPEN_BINARIES


def test_hundreds_of_addresses_unpack_a_librarys_debug_information_once(monkeypatch):
    module, unpacked, unpack = module_of(LIBC), [], zlib.decompress
    monkeypatch.setattr(zlib, "decompress", lambda data: unpacked.append(data) or unpack(data))
    start, _ = symbols_of(debug_file_of(module))["_int_malloc"]
    symbolizer = Symbolizer()

    frames = [symbolizer.frames(module, start + step)[-1] for step in range(500)]

    assert all(frame.line for frame in frames)
    assert 0 < len(unpacked) == len(set(unpacked))


@pytest.mark.parametrize(
    ("path", "advice"),
    [
        (LIBC, "libc.so.6 has no debug information: install libc6-dbg."),
        ("/usr/lib/x86_64-linux-gnu/libjq.so.1", "install libjq1-dbgsym, from the"),
        ("/usr/bin/bash", "install bash-dbgsym"),
        ("/usr/bin/python3", "install python3.11-dbg."),
    ],
)
def test_the_hint_names_the_debug_package(monkeypatch, tmp_path, path, advice):
    monkeypatch.setattr(debug_files, "SYSTEM_DIRECTORY", str(tmp_path))

    assert advice in Symbolizer().hint(module_of(path))


def test_without_dpkg_the_hint_is_general(monkeypatch, tmp_path):
    module = module_of("/usr/bin/env")
    monkeypatch.setenv("PATH", str(tmp_path))

    assert Symbolizer().hint(module) == (
        "env has no debug information: install its debug package. Then run it again."
    )


def test_there_is_no_hint_where_nothing_is_missing():
    assert Symbolizer().hint(module_of(LIBC)) is None


def debug_packages():
    """The packages of Debian's main archive that hold debug files, by build id."""
    listing = subprocess.check_output(["apt-cache", "dumpavail"], text=True)
    entries = re.findall(r"^Package: (\S+)\n(?:.+\n)*?Build-Ids: (.+)", listing, re.MULTILINE)
    return {build_id: name for name, build_ids in entries for build_id in build_ids.split()}


def test_a_hint_names_the_package_that_has_the_debug_file():
    """Debian makes no -dbgsym package for a binary whose debug file is in its main archive."""
    packages = debug_packages()
    libraries = Path("/usr/lib/x86_64-linux-gnu").glob("*.so.*")
    paths = [*(each for each in libraries if not each.is_symlink()), "/usr/bin/perl"]
    notes = subprocess.run(["readelf", "-n", *paths], capture_output=True, text=True).stdout
    found = re.findall(r"^File: (.+)\n(?:(?!File: ).*\n)*?.*Build ID: (\w+)", notes, re.MULTILINE)
    expected = {path: packages[build_id] for path, build_id in found if build_id in packages}
    assert "perl-debug" in packages.values()
    expected["/usr/bin/perl"] = "perl-debug"  # even if apt has a later perl than ours
    for path, package in expected.items():
        assert f"install {package}. Then run it again." in hint(path, Lack.DEBUG_INFO), path
