"""Finding source files, and reading them as they are really saved."""

import os

import pytest

from dangzero_cli.symbols import sources
from tests.symbols.helpers import frame_at, inside, module_of, tool

MAIN = b"int main(void) { return 0; }"


def compiled(folder, text, *flags, compiler="gcc", name="main.c"):
    """The module of a program with this text, and an address in its `main`."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(text)
    tool(compiler, "-g", "-w", *flags, name, "-o", "app", cwd=folder)
    return module_of(folder / "app"), inside(folder / "app", "main")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize(
    ("text", "first_line"),
    [
        (b"// top\r\n\r\n" + MAIN + b"\r\n", "// top"),
        (b"// top\r\r" + MAIN + b"\r", "// top"),
        (b"\xef\xbb\xbf// top\n\n" + MAIN, "// top"),
        (b"// caf\xe9\n\n" + MAIN, "// caf\udce9"),
        ("// a\f\u2028é\n\n".encode() + MAIN, "// a\f\u2028é"),
        (b"//" + b"x" * 10**6 + b"\n\n" + MAIN, "//" + "x" * 398 + "…"),
    ],
    ids=["CRLF", "CR", "BOM", "Latin-1", "form feed", "long line"],
)
def test_lines_are_counted_as_the_compiler_counts_them(tmp_path, compiler, text, first_line):
    frame = frame_at(*compiled(tmp_path, text, compiler=compiler))

    assert frame.line == 3
    assert frame.source.lines == (first_line, "", MAIN.decode())


def test_a_huge_file_is_read_only_up_to_the_limit(tmp_path):
    module, address = compiled(tmp_path, MAIN + b"\n")
    os.truncate(tmp_path / "main.c", 1000 * sources.LARGEST_SOURCE)

    assert frame_at(module, address).source.lines == (MAIN.decode(),)


@pytest.mark.parametrize("put_back", [lambda path: None, os.mkfifo, os.mkdir, lambda p: p.touch()])
def test_a_source_that_is_gone_leaves_the_line_number(tmp_path, put_back):
    module, address = compiled(tmp_path, MAIN)
    (tmp_path / "main.c").unlink()
    put_back(tmp_path / "main.c")

    frame = frame_at(module, address)

    assert (frame.line, frame.source) == (1, None)


def test_a_source_that_fails_the_compilers_checksum_is_not_shown(tmp_path):
    module, address = compiled(tmp_path, MAIN, compiler="clang")
    (tmp_path / "main.c").write_bytes(b"// new\n" + MAIN)

    assert frame_at(module, address).source is None


def test_a_file_name_that_is_not_utf8_is_found(tmp_path):
    name = os.fsdecode(b"caf\xe9 <b>.c")

    frame = frame_at(*compiled(tmp_path, MAIN, name=name))

    assert (frame.file, frame.source_line) == (str(tmp_path / name), MAIN.decode())


@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
def test_a_relative_path_is_found_above_the_binary(tmp_path, version):
    flags = (version, f"-ffile-prefix-map={tmp_path}=.")

    frame = frame_at(*compiled(tmp_path / "src", MAIN, *flags))

    assert (frame.file, frame.source_line) == (str(tmp_path / "src/main.c"), MAIN.decode())


@pytest.mark.parametrize(
    ("moves", "recorded", "expected"),
    [
        ([("/build/", "/home")], "/build/lib/../a.c", "/home/a.c"),
        ([("/build", "/home")], "/builder/a.c", "/builder/a.c"),
        ([("/build", "/home"), ("/build/lib", "/vendor")], "/build/lib/a.c", "/vendor/a.c"),
        ([(".", "/glibc")], "./malloc/malloc.c", "/glibc/malloc/malloc.c"),
        ([(".", "/glibc")], "/build/a.c", "/build/a.c"),
    ],
)
def test_the_source_map_replaces_whole_directories(moves, recorded, expected):
    assert sources.SourceMap(moves).apply(recorded) == expected
