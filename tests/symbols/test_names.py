"""Which name a function or a variable gets, and whose code it is."""

import pytest

from dangzero_cli.symbols import Symbolizer, debug_files
from dangzero_cli.symbols.names import readable
from tests.support import compile_program, marked_line
from tests.symbols.helpers import (
    LIBC,
    PROGRAMS,
    build,
    debug_file_of,
    frame_at,
    inside,
    module_of,
    symbols_of,
)


def without_section_headers(binary):
    data = bytearray(binary.read_bytes())
    data[0x28:0x30], data[0x3C:0x40] = bytes(8), bytes(4)  # e_shoff; e_shnum and e_shstrndx
    binary.write_bytes(data)


@pytest.mark.parametrize("damage", [lambda binary: None, without_section_headers])
def test_dynamic_symbols_name_their_own_bytes_and_no_neighbours(tmp_path, damage):
    app = build(tmp_path, "timer.c", "gcc -shared -fPIC timer.c -o full", "strip full -o app")
    symbols, module, symbolizer = symbols_of(tmp_path / "full"), module_of(app), Symbolizer()
    start, size = symbols["close_session"]
    assert symbols["on_timeout"][0] == start + size
    damage(app)

    def name(address):
        return symbolizer.frames(module, address)[0].function

    assert name(start) == name(start + size - 1) == "close_session"
    assert name(start + size) is None


@pytest.mark.parametrize("has_debug_package", [True, False])
def test_libcs_functions_go_by_their_public_names(monkeypatch, tmp_path, has_debug_package):
    module = module_of(LIBC)
    symbols = symbols_of(debug_file_of(module))
    if not has_debug_package:
        monkeypatch.setattr(debug_files, "SYSTEM_DIRECTORY", str(tmp_path))
    symbolizer = Symbolizer()
    public = {
        "_IO_new_fclose": "fclose",
        "__libc_free": "free",
        "__strdup": "strdup",
        "_IO_puts": "puts",
        "__libc_write": "write",
        "__libc_start_main_impl": "__libc_start_main",
    }

    frames = {name: symbolizer.frames(module, symbols[name][0])[-1] for name in public}

    assert {name: frame.function for name, frame in frames.items()} == public
    assert "_IO_puts" in frames["_IO_puts"].aliases
    assert not any(frame.is_user for frame in frames.values())


def test_string_functions_are_named_without_libcs_debug_package(monkeypatch, tmp_path):
    module = module_of(LIBC)
    symbols = symbols_of(debug_file_of(module))
    monkeypatch.setattr(debug_files, "SYSTEM_DIRECTORY", str(tmp_path))
    symbolizer = Symbolizer()

    def name(symbol):
        start, size = symbols[symbol]
        return symbolizer.frames(module, start + size - 1)[0].function

    assert name("__strlen_avx2") == name("__strlen_sse2") == "strlen"
    assert name("__strchr_evex") == "strchr"
    assert name("__memcmp_avx2_movbe") == "memcmp"
    assert name("_int_malloc") is None


@pytest.mark.parametrize(
    ("symbol", "expected"),
    [
        ("parse.constprop.0.isra.0.cold", "parse"),
        ("_ZN4shop5totalEi.part.0", "shop::total(int)"),
        ("_ZN4core3ptr13drop_in_place17h0123456789abcdefE.llvm.42", "core::ptr::drop_in_place"),
        ("_RNvCs1234_4shop5total", "shop::total"),
        ("_Zbroken", "_Zbroken"),
        ("_Reset", "_Reset"),
        ("main.main", "main.main"),
        ("i", "i"),
    ],
)
def test_symbols_are_made_readable(symbol, expected):
    assert readable(symbol) == expected


def test_a_variable_is_named_with_the_offset_in_it():
    app = compile_program(PROGRAMS / "timer.c")
    symbols, module, symbolizer = symbols_of(app), module_of(app), Symbolizer()
    timer, _ = symbols["pending_timer"]
    events, size = symbols["events"]

    assert symbolizer.variable(module, timer + 16) == ("pending_timer", 16)
    assert symbolizer.variable(module, symbols["last_closed.0"][0]) == ("last_closed", 0)
    assert symbolizer.variable(module, events + size) is None
    assert symbolizer.variable(module, symbols["main"][0]) is None


def test_a_cpp_variable_is_demangled():
    app = compile_program(PROGRAMS / "cart.cpp")
    address = inside(app, "_ZN4shop6recentE")

    assert Symbolizer().variable(module_of(app), address) == ("shop::recent", 16)


@pytest.mark.parametrize("flags", ["-g", "-g0"])
def test_the_toolchains_code_in_a_users_binary_is_not_the_users(flags):
    app = compile_program(PROGRAMS / "shapes.cpp", flags)
    module, symbols, symbolizer = module_of(app), symbols_of(app), Symbolizer()

    def is_user(symbol):
        return symbolizer.frames(module, symbols[symbol][0])[-1].is_user

    assert is_user("main")
    assert is_user("_ZZ4mainEN5Local6squareEi")
    assert not is_user("_ZNSt6vectorIiSaIiEE2atEm")
    assert not is_user("_start")


def test_a_frame_has_its_line_with_three_on_either_side():
    source = PROGRAMS / "timer.c"
    app, line = compile_program(source), marked_line(source, "ALLOC")

    frame = frame_at(module_of(app), symbols_of(app)["open_session"][0] + 8)

    assert (frame.line, frame.source.first_line) == (line, line - 3)
    assert list(frame.source.lines) == source.read_text().splitlines()[line - 4 : line + 3]
