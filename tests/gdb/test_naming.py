"""Naming what was touched."""

import re

import pytest

from tests.gdb.driver import at, debug, program

ROUTE = "a field of the `struct route`"
# By case: the words at -O0, and what the optimiser may leave instead. None is silence.
IN_C = {
    1: (f"reads `route->plan.stops[2].y`, {ROUTE}",),
    2: (f"writes `trip->route->id`, {ROUTE}", "writes the field `id` of the `struct route`"),
    3: (f"reads `route->cost.real`, {ROUTE}", "reads the field `cost` of the `struct route`"),
    4: (f"reads `route->hidden`, {ROUTE}", "reads the field `hidden` of the `struct route`"),
    5: ("reads `points[5].y`, a field in the `struct point[10]`",),
    6: ("reads `packet->data[5]`, a field of the `struct packet`",),
    7: (f"reads `dead->id`, {ROUTE}", "reads the field `id` of the `struct route`"),
    8: (None,),
    9: (None,),
    10: ("reads `numbers[2]`, an element of the `int[4]`",),
}
BUTTON = "a field of the `ui::Button`"
IN_CPP = {
    1: (f"reads `this->clicks`, {BUTTON}", f"reads `button->clicks`, {BUTTON}"),
    2: (f"reads `button->width`, {BUTTON}",),
    3: (f"reads `button.width`, {BUTTON}", f"reads `button->width`, {BUTTON}"),
    4: ("reads the vtable pointer of the `ui::Button`",),
    5: ("reads `third`, an element of the `long[4]`",),
}


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize(("source", "cases"), [("names.c", IN_C), ("classes.cpp", IN_CPP)])
def test_what_was_touched_is_named_or_nothing_is_said(dangzero, source, cases, level, subtests):
    _, *stops = debug(dangzero, program(source, level), commands=[f"run {n}" for n in cases])
    for (number, allowed), stop in zip(cases.items(), stops, strict=True):
        with subtests.test(number=number):
            assert "dangzero: use-after-free" in stop
            said = re.search(r"^  It (.*) freed at (.*)\.$", stop, re.MULTILINE)
            assert (said and said[1]) in (allowed[:1] if level == "-O0" else allowed)
            mark = "GROW" if (source, number) == ("classes.cpp", 5) else "FREE"
            assert not said or said[2] == at(source, mark)


def test_types_alone_name_it_when_the_source_is_gone(dangzero):
    binary = program("names.c", "-fdebug-prefix-map=/=/nowhere/")
    (stop,) = debug(dangzero, binary, 1)
    assert " | " not in stop
    assert f"It reads `route->plan.stops[2].y`, {ROUTE}" in stop
