"""The corners of the drawings and the excerpts, which few programs reach."""

import html
import random
import re

import pytest

from dangzero_cli.model import Excerpt, Finding, Frame, HeapObject
from dangzero_cli.reporters.html import layout, source


def picture(size, offset, kind="heap-overflow"):
    return layout.draw(Finding(kind=kind, object=HeapObject(size=size, offset=offset)))


def test_the_mark_is_in_the_picture_and_on_the_right_side_of_the_object():
    generator = random.Random(1)
    for _ in range(2000):
        size = generator.choice([0, 1, 2, 24, 64, 65, generator.randrange(1 << 34)])
        offset = generator.choice([0, size, size // 2]) + generator.choice([-4096, -1, 0, 1, 4096])
        drawn = picture(size, offset)
        mark, body = drawn.touched, drawn.body
        assert 0 <= mark.x < mark.x + mark.width <= 100
        assert (mark.centre < body.x) == (offset < 0)
        assert (mark.centre > body.x + body.width) == (offset >= size)


@pytest.mark.parametrize(
    ("offset", "caption"),
    [
        (-8, "8 bytes before its start"),
        (-1, "the byte before its start"),
        (23, ""),
        (24, "the first byte past its end"),
        (25, "2 bytes past its last"),
    ],
)
def test_an_offset_outside_the_object_is_put_in_words(offset, caption):
    assert picture(24, offset).caption == caption


def test_freeing_an_empty_object_twice_is_no_overflow():
    assert picture(0, 0, "double-free").outside is None


def excerpt(*lines, file="a.c"):
    return source.excerpt(Frame(file=file, line=10, source=Excerpt(10, lines)))


def plain(line):
    return html.unescape(re.sub("<[^>]*>", "", line.code))


@pytest.mark.parametrize("file", ["a.c", "a.cpp", "a.rs", "a.S", "vector", "a.unknown"])
def test_highlighting_keeps_each_line_at_its_number(file):
    lines = ("", "a < b && c; /* open", "", 'close */ "unfinished', "#define X \\", "", "")
    assert [(each.number, plain(each)) for each in excerpt(*lines, file=file)] == list(
        enumerate(lines, 10)
    )


def test_an_excerpt_that_starts_in_a_comment_is_highlighted_as_one():
    comment, code = excerpt(" * if it's long */", "return 0;")
    assert comment.code.startswith('<span class="cm">')
    assert code.code.startswith('<span class="k">return')


def test_a_huge_line_is_cut():
    (line,) = excerpt("int a " * 1_000_000)
    assert len(plain(line)) < 300
    assert plain(line).endswith("…")
