"""Our DWARF reader against LLVM's, and against damaged files."""

import json
import os
import random
import re
import shutil

import pytest

from dangzero_cli.model import Module
from dangzero_cli.symbols import Symbolizer
from dangzero_cli.symbols.dwarf.codes import Form
from dangzero_cli.symbols.dwarf.cursor import Cursor
from dangzero_cli.symbols.dwarf.lines import LineTable
from dangzero_cli.symbols.elf import UnreadableError
from tests.support import compile_program
from tests.symbols.helpers import (
    LIBC,
    PROGRAMS,
    build,
    debug_file_of,
    frame_at,
    inside,
    module_of,
    symbols_of,
    tool,
)

DISCARDING = "-ffunction-sections -Wl,--gc-sections"


def some_code(binary, count):
    rows = map(str.split, tool("nm", "--print-size", "--defined-only", binary).splitlines())
    functions = [row for row in rows if len(row) == 4 and row[2] in "tTW"]
    chance = random.Random(1)
    return [
        int(start, 16) + chance.randrange(int(size, 16))
        for start, size, *_ in chance.choices(functions, k=count)
    ]


def positions_by_llvm(binary, addresses):
    question = "\n".join(map(hex, addresses))
    answers = tool("llvm-symbolizer", "--output-style=JSON", "-e", binary, input=question)
    return [
        [
            (os.path.basename(frame["FileName"]), frame["Line"], frame["Column"])
            if frame["Line"]
            else None
            for frame in json.loads(answer)["Symbol"]
        ]
        for answer in answers.splitlines()
    ]


def positions_by_us(module, addresses):
    symbolizer = Symbolizer()
    return [
        [
            (os.path.basename(frame.file), frame.line, frame.column or 0) if frame.line else None
            for frame in symbolizer.frames(module, address)
        ]
        for address in addresses
    ]


@pytest.mark.parametrize(
    "compiler",
    [
        "g++ -O0",
        f"g++ -O2 {DISCARDING}",
        f"g++ -O2 -gdwarf-4 {DISCARDING} -fuse-ld=gold",
        "g++ -O2 -gdwarf-3",
        "g++ -O2 -flto",
        "g++ -O2 -gsplit-dwarf -gdwarf-4 -fdebug-types-section",
        f"clang++ -O2 {DISCARDING}",
        f"clang++ -O2 -gdwarf-4 {DISCARDING}",
        "clang++ -O2 -gdwarf64",
        "clang++ -O2 -gsplit-dwarf",
    ],
)
def test_lines_and_inlined_calls_agree_with_llvm(tmp_path, compiler):
    app = build(
        tmp_path,
        "shapes.cpp",
        f"{compiler} -g -c shapes.cpp {PROGRAMS / 'second_unit.cpp'}",
        f"{compiler} -g second_unit.o shapes.o -o app",
    )
    addresses = some_code(app, 400)

    ours = positions_by_us(module_of(app), addresses)

    assert ours == positions_by_llvm(app, addresses)
    assert sum(frames != [None] for frames in ours) > 200


def test_debians_libc_agrees_with_llvm():
    module = module_of(LIBC)
    addresses = some_code(debug_file_of(module), 300)

    ours = positions_by_us(module, addresses)

    assert ours == positions_by_llvm(debug_file_of(module), addresses)
    assert any(len(frames) > 2 for frames in ours)


@pytest.mark.parametrize(
    ("flags", "afterwards"),
    [
        ("-gsplit-dwarf", []),
        ("-gsplit-dwarf -gdwarf-4", ["dwp -e app", "rm shapes.dwo second_unit.dwo"]),
        ("", ["objcopy --compress-debug-sections=zlib-gnu app"]),
        ("", ["objcopy --remove-section=.debug_aranges app"]),
        ("", ["cp app twin", "dwz -m common.debug app twin"]),
    ],
    ids=["dwo", "dwp", "zdebug", "no aranges", "dwz"],
)
def test_repackaged_dwarf_reads_like_plain_dwarf(tmp_path, flags, afterwards):
    second = PROGRAMS / "second_unit.cpp"
    plain = compile_program(second, PROGRAMS / "shapes.cpp", "-O2")
    app = build(
        tmp_path,
        "shapes.cpp",
        f"g++ -g -O2 {flags} -c shapes.cpp {second}",
        "g++ second_unit.o shapes.o -o app",
        *afterwards,
    )
    addresses = some_code(plain, 200)

    def calls(binary):
        symbolizer, module = Symbolizer(), module_of(binary)
        return [
            [(frame.function, frame.line) for frame in symbolizer.frames(module, address)]
            for address in addresses
        ]

    assert calls(app) == calls(plain)


