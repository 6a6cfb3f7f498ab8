"""Where `dangzero gdb` stops, and what it says there."""

import re

import pytest

from tests.gdb.driver import at, debug, program, section, stripped

LEVELS = ["-O0", "-O2"]


@pytest.mark.parametrize("level", LEVELS)
def test_a_use_after_free_stops_at_its_instruction_with_its_story(dangzero, backend, level):
    commands = ["frame", "x/i $pc", "dz why", "print *account", "continue"]
    stop, frame, instruction, again, dead, end = debug(
        dangzero,
        "--backend",
        backend,
        program("stops.c", level),
        "use_after_free",
        commands=commands,
    )
    assert "dangzero: use-after-free: read at offset 8 of a 32-byte object" in stop
    freed_at = at("stops.c", "FREE")
    assert f"`account->balance`, a field of the `struct account` freed at {freed_at}" in stop
    for heading, mark in (
        ("Used in thread 1\n", "USE"),
        ("Freed in thread 1, 1,234 allocations earlier", "FREE"),
        ("Allocated in thread 1\n", "ALLOC"),
    ):
        assert at("stops.c", mark) in section(stop, heading)
        assert f"/* {mark} */" in section(stop, heading)
    assert re.match(rf"#0 .*audit.*{at('stops.c', 'USE')}", frame)
    assert re.search(r"mov +0x8\(%r", instruction)
    assert again in stop
    assert "balance = 100" in dead
    assert dead.endswith("<freed>\n")
    assert "exited with code 0102" in end
    assert [(each["kind"], each["count"]) for each in dangzero.report()["findings"]] == [
        ("use-after-free", 1)
    ]


OTHER_STOPS = {
    "double_free": ("AGAIN", "double-free: free of a 32-byte object that was already freed"),
    "free_inside": ("INSIDE", "invalid-free: free of a pointer at offset 16 of a 32-byte object"),
    "free_stack": ("STACK", "invalid-free: free of a stack address that was never allocated"),
    "in_libc": ("STRLEN", "It reads `account->name`, a field of the `struct account`"),
    "in_kernel": ("SYSCALL", "use-after-free: system call at offset 16"),
    "after_realloc": ("USE", "Freed by realloc in thread 1"),
    "overrun": ("FREE", "heap-overflow: write at offset 32 of a 32-byte object"),
    "threads": ("USE", "Freed in thread 2"),
    "crowd": ("USE", "use-after-free: read at offset 8"),
    "crash": ("USE", "received signal SIGSEGV"),
}


@pytest.mark.parametrize(
    ("backend", "level"), [("host", "-O0"), ("host", "-O2"), ("kml", "-O0")], indirect=["backend"]
)
def test_each_kind_of_stop_selects_the_users_frame(dangzero, backend, level, subtests):
    commands = [command for case in OTHER_STOPS for command in (f"run {case}", "frame")]
    _, *answers = debug(
        dangzero,
        "--backend",
        backend,
        program("stops.c", level),
        commands=commands,
        libc_symbols=level == "-O2",
    )
    for case, stop, frame in zip(OTHER_STOPS, answers[::2], answers[1::2], strict=True):
        mark, words = OTHER_STOPS[case]
        with subtests.test(case):
            assert words in stop
            assert at("stops.c", mark) in frame


def test_a_backtrace_has_only_the_runtimes_entry_point(dangzero):
    commands = ["backtrace", "backtrace -no-filters"]
    stop, short, whole = debug(dangzero, program("stops.c"), "double_free", commands=commands)
    assert re.findall(r"(\w+) \(", short) == ["free", "double_free", "main"]
    assert "dangzero_notice" in whole
    number = re.search(r"(#\d+) .* double_free", short)[1]
    assert f"{number} double_free" in section(stop, "Freed again in thread 1")


def test_next_leaves_the_call_in_which_it_stopped(dangzero):
    commands = ["dz rerun free", "next", "output $dz_freed(account)"]
    *_, step, freed = debug(dangzero, program("stops.c"), "use_after_free", commands=commands)
    assert step.endswith("sink++;\n")
    assert freed == "1"


def test_a_stripped_program_gets_module_and_offset(dangzero, backend):
    binary = stripped(program("stops.c", "-O2"), dangzero.cwd)
    stop, rerun = debug(
        dangzero, "--backend", backend, binary, "use_after_free", commands=["dz rerun free"]
    )
    assert "  It " not in stop
    stacks = dangzero.report()["findings"][0]["stacks"]
    for heading, role in (("Used", "access"), ("Freed", "free"), ("Allocated", "alloc")):
        offset = next(frame["offset"] for frame in stacks[role] if frame["offset"])
        assert f"stops+{offset:#x}" in section(stop, heading)
    assert "about to free the 32-byte object" in rerun
    assert "another path" not in rerun


