"""`rerun` and `break-free`."""

import pytest

from tests.gdb.driver import at, debug, program


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_rerun_stops_in_the_very_call(dangzero, backend, level):
    commands = ["dz rerun free", "frame", "output round", "output job->number"]
    commands += ["dz rerun alloc", "output number", "continue"]
    _, freeing, frame, round_, number, allocating, argument, fault = debug(
        dangzero, "--backend", backend, program("churn.c", level), 3000, 2345, commands=commands
    )
    assert "free is about to free the 8-byte object" in freeing
    assert at("churn.c", "FREE") in frame
    assert round_ == number == argument == "2345"
    assert at("churn.c", "ALLOC") in allocating
    assert "dangzero: use-after-free" in fault
    assert "another path" not in freeing + allocating + fault


def test_the_millionth_call_from_one_line(dangzero):
    commands = ["dz rerun free", "output round"]
    *_, round_ = debug(dangzero, program("churn.c"), 1_000_010, 1_000_000, commands=commands)
    assert round_ == "1000000"


@pytest.mark.parametrize(
    ("difference", "words"),
    [
        ("ends-early", "it ended before it got there"),
        ("allocates-more", f"is now a 100-byte object from main at {at('churn.c', 'EXTRA')}"),
        ("picks-another", "the faulting object is not the one that it stopped at"),
    ],
)
def test_a_run_that_takes_another_path_says_so(dangzero, difference, words):
    goal = "alloc" if difference == "allocates-more" else "free"
    _, *rerun = debug(
        dangzero, program("churn.c"), 10, 5, difference, commands=[f"dz rerun {goal}", "continue"]
    )
    assert "this run took another path" in "".join(rerun)
    assert words in "".join(rerun)


def test_a_file_on_standard_input_is_read_again(dangzero, tmp_path):
    (tmp_path / "victim").write_text("7\n")
    with open(tmp_path / "victim") as victim:
        *_, round_ = debug(
            dangzero,
            program("churn.c"),
            10,
            -1,
            stdin=victim,
            commands=["dz rerun free", "output round"],
        )
    assert round_ == "7"


def test_rerun_finds_a_delete_and_not_the_destructor(dangzero):
    _, rerun = debug(dangzero, program("classes.cpp"), 2, commands=["dz rerun free"])
    assert at("classes.cpp", "FREE") in rerun


def test_break_free_stops_for_each_watched_object(dangzero, backend):
    commands = ["break retire if round == 3 || round == 6", "run"]
    commands += ["dz break-free job", "continue", "output round", "continue"]
    commands += ["dz break-free &job->number", "continue", "output round", "continue"]
    commands += ["dz break-free kept"]
    answers = debug(dangzero, "--backend", backend, program("churn.c"), 10, 5, commands=commands)
    assert "Will stop at the free of the 8-byte object" in answers[3]
    assert at("churn.c", "FREE") in answers[4]
    assert (answers[5], answers[9]) == ("3", "6")
    assert "dangzero: use-after-free" in answers[10]
    assert "already freed" in answers[11]
