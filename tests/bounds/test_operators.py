"""mismatched-free, and the ways of building C++ that must not be mistaken for it."""

import pytest

from tests.native.batch import check_cases, run_batch
from tests.native.cases import FINDING_STATUS, LIBRARY, Bug, Case, build
from tests.native.settings import BACKENDS, on

SOURCE = "bounds/operators.cpp"
REPLACES = ("-DREPLACES",)
STATIC = ("-static-libstdc++",)
# libstdc++'s headers declare the same operators, and libc++abi is where libc++ has them.
LIBCXX = ("-Wl,--no-as-needed", "-l:libc++abi.so.1")
HIDDEN = ("-Wl,--exclude-libs,ALL",)
MISMATCH = Bug("mismatched-free", "free", size=24, offset=0, stacks=("access", "alloc"))


def library(*flags):
    return build(SOURCE, "-O2", "-DLIBRARY", *LIBRARY, *flags, name="library.so")


@on(*BACKENDS)
def test_correct_programs_behave_as_they_do_natively(dangzero, subtests, setting):
    plain, replacing, private = library(), library(*REPLACES), library(*STATIC, *HIDDEN)
    linked = ("-Wl,--no-as-needed", library(*REPLACES, "-Wl,--hash-style=sysv"))
    cases = [
        *(Case(SOURCE, ("rightly", each)) for each in (plain, replacing, private)),
        *(Case(SOURCE, ("rightly", each, "deep")) for each in (plain, replacing)),
        *(Case(SOURCE, ("rightly", plain), flags=each) for each in (REPLACES, STATIC, LIBCXX)),
        Case(SOURCE, ("rightly", linked[1]), flags=linked),
        Case("bounds/c_host.c", ("rightly", plain, replacing, private)),
        Case("bounds/c_host.c", ("rightly", replacing, plain, library(*STATIC))),
    ]
    check_cases(dangzero, subtests, setting, cases)


@pytest.mark.parametrize("where", ["program", "beside a private libstdc++", "library of C program"])
def test_a_mismatch_fails_the_run_and_the_process_goes_on(dangzero, where):
    command = {
        "program": lambda: [build(SOURCE), "wrongly"],
        "beside a private libstdc++": lambda: [build(SOURCE), "wrongly", library(*STATIC, *HIDDEN)],
        "library of C program": lambda: [build("bounds/c_host.c"), "wrongly", library()],
    }[where]()
    result = dangzero.run(*command)
    assert (result.status, result.run["program_exit"]) == (FINDING_STATUS, 0), result
    assert "went on" in result.stdout
    MISMATCH.assert_matches(result.finding, SOURCE)
    assert result.finding["message"] == "delete of a 24-byte object that new[] made"
    assert "Release it with `delete[]`." in result.stderr


@on(*BACKENDS)
def test_a_wrong_size_or_alignment_is_put_in_words(dangzero, setting):
    catalogue = build("bounds/catalogue.cpp", "-fno-builtin")
    names = "release/delete-base/wrong/new release/delete-wider/wrong/new-aligned"
    result, _ = run_batch(dangzero, setting, [["sh", "-c", f"echo {names} | {catalogue} forked"]])
    assert {finding["message"] for finding in result.findings} == {
        "delete of a 72-byte object as if it had 8 bytes",
        "delete of a 72-byte object with alignment 128, where new had 64",
    }
    assert "is a base's destructor not virtual?" in result.stderr
