"""Which frames are the user's own."""

import pytest

from dangzero_cli.common.ownership import Ownership
from tests.blame.common import PROGRAMS, app
from tests.gdb.driver import debug

APP = "/home/me/app/build/app"


@pytest.mark.parametrize(
    ("module", "file", "expected"),
    [
        (APP, "/home/me/app/main.c", True),
        ("/usr/bin/app", "/home/me/app/main.c", True),
        ("/usr/bin/app", "/usr/src/app/main.c", True),
        ("/v/lib/python3.12/site-packages/mine.so", "/home/me/mine/mine.c", True),
        ("/v/lib/python3.12/site-packages/numpy/core.so", None, False),
        ("/home/me/.pyenv/versions/3.12.1/lib/libffi.so", None, False),
        (APP, "/home/me/.pyenv/versions/3.12.1/include/python3.12/object.h", False),
        (APP, "/opt/vcpkg/buildtrees/zlib/src/inflate.c", False),
        (APP, "/home/me/app/build/vcpkg_installed/x64-linux/include/fmt/core.h", False),
        ("/home/me/.conan2/p/zlib41/p/lib/libz.so", None, False),
        ("/usr/lib64/libuv.so.1", "/usr/src/debug/libuv-1.48/src/timer.c", False),
        ("/usr/lib/libuv.so.1", "/usr/src/libuv1-1.48.0-1/src/timer.c", False),
        (APP, "/home/me/app/build/moc_window.cpp", False),
    ],
)
def test_the_rule(module, file, expected):
    assert Ownership().is_user_code(module, file, "f", has_source=file is not None) == expected


def test_a_conda_environment_is_known_wherever_it_is(tmp_path):
    (tmp_path / "env/conda-meta").mkdir(parents=True)

    def is_user(module):
        return Ownership().is_user_code(str(tmp_path / module), None, "f", has_source=False)

    assert not is_user("env/lib/libz.so")
    assert is_user("other/lib/libz.so")


def test_the_longest_pattern_decides_and_system_headers_stay_the_systems():
    rule = Ownership(own=("/home/me/app",), library=("/home/me/app/vendor", "*.pb.cc"))

    def is_user(file):
        return rule.is_user_code(APP, file, "f", has_source=True)

    assert is_user("/home/me/app/vendored.c")
    assert not is_user("/home/me/app/vendor/zlib/inflate.c")
    assert not is_user("/tmp/generated/order.pb.cc")
    assert not is_user("/usr/include/c++/12/vector")


def own_files(finding):
    return {frame["file"] for frame in finding["stacks"]["free"] if frame["user"]}


def test_the_user_says_what_is_a_librarys(dangzero):
    plain = dangzero.run(app(), "login")
    said = dangzero.run("--library-code", "text.c", app(), "login", cwd=PROGRAMS)

    assert own_files(plain.finding) - own_files(said.finding) == {str(PROGRAMS / "text.c")}
    assert "free(text);" in plain.stderr
    assert "free(text);" not in said.stderr
    assert said.finding["fingerprint"] == plain.finding["fingerprint"]


def test_the_user_says_what_is_their_own(dangzero):
    env = {"DANGZERO_LIBRARY_CODE": str(PROGRAMS), "DANGZERO_OWN_CODE": str(PROGRAMS / "app.c")}

    assert own_files(dangzero.run(app(), "login", env=env).finding) == {str(PROGRAMS / "app.c")}


def test_gdb_takes_the_option_too(dangzero):
    shown = debug(dangzero, "--library-code", "*/text.c", app(), "login", commands=["frame"])

    assert " in login " in shown[1]
