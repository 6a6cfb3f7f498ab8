"""Planting a bug in a real program."""

from tests.native.cases import LIBRARY, Bug, build


def with_planted_bug(command):
    """The command, with a bug wherever it hands the word "tripwire" to the kernel."""
    return ["env", f"LD_PRELOAD={build('loading/saboteur.c', *LIBRARY)}", *command]


def assert_planted_bug_found(findings):
    """It is found with its whole history, and nothing else is."""
    assert findings
    for finding in findings:
        Bug().assert_matches(finding, "bug.h")
        Bug().assert_object(finding)