def test_a_dwo_file_of_another_build_is_not_used(tmp_path):
    app = build(tmp_path, "timer.c", "gcc -g -gsplit-dwarf -c timer.c", "gcc timer.o -o app")
    tool("gcc", "-g", "-gsplit-dwarf", "-Dopen_session=renamed", "-c", "timer.c", cwd=tmp_path)

    frame = frame_at(module_of(app), inside(app, "open_session"))

    assert (frame.function, frame.file) == ("open_session", str(tmp_path / "timer.c"))


def test_a_dwo_file_is_found_beside_a_moved_program(tmp_path):
    build(tmp_path / "old", "timer.c", "gcc -g -gsplit-dwarf -c timer.c", "gcc timer.o -o app")
    app = (tmp_path / "old").rename(tmp_path / "new") / "app"

    assert "user_of" in functions_in(app, "on_timeout")


def functions_in(binary, symbol):
    start, size = symbols_of(binary)[symbol]
    symbolizer, module = Symbolizer(), module_of(binary)
    addresses = range(start, start + size)
    return {frame.function for at in addresses for frame in symbolizer.frames(module, at)}


def test_unreadable_dwarf_leaves_the_names_and_says_so(tmp_path):
    (tmp_path / "noise").write_bytes(b"\x7f" * 500)
    app = build(
        tmp_path,
        "timer.c",
        "gcc -g timer.c -o app",
        "objcopy --update-section .debug_abbrev=noise app",
    )
    symbolizer, module = Symbolizer(), module_of(app)

    [frame] = symbolizer.frames(module, inside(app, "open_session"))

    assert (frame.function, frame.line) == ("open_session", None)
    assert "debug information that cannot be read" in symbolizer.hint(module)


def spans_to_damage(binary):
    table = tool("readelf", "--sections", "--wide", binary)
    found = re.findall(r"\.(?:debug_|\w+tab|dyn|note)\S*\s+\S+\s+\w{16} (\w+) (\w+)", table)
    headers = [(0, 800), (binary.stat().st_size - 2400, 2400)]
    return headers + [(int(start, 16), int(size, 16)) for start, size in found]


@pytest.mark.parametrize(
    ("compiler", "flags"), [("gcc", "-gdwarf-4"), ("gcc", "-gz"), ("clang", "-gdwarf-5")]
)
def test_a_damaged_file_never_raises(tmp_path, compiler, flags):
    sound = compile_program(PROGRAMS / "cart.cpp", "-O2", flags, compiler=compiler)
    module = Module(str(shutil.copy(sound, tmp_path / "app")), module_of(sound).build_id)
    addresses, spans, chance = some_code(sound, 8), spans_to_damage(sound), random.Random(2)
    outcomes = set()
    for attempt in range(120):
        data = bytearray(sound.read_bytes())
        start, size = chance.choice(spans)
        for _ in range(chance.choice([1, 4, 40])):
            data[start + chance.randrange(size)] = chance.choice([0, 255, chance.randrange(256)])
        (tmp_path / "app").write_bytes(data if attempt % 20 else data[:start])
        symbolizer = Symbolizer()
        for address in addresses:
            frame = symbolizer.frames(module, address)[-1]
            assert (frame.module, frame.offset) == (module.path, address)
            outcomes.add((frame.function is not None, frame.line is not None))
        symbolizer.variable(module, addresses[0])
        assert "bug in dangzero" not in (symbolizer.hint(module) or "")
    assert outcomes >= {(True, True), (True, False), (False, False)}


def test_a_bug_of_our_own_is_not_called_damage(monkeypatch):
    app = compile_program(PROGRAMS / "timer.c")
    monkeypatch.setattr(LineTable, "find", lambda self, address: {}[address])
    symbolizer, module = Symbolizer(), module_of(app)

    [frame] = symbolizer.frames(module, inside(app, "open_session"))

    assert (frame.function, frame.line) == ("open_session", None)
    assert "a bug in dangzero" in symbolizer.hint(module)


@pytest.mark.parametrize("data", [b"", b"\x80", b"\x16" * 5000, b"\x7f", b"\x08abc"])
def test_a_value_that_is_cut_unknown_or_endlessly_indirect_is_damage(data):
    with pytest.raises(UnreadableError):
        Cursor(data).number(Form.INDIRECT)
