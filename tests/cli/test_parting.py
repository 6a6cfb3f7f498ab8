"""The frame in which the using and the freeing stacks part."""

import pytest

from dangzero_cli.model import Frame, Parting, Stack, Stacks
from dangzero_cli.model.parting import find_parting


def stack(text, entry=None, thread=1):
    """Frames as `function:line`, innermost first."""
    calls = (word.split(":") for word in text.split())
    frames = [Frame(function=name, line=int(line), file="a.c") for name, line in calls]
    entries = [Frame(function=entry)] if entry else []
    return Stack(frames=(*entries, *frames), entry=entry, thread=thread)


@pytest.mark.parametrize(
    ("using", "freeing", "expected"),
    [
        ("f:3 main:9", "g:1 f:2 main:9", Parting(0, 2)),
        ("f:3 main:9 start:1", "g:1 main:8 start:1", Parting(1, 2)),
        # One line of an event loop calls both handlers.
        ("read:3 loop:5 main:9", "close:1 loop:5 main:9", Parting(1, 2)),
        # Cut at the depth limit, at different calls.
        ("f:3 a:1 b:1 c:1 d:1 e:1", "h:1 g:1 f:2 a:1 b:1 c:1", Parting(0, 3)),
        ("walk:4 walk:7 main:9", "walk:2 walk:3 walk:7 main:9", Parting(0, 2)),
        # One shared call of cut stacks could be chance.
        ("f:3 eval:1 x:1 y:1", "g:1 h:1 i:1 eval:1", None),
        ("f:3 g:1", "h:1 i:1", None),
        ("f:3 main:9", "f:3 main:9", None),
        ("f:3", "", None),
    ],
)
def test_parting(using, freeing, expected):
    assert find_parting(Stacks(access=stack(using), free=stack(freeing, "free"))) == expected


def test_two_threads_share_no_call():
    stacks = Stacks(access=stack("f:3 start:1"), free=stack("f:2 start:1", "free", thread=2))

    assert find_parting(stacks) is None


def test_callbacks_are_named_though_a_toolkit_fills_both_stacks():
    def called_by_toolkit(callback, first_offset):
        toolkit = [Frame(module="/usr/lib/libkit.so", offset=first_offset + n) for n in range(15)]
        return Frame(function=callback, module="/app", is_user=True), *toolkit

    access = Stack(frames=called_by_toolkit("on_paint", 100))
    free = Stack(frames=(Frame(function="free"), *called_by_toolkit("on_close", 200)), entry="free")

    assert find_parting(Stacks(access=access, free=free)) == Parting(0, 1, callbacks=True)
