"""Every program of the catalogue, in every setting."""

import pytest

from tests.native.batch import check_cases
from tests.native.catalogue import TOPICS, correct_cases, detection
from tests.native.settings import (
    EVERY_MECHANISM,
    HARDEN,
    HOST,
    KEEP_GOING,
    REVOKE,
    SAMPLE,
    SURVIVE,
    on,
)


@on(*EVERY_MECHANISM, *(each.as_user() for each in REVOKE.values()))
@pytest.mark.parametrize("topic", TOPICS)
def test_bugs_are_found_and_correct_programs_are_left_alone(dangzero, subtests, setting, topic):
    result = check_cases(dangzero, subtests, setting, topic())
    assert result.run["mechanisms"] == [setting.mechanism]


@on(*EVERY_MECHANISM)
def test_every_object_is_protected(dangzero, subtests, setting):
    result = check_cases(dangzero, subtests, setting, detection())
    assert result.run["warnings"] == []
    assert result.run["coverage"]["protected"] == result.run["coverage"]["objects"] > 6000


@on(HARDEN, SURVIVE, SAMPLE, KEEP_GOING, HOST.reclaiming())
def test_correct_programs_are_left_alone_by_every_policy(dangzero, subtests, setting):
    check_cases(dangzero, subtests, setting, correct_cases())
