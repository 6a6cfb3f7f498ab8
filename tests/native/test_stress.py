"""The allocator against a model, under seeded random use by threads and forked children."""

import pytest

from tests.native.cases import build
from tests.native.settings import (
    EVERY_MECHANISM,
    HARDEN,
    HOST,
    KEEP_GOING,
    KML,
    SAMPLE,
    SURVIVE,
    on,
)

STEPS = 3000


def stress(dangzero, setting, *arguments):
    result = setting.run(dangzero, build("stress/model.c", "-O2"), *arguments)
    assert (result.status, result.findings) == (0, []), result
    assert result.run["coverage"]["objects"] > STEPS


@on(*EVERY_MECHANISM, *(each.reclaiming() for each in EVERY_MECHANISM), KEEP_GOING)
def test_contents_survive_and_every_free_revokes(dangzero, setting):
    stress(dangzero, setting, 1, STEPS, "revokes")


@on(HOST.reclaiming(100), KML.reclaiming(100))
@pytest.mark.parametrize("seed", [2, 3])
def test_with_other_seeds(dangzero, setting, seed):
    stress(dangzero, setting, seed, STEPS, "revokes")


@on(HARDEN, HARDEN.reclaiming(), SURVIVE, SAMPLE, SAMPLE.reclaiming())
def test_contents_survive_without_aliases(dangzero, setting):
    stress(dangzero, setting, 4, STEPS)
