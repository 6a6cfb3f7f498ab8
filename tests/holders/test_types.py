"""The object's type, from its allocation, its free or its destructor."""

from pathlib import Path

import pytest

from tests.gdb.driver import debug
from tests.support import compile_program

SOURCE = Path(__file__).parent / "programs/types.cpp"
TYPES = {
    "by_new": ("shop::Item", ".count"),
    "by_container": ("shop::Item[3]", "[1].count"),
    "by_deleter": ("shop::Item", ".price"),
    "by_destructor": ("shop::Circle", ".radius"),
    "member_of_deleted": ("shop::Item", ".count"),
    "too_big_for_its_pointer": (None, None),
}


def types_by_case(dangzero, *flags, compiler="gcc"):
    findings = dangzero.run(
        "--keep-going", compile_program(SOURCE, *flags, compiler=compiler)
    ).findings
    return {
        each["stacks"]["access"][1]["function"].partition("(")[0]: (
            each["object_type"],
            each["object_field"],
        )
        for each in findings
    }


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_each_way_to_a_type(dangzero, compiler):
    assert types_by_case(dangzero, compiler=compiler) == TYPES


def test_optimised_code_gets_its_type_or_none(dangzero):
    found = types_by_case(dangzero, "-O2", "-fno-optimize-sibling-calls")
    assert all(found[case] in (TYPES[case], (None, None)) for case in TYPES)
    assert [found[case] for case in ("by_new", "by_container", "by_deleter")] == [*TYPES.values()][
        :3
    ]


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_destructor_needs_no_debug_information_and_names_no_member(dangzero, level):
    found = types_by_case(dangzero, "-g0", level)
    named = {kind for kind, _ in found.values() if kind}
    assert named == ({"shop::Circle"} if level == "-O0" else set())


@pytest.mark.parametrize("flags", [(), ("-g0",)])
def test_gdb_finds_the_same_types(dangzero, flags):
    commands = ["continue"] * (len(TYPES) - 1)
    stops = debug(dangzero, "--keep-going", compile_program(SOURCE, *flags), commands=commands)
    for stop, (case, (kind, _)) in zip(stops, TYPES.items(), strict=True):
        if kind and (not flags or case == "by_destructor"):
            assert f"the `{kind}` freed at" in stop
        else:
            assert "the `shop" not in stop
