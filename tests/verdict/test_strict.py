"""--strict fails what went unchecked, and passes what people ordinarily run."""

import pytest

from tests.native.cases import build
from tests.native.settings import BACKENDS, on
from tests.reports.formats import PROGRAMS
from tests.support import ROOT, compile_program

UNCHECKED_STATUS = 67

SCRIPT = r"""
yes | head -1
seq 100000 | sort -r | head -1
for i in 1 2 3 4 5 6 7 8; do sleep 60 & kill $!; wait $!; done
timeout 0.1 sleep 60
(exit 3)
no-such-program
echo 'echo no interpreter line' >plain; chmod +x plain; ./plain; env ./plain
echo "$(echo a | tr a b)" | xargs -n1 echo
find . -name plain -exec true {} +
awk 'BEGIN { system("true"); "echo a" | getline x }'
exec true
"""


@on(*BACKENDS)
@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_shell_scripts_pass(dangzero, setting, shell):
    result = setting.run(dangzero, "--strict", shell, "-c", SCRIPT)
    assert (result.status, result.run["unchecked"]) == (0, []), result
    assert result.report["clean"]


def test_a_build_passes(dangzero, tmp_path):
    source = ROOT / "examples/error_path.c"
    (tmp_path / "Makefile").write_text(f"all: a b\na b:\n\tcc -pipe -O1 {source} -o $@\n")
    result = dangzero.run("--strict", "make", "-j2")
    assert (result.status, result.run["unchecked"]) == (0, []), result
    assert result.run["processes"] > 8


def test_pythons_ways_of_starting_and_ending_children_pass(dangzero):
    code = """if True:
        import multiprocessing, os, subprocess
        subprocess.run(["true"])
        subprocess.run(["true"], close_fds=False)
        os.system("true")
        with subprocess.Popen(["sleep", "60"]) as child:
            child.terminate()
        with multiprocessing.Pool(2) as pool:
            pool.map(abs, [1, 2])
        try:
            os.posix_spawnp("no-such-program", ["x"], {})
        except FileNotFoundError:
            pass
    """
    result = dangzero.run("--strict", "/usr/bin/python3", "-c", code)
    assert (result.status, result.run["unchecked"]) == (0, []), result


def test_more_processes_than_seats_pass_and_are_still_counted(dangzero):
    crowd = build("ending/crowd.c")
    assert dangzero.run("--strict", crowd, "exit").status == 0
    killed = dangzero.run("--strict", crowd, "kill")
    assert killed.status == UNCHECKED_STATUS
    assert "(1,023 processes: " in killed.stderr
    assert "77 processes missed the last checks" in killed.stderr


@pytest.mark.parametrize("options", [["--sample"], ["--mode", "harden"], ["--mode", "survive"]])
def test_a_gap_that_was_asked_for_is_named_and_passes(dangzero, options):
    result = dangzero.run("--strict", *options, compile_program(PROGRAMS / "outcomes.c"))
    assert result.status == 0, result
    (sentence,) = result.run["unchecked"]
    assert options[-1] in sentence


def test_only_a_run_that_would_have_passed_gets_its_status(dangzero):
    static, buggy = build("exec/hello.c", "-static"), build("detect/read.c")
    endings = {"true": UNCHECKED_STATUS, "exit 3": 3, str(buggy): 66}
    for ending, status in endings.items():
        assert dangzero.run("--strict", "sh", "-c", f"{static}; {ending}").status == status
    assert dangzero.run("sh", "-c", f"{static}; true").status == 0
    by_variable = dangzero.run("sh", "-c", f"{static}; true", env={"DANGZERO_STRICT": "1"})
    assert (by_variable.status, by_variable.run["exit"]) == (UNCHECKED_STATUS,) * 2


@pytest.mark.parametrize("start", ["env {}", "awk 'BEGIN {{ system(\"exec {}\") }}'"])
def test_a_program_that_never_signs_in_is_named(dangzero, start):
    gone = build("loading/plugin.c", "-shared", "-fPIC", "-Wl,-soname,libgone.so")
    program = build("exec/hello.c", "-Wl,--no-as-needed", gone, name="unloadable")
    result = dangzero.run("--strict", "sh", "-c", start.format(program) + "; true")
    assert result.status == UNCHECKED_STATUS
    (sentence,) = result.run["unchecked"]
    assert sentence.startswith(f"{program} (pid")
    assert "the runtime never ran in it" in sentence


def test_a_process_of_dangzero_env_counts_once_it_has_ended(dangzero):
    script = 'eval "$("$0" env --export --out run)"; sh -c "env -i $0 report json run"'
    while_running = dangzero("--version", prefix=["sh", "-c", script])
    assert "it is still running" in while_running.stdout
    assert dangzero.report("run")["clean"]
