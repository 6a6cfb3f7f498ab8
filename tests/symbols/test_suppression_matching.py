"""Which entries cover which findings."""

import random

import pytest

from dangzero_cli.model import Finding, Frame, Stack, Stacks
from dangzero_cli.suppressions import generate, load, match

LIBC = "/lib/x86_64-linux-gnu/libc.so.6"


def stack(*callers, entry=None):
    frames = [
        Frame(function=caller, module="/src/app", is_user=True)
        if isinstance(caller, str)
        else caller
        for caller in callers
    ]
    return Stack(frames=(*([Frame(function=entry)] if entry else []), *frames), entry=entry)


def finding(access, kind="use-after-free", how="read", **fields):
    stacks = Stacks(
        access=access,
        free=stack("drop", "main", entry="free"),
        alloc=stack("make", "main", entry="malloc"),
    )
    return Finding(kind=kind, access=how, stacks=stacks, **fields)


METHOD = Frame(
    function="Row::operator[](int)",
    mangled="_ZN3RowixEi",
    aliases=("operator[]",),
    file="/src/row.h",
    line=7,
    module="/src/app",
    inlined=True,
)
READ = finding(stack(METHOD, "draw", Frame(module="/opt/libui.so.1"), "main"))
STRLEN = finding(stack(Frame(function="__strlen_evex", module=LIBC), "draw"))
MEMCPY = finding(stack(Frame(function="__memmove_avx_unaligned_erms", module=LIBC), "draw"))
OWN_STRLEN = finding(stack("__strlen_evex", "draw"))
DOUBLE = finding(stack("again", "main", entry="free"), "double-free", "free")
FWRITE = finding(stack("save", "main", entry="fwrite"), how="syscall")
CALL = finding(stack(Frame(offset=0x4000), "draw"), how="execute")
LEAK = finding(None, "leak", None)
OVERRUN = finding(stack("drop", "main", entry="free"), "heap-overflow", "write", noticed="free")


@pytest.fixture
def covers(tmp_path):
    def covers(text, found):
        path = tmp_path / "one.supp"
        path.write_text(text, errors="surrogateescape")
        return match(load([path]), found) is not None

    return covers


def entry(words):
    return "\n".join(["{", "name", *words.split("  "), "}"])


@pytest.mark.parametrize(
    ("found", "words"),
    [
        (READ, "Memcheck:Addr32  fun:_ZN3RowixEi  fun:draw"),
        (READ, "Memcheck:Addr4  fun:Row::operator[](*"),
        (READ, "Memcheck:Addr4  fun:operator[]"),
        (READ, "Memcheck:Addr4  fun:UnknownInlinedFun  fun:d??w  obj:*/libui.so*  fun:main"),
        (READ, "Memcheck:Addr4  ...  fun:draw  fun:*  ...  fun:main  fun:(below main)"),
        (READ, "Memcheck:Addr4  src:row.h:7  ...  ...  fun:draw  ..."),
        (READ, "Memcheck:Addr4  src:/src/*.h"),
        (READ, "Memcheck:Addr4  fun:free  fun:drop"),
        (READ, "Memcheck:Addr4  fun:_ZdlPvm  fun:drop"),
        (READ, "Memcheck:Addr4  ...  fun:make"),
        (READ, "dangzero:Freed  ...  fun:drop"),
        (STRLEN, "Memcheck:Addr1  fun:strlen  fun:draw"),
        (STRLEN, "Memcheck:Addr1  fun:__strlen_sse42"),
        (STRLEN, "Memcheck:Addr1  fun:__GI_str*"),
        (STRLEN, "Memcheck:Addr1  obj:/usr/lib/valgrind/vgpreload_memcheck-x86-linux.so"),
        (STRLEN, "Memcheck:Addr1  src:vg_replace_strmem.c:494  fun:draw"),
        (MEMCPY, "Memcheck:Addr8  fun:memcpy@@GLIBC_2.14  fun:draw"),
        (DOUBLE, "Memcheck:Free  fun:free  fun:again"),
        (DOUBLE, "Memcheck:Free  fun:_Zda*  fun:drop"),
        (FWRITE, "Memcheck:Param  write(buf)  fun:write  ...  fun:_IO_fwrite  fun:save"),
        (FWRITE, "Memcheck:Param  write(buf)  ...  fun:save"),
        (CALL, "Memcheck:Jump  obj:*  fun:draw"),
        (LEAK, "Memcheck:Leak  fun:*alloc  fun:make"),
        (LEAK, "Memcheck:Leak  match-leak-kinds: all  fun:malloc"),
        (OVERRUN, "dangzero:Allocated  fun:malloc  fun:make"),
    ],
)
def test_an_entry_that_describes_the_finding_covers_it(covers, found, words):
    assert covers(entry(words), found)


