"""Bug kinds x sizes x languages x compilers and optimisation levels x backends."""

import os

import pytest

from tests.native import matrix
from tests.native.cases import FINDING_STATUS, MARKS, statuses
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


def function_in(source, stack):
    return site(stack, source)["function"].removesuffix("()")


def assert_found(cell, finding, source, lines):
    assert (finding["kind"], finding["access"]) == (cell.kind.kind, cell.kind.access)
    assert finding["object"] == {"size": cell.size, "offset": cell.offset}
    for role, mark in MARKS.items():
        if cell.mark(mark) in lines:
            assert function_in(source, finding["stacks"][role]) == cell.name
            assert site(finding["stacks"][role], source)["line"] == lines[cell.mark(mark)], role


def check_matrix(dangzero, subtests, setting, language, compiler, level):
    source = write_source(language)
    lines = marked_lines(source)
    program = compile_program(source, level, compiler=compiler)
    result = setting.run(dangzero, program)
    status = statuses(result.stdout)
    findings = {function_in(source, each["stacks"]["alloc"]): each for each in result.findings}
    for cell in matrix.CELLS:
        with subtests.test(cell.name):
            assert (status[cell.name], status[cell.twin]) == (FINDING_STATUS, 0)
            assert_found(cell, findings[cell.name], source, lines)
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
