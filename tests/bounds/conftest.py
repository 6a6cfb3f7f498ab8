"""Fixtures for the tests of bounds."""

from tests.native.settings import setting  # noqa: F401
