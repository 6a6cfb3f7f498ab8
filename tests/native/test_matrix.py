"""Bug kinds x sizes x languages x compilers and optimisation levels x backends."""

import os

import pytest

from tests.native import matrix
from tests.native.batch import run_batch
from tests.native.cases import FINDING_STATUS, MARKS
from tests.native.settings import HOST, KML, REVOKE, on
from tests.support import compile_program, marked_lines, site
from tests.support.programs import CACHE


def write_source(language):
    """At a fixed path, so that all backends share one build."""
    path = CACHE / "matrix" / f"matrix.{language}"
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"draft-{os.getpid()}")
    draft.write_text(matrix.source(language))
    return draft.replace(path)


def assert_found(cell, outcome, source, lines):
    finding = outcome.finding
    assert (finding["kind"], finding["access"]) == (cell.kind.kind, cell.kind.access)
    assert finding["object"] == {"size": cell.size, "offset": cell.offset}
    for role, mark in MARKS.items():
        if cell.mark(mark) in lines:
            frame = site(finding["stacks"][role], source)
            assert frame["function"].removesuffix("()") == cell.name
            assert frame["line"] == lines[cell.mark(mark)], role
    assert outcome.status == FINDING_STATUS


def check_matrix(dangzero, subtests, setting, language, compiler, level):
    source = write_source(language)
    lines = marked_lines(source)
    program = compile_program(source, level, compiler=compiler)
    commands = [[program, name] for cell in matrix.CELLS for name in (cell.name, cell.twin)]
    result, outcomes = run_batch(dangzero, setting, commands)
    for cell, bug, twin in zip(matrix.CELLS, outcomes[::2], outcomes[1::2], strict=True):
        with subtests.test(cell.name):
            assert_found(cell, bug, source, lines)
            assert (twin.status, twin.findings) == (0, [])
    assert len(result.findings) == len(matrix.CELLS)


@on(HOST, KML)
@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("language", matrix.LANGUAGES)
def test_with_gcc(dangzero, subtests, setting, language, level):
    check_matrix(dangzero, subtests, setting, language, "gcc", level)


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("language", matrix.LANGUAGES)
def test_with_clang(dangzero, subtests, language, level):
    check_matrix(dangzero, subtests, HOST, language, "clang", level)


@on(*(each.as_user() for each in REVOKE.values()))
def test_with_each_mechanism(dangzero, subtests, setting):
    check_matrix(dangzero, subtests, setting, "c", "gcc", "-O2")
