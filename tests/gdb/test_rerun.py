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


OVERRUNS = {
    "loop": ("LOOP", "It writes `name[10]`, past the end of the `char[10]`"),
    "at_exit": ("EXIT", "write at offset 10 of a 10-byte object"),
    "before": ("BEFORE", "It writes `kept[-1]`, before the `char[10]`"),
    "large": ("LARGE", "write at offset 200010 of a 200010-byte object"),
    "thread": ("LOOP", "scribble"),
    "far": ("FAR", "It writes `objects[0]["),
    "child": ("LOOP", "following process"),
}


@pytest.mark.parametrize(
    ("backend", "level"), [("host", "-O0"), ("host", "-O2"), ("kml", "-O0")], indirect=["backend"]
)
def test_rerun_overflow_stops_at_the_write(dangzero, backend, level, subtests):
    commands = [each for case in OVERRUNS for each in (f"run {case}", "dz rerun overflow", "frame")]
    _, *answers = debug(
        dangzero, "--backend", backend, program("overruns.c", level), commands=commands
    )
    for index, (case, (mark, words)) in enumerate(OVERRUNS.items()):
        noticed, write, frame = answers[3 * index : 3 * index + 3]
        with subtests.test(case):
            assert "The write came earlier" in noticed
            assert "This is the write that broke the canary" in write
            assert level == "-O2" or words in write
            assert at("overruns.c", mark) in frame


def test_the_finding_gives_the_command_and_the_program_goes_on_from_the_write(dangzero):
    assert "`dz rerun overflow`" in dangzero.run(program("overruns.c"), "loop").stderr
    commands = ["dz rerun overflow", "dz why", "up", "output round", "continue"]
    _, write, why, _, round_, finding = debug(
        dangzero, program("overruns.c"), "loop", commands=commands
    )
    assert why in write
    assert round_ == "2345"
    assert "Noticed when it was freed" in finding
    assert "another path" not in finding


def test_an_addition_is_not_done_twice(dangzero):
    _, write = debug(dangzero, program("overruns.c"), "counter", commands=["dz rerun overflow"])
    line = at("overruns.c", "COUNTER").partition(":")[2]
    assert f"GDB stops after the instruction, which is on line {line}." in write


def test_rerun_overflow_says_when_it_cannot_help(dangzero):
    _, unseen = debug(dangzero, program("overruns.c"), "kernel", commands=["dz rerun overflow"])
    assert "the watchpoints saw no write" in unseen
    _, refusal = debug(dangzero, program("churn.c"), 3, 1, commands=["dz rerun overflow"])
    assert "no canary showed this finding" in refusal
