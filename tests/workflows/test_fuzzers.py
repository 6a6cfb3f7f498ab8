"""libFuzzer and AFL++, on harnesses that were built with no sanitizer."""

import shlex

import pytest

from tests.support import compile_program
from tests.workflows.memcheck import PROGRAMS

HARNESS = PROGRAMS / "harness.c"
# The machine that runs the tests is not set up for fuzzing, and need not be.
AFL = {
    "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES": "1",
    "AFL_SKIP_CPUFREQ": "1",
    "AFL_NO_AFFINITY": "1",
    "AFL_NO_UI": "1",
    "AFL_BENCH_UNTIL_CRASH": "1",
}
# libFuzzer's own stack trace starts a symboliser, which may outlive it.
NO_SYMBOLISER = {"UBSAN_OPTIONS": "symbolize=0"}


@pytest.fixture(scope="module")
def fuzzer():
    return compile_program(HARNESS, "-fsanitize=fuzzer", compiler="clang")


def test_libfuzzer_saves_the_input(dangzero, fuzzer, backend, tmp_path):
    result = dangzero.run("--backend", backend, "--abort", fuzzer, "-seed=1", env=NO_SYMBOLISER)
    (saved,) = tmp_path.glob("crash-*")
    assert saved.read_bytes().startswith(b"[")
    assert (result.status, result.finding["kind"]) == (66, "use-after-free")
    assert result.run["unchecked"] == []


def test_it_does_for_a_finding_inside_free_too(dangzero, fuzzer, tmp_path):
    (tmp_path / "corpus").mkdir()
    (tmp_path / "corpus/input").write_text("{}")
    result = dangzero.run("--abort", fuzzer, "corpus", env=NO_SYMBOLISER | {"TWO_BUGS": "1"})
    assert [saved.read_text() for saved in tmp_path.glob("crash-*")] == ["{}"]
    assert (result.finding["kind"], result.run["unchecked"]) == ("double-free", [])


def test_without_abort_there_is_a_hint(dangzero, fuzzer):
    assert "only if you add --abort" in dangzero.run(fuzzer, "-runs=1").stderr


def test_abort_without_a_handler_ends_the_process_with_the_signal(dangzero):
    program = compile_program(HARNESS, "-DAFL")
    result = dangzero.run("--abort", "sh", "-c", '"$0"; echo $?', program, input="[]")
    assert (result.status, result.stdout, result.run["unchecked"]) == (66, "134\n", [])


def test_abort_does_not_go_with_going_on(dangzero):
    result = dangzero.run("--abort", "--keep-going", "true")
    assert (result.status, "not with --keep-going" in result.stderr) == (2, True)


def test_aliases_are_no_false_out_of_memory(dangzero, fuzzer):
    result = dangzero.run(fuzzer, "-runs=2", "-print_final_stats=1", env={"LONG_LIST": "1"})
    assert result.status == 0, result
    assert 38 < int(result.stderr.partition("peak_rss_mb:")[2].split()[0]) < 200


@pytest.mark.parametrize("mode", ["-DFORK_SERVER", "-DPERSISTENT"])
def test_afl_saves_the_input(dangzero, call, tmp_path, mode):
    program = compile_program(HARNESS, "-DAFL", mode, compiler="afl-clang-fast")
    (tmp_path / "seeds").mkdir()
    (tmp_path / "seeds/first").write_text("ZZ")
    variables = dict(each.split("=", 1) for each in shlex.split(dangzero("env", "--abort").stdout))
    variables["AFL_PRELOAD"] = variables.pop("LD_PRELOAD")
    command = ("afl-fuzz", "-i", "seeds", "-o", "out", "-s", "1", "-t", "5000", "--", program)
    result = call(*command, env=AFL | variables)
    saved = list(tmp_path.glob("out/default/crashes/id*"))
    assert saved, result
    assert saved[0].read_bytes().startswith(b"[")
    assert ("Persistent mode binary" in result.stdout) == (mode == "-DPERSISTENT")
    assert [each["kind"] for each in dangzero.report()["findings"]] == ["use-after-free"]


@pytest.mark.parametrize("by_stdin", [False, True])
def test_a_replayed_folder_gives_each_bug_with_its_smallest_input(dangzero, fuzzer, by_stdin):
    inputs = {"a": "[long one", "b": "[]", "c": "[mid", "d": "{}{}", "e": "fine"}
    for name, text in inputs.items():
        (dangzero.cwd / f"input-{name}").write_text(text)
    program = compile_program(HARNESS, "-DAFL") if by_stdin else fuzzer
    loop = f'for f in input-*; do "$0" {"<" * by_stdin} "$f"; done'
    result = dangzero.run("sh", "-c", loop, program, env={"TWO_BUGS": "1"})
    smallest = {each["kind"]: each["smallest_input"] for each in result.findings}
    assert {kind: (each["path"][-7:], each["size"]) for kind, each in smallest.items()} == {
        "use-after-free": ("input-b", 2),
        "double-free": ("input-d", 4),
    }
    assert "input-b (2 bytes)" in dangzero("report", "text").stdout
    assert "input-b" in result.stderr.partition("Next:")[2]
