"""The syntax of suppression files."""

from pathlib import Path

import pytest

from dangzero_cli.errors import UsageError
from dangzero_cli.suppressions import load, reading

FIXTURE = Path(__file__).parent / "fixtures/format-1.supp"


def test_the_first_format_still_loads():
    assert [(entry.name, entry.kind) for entry in load([FIXTURE])] == [
        ("any width", "Memcheck:Addr1"),
        ("string function", "Memcheck:Addr1"),
        ("second free", "Memcheck:Free"),
        ("system call", "Memcheck:Param"),
        ("lost copies", "Memcheck:Leak"),
        ("by use", "dangzero:Used"),
        ("by free", "dangzero:Freed"),
        ("by allocation", "dangzero:Allocated"),
        ("still reachable", "Memcheck:Leak"),
    ]


def test_the_files_that_valgrind_ships_load():
    files = sorted(Path("/usr").glob("lib*/valgrind/*.supp"))

    kinds = {entry.kind for entry in load(files)}

    assert kinds == {"Memcheck:Addr1", "Memcheck:Leak", "Memcheck:Param"}


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b"\n", b"\r"),
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: text.replace(b"\n", b" \t\n\n  # caf\xe9\n\t"),
        lambda text: text.replace(b"Memcheck:Addr", b"memcheck: ADDR").replace(b"fun:", b"Fun: "),
        lambda text: text.rstrip(),
    ],
    ids=["CRLF", "CR", "BOM", "blanks and comments", "letter case", "no last newline"],
)
def test_a_file_as_editors_save_it_reads_like_a_clean_one(tmp_path, resave):
    (tmp_path / "saved.supp").write_bytes(resave(FIXTURE.read_bytes()))

    assert load([tmp_path / "saved.supp"]) == load([FIXTURE])


@pytest.mark.parametrize(
    ("lines", "error"),
    [
        ("# fine|fun:main", "2: expected '{', found 'fun:main'"),
        ("|{|name|Memcheck:Free|fun:free", "2: this entry is never closed"),
        ("{|name|drd:Race|fun:f|{|next|Memcheck:Free|fun:free|}", "1: this entry is never closed"),
        ("{", "1: this entry is never closed"),
        ("{|}", "2: expected TOOL:KIND, found '}'"),
        ("{|Memcheck:Free|fun:free|}", "3: expected TOOL:KIND, found 'fun:free'"),
        ("{|name|dangzero:Usd|fun:f|}", "3: expected a known kind, found 'dangzero:Usd'"),
        ("{|name|Memcheck:Param|fun:write|}", "4: expected a system call, found 'fun:write'"),
        ("{|name|Memcheck:Param|}", "4: expected a system call, found '}'"),
        ("{|name|Memcheck:Leak|match-leak-kinds: some|fun:f|}", "4: expected leak kinds"),
        ("{|name|Memcheck:Free|func:\x1b[2J|}", r"4: expected a frame, found 'func:\x1b[2J'"),
        ("{|name|Memcheck:Free|...|}", "5: expected a frame, found '}'"),
        ("{\0|\0", "1: this is not UTF-8 text"),
    ],
)
def test_a_syntax_error_names_the_file_the_line_and_the_cure(tmp_path, lines, error):
    path = tmp_path / "team.supp"
    path.write_text(lines.replace("|", "\n"))

    with pytest.raises(UsageError) as raised:
        load([path])

    assert str(raised.value).startswith(f"{path}:{error}")
    assert raised.value.cure


def test_a_kind_from_a_later_valgrind_is_skipped_with_a_warning(dangzero, tmp_path):
    later = "{\nzero\nMemcheck:UnsafeZeroSize\nfun:realloc\n}\n"
    (tmp_path / "team.supp").write_text(later + FIXTURE.read_text())

    result = dangzero.run("--suppressions", "team.supp", "true")

    assert result.status == 0, result
    assert result.stderr.count("team.supp:3: this entry is skipped") == 1
    assert load([tmp_path / "team.supp"]) == load([FIXTURE])


def test_a_missing_or_oversized_file_is_refused(tmp_path):
    (tmp_path / "large").write_text("\n" * (reading.LARGEST_FILE + 1))

    with pytest.raises(UsageError, match="missing: No such file"):
        load([tmp_path / "missing"])
    with pytest.raises(UsageError, match="large is over 16 MiB"):
        load([tmp_path / "large"])
