"""Pools, --sample and the other modes."""

from tests.gdb.driver import at, debug, program, section


def test_a_pools_object_is_like_any_other(dangzero, backend):
    commands = ["dz holders", "dz rerun free", "output ticket->seat", "dz heap"]
    stop, holders, rerun, seat, census = debug(
        dangzero, "--backend", backend, program("pool.c"), commands=commands
    )
    freed_at = at("pool.c", "FREE")
    assert f"`last_sold->seat`, a field of the `struct ticket` freed at {freed_at}" in stop
    assert "#0 dangzero_pool_free\n" in section(stop, "Freed")
    assert "global   last_sold" in holders
    assert freed_at in rerun
    assert seat == "12"
    assert f"main at {at('pool.c', 'ALLOC')}, as `struct ticket`" in census


def test_harden_stops_at_a_double_free_and_says_what_it_lacks(dangzero):
    commands = ["frame", "dz holders", "dz rerun free"]
    stop, frame, holders, rerun = debug(
        dangzero, "--mode", "harden", program("stops.c"), "double_free", commands=commands
    )
    assert "dangzero: double-free" in stop
    assert at("stops.c", "AGAIN") in frame
    assert "global   remembered" in holders
    assert "--mode harden keeps no history" in stop
    assert "--mode harden keeps no history" in rerun


def test_survive_goes_on_and_still_knows_its_objects(dangzero):
    commands = ["break greet", "run", "dz object guest", "dz holders guest", "dz heap"]
    commands += ["dz break-free survivor"]
    end, _, _, history, holders, census, refusal = debug(
        dangzero, "--mode", "survive", program("holders.c"), commands=commands
    )
    assert "exited normally" in end
    assert "is the start of a freed 24-byte object" in history
    assert "cache->slots[2].user" in holders
    assert "live objects" in census
    assert "use --mode detect" in refusal


def test_why_tells_the_history_of_a_bug_that_survive_absorbed(dangzero):
    commands = ["catch syscall exit_group", "run", "dz why"]
    *_, why = debug(
        dangzero, "--mode", "survive", program("stops.c"), "double_free", commands=commands
    )
    assert at("stops.c", "AGAIN") in section(why, "Freed again")
    assert "stops.c:" in section(why, "First freed")
    assert "stops.c:" in section(why, "Allocated")
    assert "no history" not in why


def test_an_object_that_sample_left_out(dangzero):
    commands = ["dz object links", "dz break-free links", "dz heap", "dz holders"]
    stop, history, refusal, census, holders = debug(
        dangzero, "--sample", program("holders.c"), 20_001, commands=commands
    )
    assert "It reads `guest->id`" in stop
    assert "is the start of a live 24-byte object" in history
    assert "--sample left this object out" in history
    assert "--sample left this object out" in refusal
    assert "(left out by --sample)" in census
    assert holders.count("\n  heap ") == 3
