"""Shared memory over the program's own object. The catalogue has the private kind."""

from tests.native.batch import check_cases
from tests.native.cases import Case
from tests.native.settings import HARDEN, KML, REVOKE, SURVIVE, on

SHARED = Case("process/own_mapping.c", ("shared",))


@on(*REVOKE.values(), HARDEN, SURVIVE)
def test_it_outlasts_fork_and_realloc_and_ends_with_the_object(dangzero, subtests, setting):
    check_cases(dangzero, subtests, setting, [SHARED])


@on(KML)
def test_the_guest_says_that_it_cannot(dangzero, setting):
    result = setting.run(dangzero, *SHARED.command)
    assert (result.status, result.findings) == (1, [])
    assert "use --backend host" in result.stderr
