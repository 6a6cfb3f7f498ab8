"""Objects with pages to themselves, which move rather than being made or copied anew."""

from tests.native.cases import build
from tests.native.settings import BACKENDS, HARDEN, on

PAGES_IN_OBJECT = 256
GROWN_SIZE = (2 << 20) - (10 << 10) + 21_000


@on(*BACKENDS, HARDEN)
def test_a_new_one_takes_the_pages_of_a_freed_one(dangzero, setting):
    result = setting.run(dangzero, build("interface/large_faults.c"))
    assert (result.status, result.findings) == (0, [])
    assert int(result.stdout) < PAGES_IN_OBJECT / 10


@on(*BACKENDS, HARDEN)
def test_one_that_grew_keeps_its_contents_and_has_a_canary(dangzero, setting):
    finding = setting.run(dangzero, build("overflow/after_large_realloc.c")).finding
    assert finding["kind"] == "heap-overflow"
    assert (finding["object"]["size"], finding["object"]["offset"]) == (GROWN_SIZE, GROWN_SIZE)
