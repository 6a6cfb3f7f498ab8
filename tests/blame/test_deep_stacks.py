"""The standard library's frames neither hide the user's nor bury them."""

import pytest

from tests.blame.common import PROGRAMS
from tests.gdb.driver import debug
from tests.support import compile_program, marked_lines, site

SOURCE = PROGRAMS / "templates.cpp"
LINES = marked_lines(SOURCE)


def assert_readable(text):
    assert "cache.pages.clear();" in text
    assert "library frames" in text
    assert "basic_string" not in text
    assert max(len(line) for line in text.splitlines() if line.startswith("  #")) < 100
    assert len(text) < 3000


@pytest.mark.parametrize(("compiler", "level"), [("gcc", "-O0"), ("gcc", "-O2"), ("clang", "-O0")])
def test_the_default_depth_reaches_the_users_frames(dangzero, compiler, level):
    result = dangzero.run(compile_program(SOURCE, level, compiler=compiler))

    stacks = result.finding["stacks"]
    assert site(stacks["free"], SOURCE)["line"] == LINES["FREE"]
    assert site(stacks["alloc"], SOURCE)["line"] == LINES["ALLOC"]
    assert_readable(result.stderr)


def test_gdb_folds_and_shortens_them_too(dangzero):
    assert_readable(debug(dangzero, compile_program(SOURCE))[0])


def test_another_depth_is_exact(dangzero):
    finding = dangzero.run("--frames", "17", compile_program(SOURCE)).finding

    assert sum(not frame["inlined"] for frame in finding["stacks"]["free"][1:]) == 17


def test_the_fingerprint_is_still_made_of_16_frames(dangzero):
    """Neither 15 nor 16 frames reach the user's, so they have one fingerprint. More frames do."""
    program = compile_program(SOURCE)

    shallow, default, deep = (
        dangzero.run(*depth, program).finding["fingerprint"]
        for depth in (["--frames", "15"], [], ["--frames", "64"])
    )

    assert shallow == default != deep
