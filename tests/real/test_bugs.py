"""Real bugs in Debian's packages. bugs/cases.json holds Valgrind's answer for each."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.native.cases import FINDING_STATUS
from tests.native.settings import BACKENDS, REVOKE, on

BUGS = Path(__file__).with_name("bugs")
CASES = json.loads((BUGS / "cases.json").read_text())


def valgrind_sees_a_bug(case, folder):
    command = ["valgrind", "--undef-value-errors=no", *case["argv"]]
    done = subprocess.run(
        command,
        cwd=folder,
        env=os.environ | case["environment"],
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    assert b"ERROR SUMMARY" in done.stderr
    return b"free'd" in done.stderr


def appear_in_order(expected, stack):
    functions = (frame["function"] for frame in stack)
    return all(name in functions for name in expected)


@on(*BACKENDS)
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_the_finding_agrees_with_valgrind(dangzero, setting, case):
    shutil.copytree(BUGS, dangzero.cwd, dirs_exist_ok=True)
    result = setting.run(dangzero, *case["argv"], env=case["environment"])
    if not result.findings:
        # A package update may have fixed it.
        assert result.report["clean"], result
        assert not valgrind_sees_a_bug(case, dangzero.cwd)
        return

    finding = result.finding
    assert result.status == FINDING_STATUS
    assert (finding["kind"], finding["access"]) == ("use-after-free", case["access"])
    assert finding["object"] == {"size": case["size"], "offset": case["offset"]}
    for role in ("access", "free", "alloc"):
        assert len(finding["stacks"][role]) > 2
        assert appear_in_order(case[f"{role}_in"], finding["stacks"][role]), role


# Each leaves more dead objects between live ones than there are mappings.
FRAGMENTING = {
    ".json": json.dumps({f"key{number}": [number] for number in range(40_000)} | {"city": 7}),
    ".py": "kept = [object() for _ in range(90_000)][::2]",
    ".pl": 'our @kept = map { "x" x 40 . $_ } 1 .. 90000; undef $kept[2 * $_] for 0 .. 44999;',
    ".rb": '$kept = (1..90000).map { "x" * 40 }; 45000.times { |i| $kept[2 * i] = nil }; GC.start',
    ".vim": "let g:kept = filter(map(range(90000), '\"x\" . v:val'), 'v:key % 2')",
}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_with_mprotect_alone_it_is_found_after_mappings_ran_short(dangzero, case):
    script = dangzero.cwd / case["argv"][-1]
    script.write_text(f"{FRAGMENTING[script.suffix]}\n{(BUGS / script.name).read_text()}")

    result = REVOKE["mprotect"].as_user().run(dangzero, *case["argv"], env=case["environment"])

    assert result.run["coverage"]["objects"] > 80_000
    if result.findings or valgrind_sees_a_bug(case, dangzero.cwd):
        assert result.finding["object"] == {"size": case["size"], "offset": case["offset"]}
