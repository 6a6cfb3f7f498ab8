"""`holders`, `object` and `heap`."""

import re

import pytest

from tests.gdb.driver import at, debug, program, section, stripped


def rows(listing, kind):
    return [row.split(None, 1)[1] for row in listing.splitlines() if row.split()[0] == kind]


def assert_every_holder_is_named(listing):
    assert sorted(rows(listing, "global")) == [
        "current",
        "name_cursor, points to offset 8",
        "per_thread, thread-local, of thread 1",
        "table.recent[1]",
    ]
    in_heap = sorted(re.sub(r" at 0x\w+", "", row) for row in rows(listing, "heap"))
    assert in_heap == [
        "cache->slots[2].user: field `slots[2].user` of the `struct cache`, "
        f"allocated in spread at {at('holders.c', 'CACHE')}",
        "everyone[77777]: element `[77777]` of the `struct user *[100000]`, "
        f"allocated in spread at {at('holders.c', 'LARGE')}",
        f"field `user` of the `struct link`, allocated in add_link at {at('holders.c', 'LINK')}",
    ]
    assert any(row.startswith("borrowed, in waiter (thread 2,") for row in rows(listing, "local"))
    assert len(rows(listing, "memory")) == 1


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_holders_names_every_pointer(dangzero, backend, level):
    commands = ["dz holders", "frame", "dz holders name_cursor", "print *survivor"]
    _, listing, frame, by_interior, live = debug(
        dangzero, "--backend", backend, program("holders.c", level), commands=commands
    )
    assert_every_holder_is_named(listing)
    assert "guest, in greet (thread 1, frame #0)" in rows(listing, "local")
    assert at("holders.c", "USE") in frame
    assert by_interior == listing
    assert 'id = 42, name = "survivor' in live


def test_holders_of_a_stripped_program(dangzero):
    binary = stripped(program("holders.c", "-O2"), dangzero.cwd)
    _, listing = debug(dangzero, binary, commands=["dz holders"])
    assert len(rows(listing, "global")) == 4
    assert re.search(r"offset 48 of the 72-byte object at \w+, allocated in holders\+0x", listing)
    assert any("thread 2" in row for row in rows(listing, "stack"))
    assert any("thread 1, frame #0" in row for row in rows(listing, "register"))


def test_holders_in_a_class(dangzero):
    commands = ["dz holders", "frame function main", "dz object window"]
    _, listing, _, smart = debug(dangzero, program("classes.cpp"), 2, commands=commands)
    (row,) = rows(listing, "heap")
    assert row.startswith("field `focus` of the `Window`")
    assert row.endswith(at("classes.cpp", "WINDOW"))
    assert "is the start of a live 16-byte object, `Window`" in smart


def test_a_million_live_objects(dangzero):
    _, listing, census = debug(
        dangzero, program("holders.c"), 1_000_000, commands=["dz holders", "dz heap"]
    )
    assert_every_holder_is_named(listing)
    assert census.splitlines()[2].split(None, 2) == [
        "24,000,000",
        "1,000,000",
        f"add_link at {at('holders.c', 'LINK')}, as `struct link`",
    ]


def test_many_holders_from_one_site_are_cut_short(dangzero):
    commands = ["dz heap", "dz holders survivor", "dz holders -all survivor", "dz heap"]
    _, before, short, whole, after = debug(dangzero, program("holders.c"), 50, commands=commands)
    assert "and 29 more from there" in short
    assert len(rows(whole, "heap")) == 49
    # GDB can be led to call the program's malloc.
    assert after == before


OBJECTS = {
    "guest": "is the start of a freed 24-byte object, `struct user`",
    "name_cursor": "is at offset 8 (`name[0]`) of a freed 24-byte object",
    "guest->id": "is the start of a freed 24-byte object",
    "*guest": "is the start of a freed 24-byte object",
    "guest + 1": "is just past the end of a freed 24-byte object",
    "(char *)guest + 30": "is 6 bytes past the end of a freed 24-byte object",
    "(long)survivor": "is the start of a live 24-byte object",
    "survivor->id": "is the start of a live 24-byte object",
    "&everyone[99999]": "is at offset 799992 (`[99999]`) of a live 800000-byte object",
    "&table": "is not a heap object: it is in `table`",
    "$sp": "is not a heap object.",
    "0": "null pointer",
    "(char *)links + 0x100000": "is in the heap, but in no object",
    "1.5": "is not a pointer",
    "nonsense": 'No symbol "nonsense"',
    "": "Usage: dangzero object EXPR",
}


def test_object_takes_any_expression(dangzero, backend, subtests):
    commands = [f"dz object {each}" for each in OBJECTS]
    _, *answers = debug(dangzero, "--backend", backend, program("holders.c"), commands=commands)
    for (expression, words), answer in zip(OBJECTS.items(), answers, strict=True):
        with subtests.test(expression):
            assert words in answer
    assert at("holders.c", "FREE") in section(answers[0], "Freed in thread 1")
    assert at("holders.c", "ALLOC") in section(answers[0], "Allocated in thread 1")


def test_dz_freed(dangzero):
    pointers = ["guest", "name_cursor", "survivor", "&table", "0"]
    commands = [f"output $dz_freed({each})" for each in pointers]
    _, *answers = debug(dangzero, program("holders.c"), commands=commands)
    assert answers == ["1", "1", "0", "0", "0"]