@pytest.mark.parametrize(
    ("found", "words"),
    [
        (READ, "Memcheck:Addr4  fun:draw"),
        (READ, "Memcheck:Addr4  ...  fun:dra"),
        (READ, "Memcheck:Addr4  ...  fun:[d]ra*"),
        (READ, "Memcheck:Addr4  ...  fun:main  fun:draw"),
        (READ, "Memcheck:Addr4  ...  fun:draw  fun:main"),
        (READ, "Memcheck:Addr4  ...  fun:draw  ...  fun:drop"),
        (READ, "Memcheck:Addr4  src:row.h:8"),
        (READ, "Memcheck:Addr4  obj:*vgpreload*  fun:draw"),
        (READ, "Memcheck:Free  fun:*"),
        (READ, "Memcheck:Leak  fun:*"),
        (READ, "Memcheck:Param  write(buf)  fun:*"),
        (READ, "Memcheck:Value8  fun:*"),
        (READ, "Helgrind:Addr4  fun:*"),
        (READ, "dangzero:Used  ...  fun:drop"),
        (READ, "dangzero:Freed  ...  fun:make"),
        (READ, "dangzero:Allocated  ...  fun:draw"),
        (STRLEN, "Memcheck:Addr1  fun:strnlen"),
        (OWN_STRLEN, "Memcheck:Addr1  fun:strlen"),
        (DOUBLE, "Memcheck:Addr4  fun:*"),
        (FWRITE, "Memcheck:Param  read(buf)  ...  fun:save"),
        (FWRITE, "Memcheck:Param  read(buf)  ...  fun:main"),
        (FWRITE, "Memcheck:Param  write(buf)  fun:other  fun:*  fun:save"),
        (LEAK, "Memcheck:Leak  match-leak-kinds: possible,reachable  fun:malloc"),
        (LEAK, "Memcheck:Leak  fun:calloc"),
        (LEAK, "Memcheck:Addr4  fun:malloc"),
    ],
)
def test_any_other_entry_does_not(covers, found, words):
    assert not covers(entry(words), found)


def test_many_wildcards_do_not_multiply(covers):
    deep = finding(stack(*["a" * 200] * 120))
    frames = "  ...  fun:" + "*a" * 40

    assert not covers(entry("Memcheck:Addr4" + frames * 60 + "b"), deep)


def test_a_generated_entry_is_in_valgrinds_form():
    assert generate(READ).splitlines() == [
        "{",
        "   use-after-free in draw",
        "   Memcheck:Addr1",
        "   fun:operator[]",
        "   fun:draw",
        "   obj:*/libui.so.1",
        "   fun:main",
        "}",
    ]
    assert "   fun:strlen\n" in generate(STRLEN)


def test_a_generated_entry_leaves_out_libcs_start_up_code():
    app = Frame(module="/src/app")
    start_up = Frame(module=LIBC), Frame(function="__libc_start_main", module=LIBC), app

    assert generate(finding(stack("draw", app, *start_up))).endswith("fun:draw\n   obj:*/app\n}")


def test_a_generated_entry_covers_its_finding_and_no_other(covers):
    findings = [READ, STRLEN, MEMCPY, DOUBLE, FWRITE, CALL, LEAK]

    for own in findings:
        assert [found for found in findings if covers(generate(own), found)] == [own]
    assert covers(generate(OVERRUN), OVERRUN)


def test_a_generated_entry_covers_its_finding_whatever_the_names_hold(covers):
    chance = random.Random(3)
    for _ in range(200):
        name, file = ("".join(chance.choices("a *?[]@#{}:.\n\r\0\udcff\xa0é", k=4)) for _ in "12")
        found = finding(stack(name, Frame(module=f"/opt/x{file.replace(chr(0), '')}")))

        assert covers(generate(found), found), (name, file)


def test_without_a_stack_nothing_is_generated_that_would_cover_everything(covers):
    bare = Finding(kind="double-free", stacks=Stacks(access=stack(entry="free")))

    assert "--frames" in generate(bare)
    assert not covers(generate(bare), bare)
