"""Fixtures for the runtime's tests."""

import pytest

pytest.register_assert_rewrite("tests.native.batch", "tests.native.cases")

from tests.native.settings import setting  # noqa: E402, F401
