"""What several of these test files use."""

from pathlib import Path

from tests.support import compile_program

PROGRAMS = Path(__file__).with_name("programs")


def app(*flags, **options):
    return compile_program(PROGRAMS / "app.c", PROGRAMS / "text.c", *flags, **options)


def bugs(result):
    return sorted(finding["bug"] for finding in result.findings)


def parted_in(finding):
    """The functions that the report points to: the one that freed, and the one that used."""
    parting, stacks = finding["parting"], finding["stacks"]
    return tuple(stacks[role][parting[role]]["name"] for role in ("free", "access"))
