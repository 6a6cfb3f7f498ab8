"""Fixtures for the tests of real programs."""

from tests.native.settings import setting  # noqa: F401
