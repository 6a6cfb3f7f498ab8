"""A finding has the same frames however the program was built."""

import os

import pytest

from tests.support import marked_lines, site
from tests.symbols.helpers import PROGRAMS, build, tool

SEPARATE = ("objcopy --only-keep-debug app app.debug", "strip app")
LINKED = "objcopy --add-gnu-debuglink=app.debug app"


def compiled(compiler, flags, *afterwards):
    commands = [f"{compiler} -g {flags} -c cart.cpp", f"{compiler} -g {flags} cart.o -o app"]
    label = f"{compiler} {flags} {' '.join(step.split()[0] for step in afterwards)}"
    return pytest.param([*commands, *afterwards], id=label.strip())


BUILDS = [
    *(
        compiled(compiler, flags)
        for compiler in ("g++", "clang++")
        for flags in (
            "-O0",
            "-O2",
            "-O2 -gdwarf-4",
            "-O2 -flto",
            "-O2 -gsplit-dwarf",
            "-O2 -gsplit-dwarf -gdwarf-4",
        )
    ),
    compiled("g++", "-O2 -fno-pie -no-pie"),
    compiled("g++", "-O2 -gz=zlib"),
    compiled("g++", "-O2", "objcopy --compress-debug-sections=zstd app"),
    compiled("g++", "-O2", *SEPARATE, LINKED),
    compiled("g++", "-O2 -gsplit-dwarf -gdwarf-4", "dwp -e app", "rm cart.dwo"),
    compiled("clang++", "-O2 -gsplit-dwarf", "llvm-dwp -e app -o app.dwp", "rm cart.dwo"),
]


@pytest.mark.parametrize("commands", BUILDS)
def test_cpp_frames_have_names_lines_and_inlined_calls(dangzero, tmp_path, commands):
    source, lines = tmp_path / "cart.cpp", marked_lines(PROGRAMS / "cart.cpp")

    stacks = dangzero.run(build(tmp_path, "cart.cpp", *commands)).finding["stacks"]

    use = stacks["access"][:5]
    assert [(frame["file"], frame["line"]) for frame in use] == [
        (str(source), lines[mark]) for mark in ("USE", "TOTAL", "TAX", "TWICE", "CHECKOUT")
    ]
    total, with_tax, twice, checkout, main = (frame["function"] for frame in use)
    assert total == "shop::Cart::total(int) const"
    assert with_tax.startswith("shop::(anonymous namespace)::with_tax")
    assert "shop::checkout<long" in twice
    assert "::operator()" in twice
    assert (checkout, main) == ("long shop::checkout<long>(shop::Cart const*)", "main")
    freed, allocated = site(stacks["free"], source), site(stacks["alloc"], source)
    assert (freed["function"], freed["line"]) == ("shop::close()", lines["FREE"])
    assert (allocated["function"], allocated["line"]) == ("shop::open()", lines["ALLOC"])


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_c_frames_and_the_globals_that_hold_the_object(dangzero, tmp_path, compiler, level):
    lines = marked_lines(PROGRAMS / "timer.c")

    result = dangzero.run(build(tmp_path, "timer.c", f"{compiler} -g {level} timer.c -o app"))

    assert [(f["function"], f["line"]) for f in result.finding["stacks"]["access"][:3]] == [
        ("user_of", lines["USE"]),
        ("on_timeout", lines["INLINED"]),
        ("main", lines["TIMEOUT"]),
    ]
    assert "return session->user; /* USE */" in result.stderr
    assert "global pending_timer.session" in result.stderr


@pytest.mark.parametrize("flags", ["", "-O -C symbol-mangling-version=v0"])
def test_rust_names_and_the_users_own_line(dangzero, tmp_path, flags):
    source = tmp_path / "ledger.rs"

    result = dangzero.run(build(tmp_path, source.name, f"rustc -g {flags} ledger.rs -o app"))

    used = site(result.finding["stacks"]["access"], source)
    assert used["function"] in (
        "ledger::ledger::Entry<T>::amount",
        "<ledger::ledger::Entry<u64>>::amount",
    )
    assert used["line"] == marked_lines(source)["USE"]
    assert "read_volatile(self.0) } /* USE */" in result.stderr


def test_a_stripped_program_gives_module_and_offset(dangzero, tmp_path):
    app = build(tmp_path, "timer.c", "gcc -s timer.c -o app")

    result = dangzero.run(app)

    frame = result.finding["stacks"]["access"][0]
    assert (frame["function"], frame["file"], frame["line"]) == (None, None, None)
    assert frame["module"] == str(app)
    assert f"app+{frame['offset']:#x}" in result.stderr
    assert "app has no debug information: build it with -g" in result.stderr


def test_moved_sources_are_found_through_the_source_map(dangzero, tmp_path):
    flags = f"-g -fdebug-prefix-map={tmp_path}=/builder/checkout"
    app = build(tmp_path, "timer.c", f"gcc {flags} timer.c -o app")

    lost = dangzero.run(app)
    found = dangzero.run("--source-map", f"/builder/checkout={tmp_path}", app)

    assert lost.finding["stacks"]["access"][0]["file"] == "/builder/checkout/timer.c"
    assert "/* USE */" not in lost.stderr
    assert found.finding["stacks"]["access"][0]["file"] == str(tmp_path / "timer.c")
    assert "/* USE */" in found.stderr


def test_a_source_edited_since_the_build_comes_with_a_warning(dangzero, tmp_path):
    app = build(tmp_path, "timer.c", "gcc -g timer.c -o app")
    warning = "timer.c is newer than app"
    assert warning not in dangzero.run(app).stderr

    later = app.stat().st_mtime + 60
    os.utime(tmp_path / "timer.c", (later, later))

    assert warning in dangzero.run(app).stderr


def test_a_program_rebuilt_before_its_report_gets_no_wrong_lines(dangzero, tmp_path):
    app = build(tmp_path, "timer.c", "gcc -g timer.c -o app")
    variables = dangzero("env", "--out", tmp_path / "run").stdout
    script = f"set -a\n{variables}\n./app; test $? = 66"
    tool("sh", "-c", script, cwd=tmp_path)
    tool("gcc", "-g", PROGRAMS / "bugs.c", "-w", "-o", app)

    frames = dangzero.report(tmp_path / "run")["findings"][0]["stacks"]["access"]

    own = [(frame["function"], frame["line"]) for frame in frames if frame["module"] == str(app)]
    assert set(own) == {(None, None)}
    assert "app has changed since it ran" in dangzero("report", "text", tmp_path / "run").stdout
