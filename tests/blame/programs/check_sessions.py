"""Tests for pytest to run, of which two meet one bug."""

import ctypes

import pytest

libc = ctypes.CDLL(None)
libc.malloc.restype = ctypes.c_void_p
libc.free.argtypes = libc.strlen.argtypes = [ctypes.c_void_p]


def test_innocent():
    libc.free(libc.malloc(8))


@pytest.mark.parametrize("user", ["root", "a guest"])
def test_session(user):
    session = libc.malloc(24)
    libc.free(session)
    libc.strlen(session)
