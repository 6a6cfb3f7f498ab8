"""The tools that start Valgrind, with the front in its place."""

import os
import re
import shutil
from xml.etree import ElementTree

from tests.workflows.memcheck import FRONT

CTEST_CASES = (
    "often write double-free invalid-free mismatch overrun underrun strcpy syscall thread child",
    "leaks inner file",
    "libraries",
    "many _exit",
)


def defects_by_test(call, build, command):
    call("cmake", "-S.", f"-B{build}", f"-DMEMORYCHECK_COMMAND={command}", check=True)
    result = call("ctest", "-T", "memcheck", cwd=build)
    assert "100% tests passed" in result.stdout, result
    (report,) = build.glob("Testing/*/DynamicAnalysis.xml")
    return {
        test.findtext("Name"): {each.get("type"): int(each.text) for each in test.iter("Defect")}
        for test in ElementTree.parse(report).iterfind("*/Test[@Status]")
    }


def test_ctest_counts_the_same_defects_as_with_valgrind(call, defects, tmp_path):
    tests = [f"add_test(t{number} {defects} {case})" for number, case in enumerate(CTEST_CASES)]
    project = ["cmake_minimum_required(VERSION 3.20)", "project(p NONE)", "include(CTest)", *tests]
    (tmp_path / "CMakeLists.txt").write_text("\n".join(project))
    ours = defects_by_test(call, tmp_path / "ours", FRONT)
    assert ours == defects_by_test(call, tmp_path / "theirs", shutil.which("valgrind"))
    assert ours["t1"] == {"Memory Leak": 1, "Potential Memory Leak": 5}
    assert list(ours) == ["t0", "t1", "t3"]


def test_meson_wraps_its_tests(call, defects, tmp_path):
    tests = [f"test('{x}', find_program('{defects}'), args: '{x}')" for x in ("read", "libraries")]
    (tmp_path / "meson.build").write_text("\n".join(["project('p')", *tests]))
    call("meson", "setup", "build", check=True)
    wrapper = f"--wrap={FRONT} --error-exitcode=1 --leak-check=full"
    result = call("meson", "test", "-C", "build", wrapper, "--print-errorlogs")
    assert re.search(r"read +FAIL", result.stdout), result
    assert re.search(r"libraries +OK", result.stdout)
    assert "Invalid read of size 4" in result.stdout


def test_automake_takes_it_as_the_log_compiler(call, defects, tmp_path):
    for name in ("read", "libraries"):
        (tmp_path / name).write_text(f"#!{defects} {name}\n")
        (tmp_path / name).chmod(0o755)
    (tmp_path / "Makefile.am").write_text("TESTS = read libraries\n")
    (tmp_path / "configure.ac").write_text(
        "AC_INIT([p], [1])\nAM_INIT_AUTOMAKE([foreign])\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n"
    )
    call("sh", "-ec", "aclocal; autoconf; automake --add-missing; ./configure", check=True)
    result = call("make", "check", f"LOG_COMPILER={FRONT}", "LOG_FLAGS=-q --error-exitcode=1")
    assert "FAIL: read\nPASS: libraries\n" in result.stdout, result
    assert "Invalid read of size 4" in (tmp_path / "read.log").read_text()


def test_perl_s_test_valgrind_reads_the_xml(call, defects, tmp_path):
    (tmp_path / "valgrind").symlink_to(FRONT)
    script = """
        use Test::Valgrind::Action; use Test::Valgrind::Command;
        use Test::Valgrind::Session; use Test::Valgrind::Tool;
        Test::Valgrind::Session->new(no_def_supp => 1, allow_no_supp => 1)->run(
            command => Test::Valgrind::Command->new(args => [@ARGV]),
            tool => Test::Valgrind::Tool->new(tool => 'memcheck'),
            action => Test::Valgrind::Action->new(action => 'Test'),
        );
    """
    path = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    result = call("perl", "-e", script, defects, "read", "double-free", "leaks", env=path)
    failed = set(re.findall(r"^not ok \d+ - (\w+)", result.stdout, re.MULTILINE))
    assert failed >= {"InvalidRead", "InvalidFree", "Leak_DefinitelyLost"}, result
    assert re.search(r"^ok \d+ - InvalidWrite", result.stdout, re.MULTILINE)
    assert "read_stale" in result.stdout + result.stderr
