"""Real programs print what they print natively, with no finding, in every mode."""

import subprocess
from functools import cache
from tempfile import TemporaryDirectory

import pytest

from tests.native.cases import FINDING_STATUS
from tests.native.settings import BOUNDS, HARDEN, HOST, KML, REVOKE, SAMPLE, SURVIVE, on
from tests.real.planting import assert_planted_bug_found, with_planted_bug
from tests.real.toolchains import COMMANDS


@cache
def native_output(name):
    with TemporaryDirectory() as folder:
        return subprocess.check_output(COMMANDS[name](), cwd=folder, text=True)


def assert_unchanged(dangzero, setting, name):
    result = setting.run(dangzero, *COMMANDS[name]())
    assert (result.status, result.findings) == (0, []), result
    assert result.stdout == native_output(name)
    assert result.run["crashes"] == []
    assert result.run["coverage"]["objects"] > 1000
    return result


@on(HOST, HOST.reclaiming(5000))
@pytest.mark.parametrize("name", COMMANDS)
def test_unchanged_and_wholly_protected(dangzero, setting, name):
    run = assert_unchanged(dangzero, setting, name).run
    assert run["coverage"]["protected"] == run["coverage"]["objects"]
    assert run["warnings"] == []


@on(HARDEN, SURVIVE, SAMPLE, *(each for name, each in REVOKE.items() if name != HOST.mechanism))
@pytest.mark.parametrize("name", COMMANDS)
def test_unchanged_in_the_other_modes_and_mechanisms(dangzero, setting, name):
    assert_unchanged(dangzero, setting, name)


@on(*BOUNDS)
@pytest.mark.parametrize("name", COMMANDS)
def test_unchanged_between_guards(dangzero, setting, name):
    run = assert_unchanged(dangzero, setting, name).run
    assert run["coverage"]["protected"] == run["coverage"]["objects"]


@on(KML)
@pytest.mark.parametrize("name", ["bash", "git", "rust", "go"])
def test_unchanged_in_the_guest(dangzero, setting, name):
    assert_unchanged(dangzero, setting, name)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_planted_bug_is_found(dangzero, name):
    result = dangzero.run(*with_planted_bug(COMMANDS[name]()))
    assert result.status == FINDING_STATUS, result
    assert_planted_bug_found(result.findings)