def test_a_fault_that_the_program_handles_does_not_stop(dangzero, backend):
    (output,) = debug(dangzero, "--backend", backend, program("stops.c"), "own_handler")
    assert "SIGSEGV" not in output
    assert "exited normally" in output
    assert dangzero.report()["runs"][0]["exit"] == 0


def test_a_crash_is_still_a_crash(dangzero):
    commands = ["print $_siginfo._sifields._sigfault.si_addr", "continue"]
    stop, address, end = debug(dangzero, program("stops.c"), "crash", commands=commands)
    assert "this crash is no finding" in stop
    assert "(void *) 0x8" in address
    assert "terminated with signal SIGSEGV" in end


@pytest.mark.parametrize("revoke", ["uffd", "mprotect"])
def test_the_other_mechanisms_stop_alike(dangzero, revoke):
    stop, frame = debug(
        dangzero, "--revoke", revoke, program("stops.c"), "use_after_free", commands=["frame"]
    )
    assert "It reads `account->balance`" in stop
    assert frame.startswith("#0 ")


@pytest.mark.parametrize(
    ("backend", "level"), [("host", "-O0"), ("host", "-O2"), ("kml", "-O2")], indirect=["backend"]
)
def test_stepping_onto_the_bug_from_a_conditional_breakpoint(dangzero, backend, level):
    commands = [
        "break close_account if $dz_freed(account)" if backend == "host" else "tbreak exit",
        "break audit if $dz_freed(account)",
        "run",
        "next",
        "delete",
        "continue",
    ]
    *_, hit, step, _, end = debug(
        dangzero,
        "--backend",
        backend,
        program("stops.c", level),
        "use_after_free",
        commands=commands,
    )
    assert "Breakpoint 2, " in hit
    assert "It reads `account->balance`" in step
    assert "exited with code 0102" in end


def test_keep_going_stops_once_at_each_bug(dangzero, backend):
    first, contents, second, end = debug(
        dangzero,
        *("--backend", backend, "--keep-going"),
        program("stops.c"),
        "two_bugs",
        commands=["print account->balance", "continue", "continue"],
    )
    assert "dangzero: use-after-free" in first
    assert "= 100" in contents
    assert "dangzero: double-free" in second
    assert "exited normally" in end


def test_keep_going_passes_a_repeated_store_and_a_call_through_a_freed_object(dangzero, backend):
    store, call, callee, end = debug(
        dangzero,
        *("--backend", backend, "--keep-going", program("stops.c"), "odd_steps"),
        commands=["continue"] * 3,
    )
    assert "dangzero: use-after-free: write at offset 0 of a 32-byte object" in store
    assert "dangzero: use-after-free: read at offset 0 of an 8-byte object" in call
    assert "dangzero: double-free" in callee
    assert "exited normally" in end


def test_a_library_that_was_closed_still_has_its_lines(dangzero):
    plugin = program("plugin.c", "-DPLUGIN", "-shared", "-fPIC")
    (stop,) = debug(dangzero, program("plugin.c"), plugin)
    assert re.search(
        rf"consume +{at('plugin.c', 'FREE')}\n.*free\(object\)", section(stop, "Freed")
    )


def test_a_chosen_bug_is_the_only_stop(dangzero, backend):
    binary = program("stops.c")
    bugs = {
        each["kind"]: each for each in dangzero.run("--keep-going", binary, "two_bugs").findings
    }
    stop, again, end = debug(
        dangzero,
        *("--backend", backend, "--bug", bugs["double-free"]["bug"][:8], binary, "two_bugs"),
        commands=["run", "continue"],
    )
    for answer in (stop, again):
        assert "dangzero: double-free" in answer
        assert "use-after-free" not in answer
    assert "exited normally" in end
    assert "warning" not in end


def test_known_and_suppressed_bugs_are_passed(dangzero, tmp_path):
    binary = program("stops.c")
    known = dangzero.run(binary, "two_bugs")
    (stop,) = debug(dangzero, "--baseline", known.directory, binary, "two_bugs")
    assert "dangzero: double-free" in stop
    assert "use-after-free" not in stop
    (tmp_path / "supp").write_text("{\n again\n Memcheck:Free\n ...\n fun:double_free\n}\n")
    stop, end = debug(dangzero, "--suppressions", "supp", binary, "two_bugs", commands=["continue"])
    assert "dangzero: use-after-free" in stop
    assert "exited normally" in end
    (none,) = debug(dangzero, "--bug", "no-such", binary, "two_bugs")
    assert "GDB did not stop at a bug no-such" in none
