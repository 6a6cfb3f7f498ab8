"""Source excerpts, highlighted."""

import os
import textwrap
from functools import cache
from typing import NamedTuple

from markupsafe import Markup
from pygments import format as format_tokens
from pygments import token
from pygments.formatters.html import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import TextLexer, find_lexer_class_for_filename

from dangzero_cli.model.stack import Frame
from dangzero_cli.model.text import printable

# Generated code can have lines of megabytes, on which a lexer's patterns take minutes.
_LONGEST_LINE = 240
_TAB_WIDTH = 4
_FORMATTER = HtmlFormatter(nowrap=True)
# The others get no element, which keeps a large report quick to open.
_COLOURED = {
    *(token.Keyword, token.Literal, token.Comment),
    *(token.Name.Function, token.Name.Class, token.Name.Builtin),
}


class Line(NamedTuple):
    """A numbered line of an excerpt."""

    number: int
    code: Markup


def excerpt(frame: Frame) -> list[Line]:
    """The lines around the frame's own, or none if its source was not found."""
    if frame.source is None:
        return []
    lines = _highlight(frame.source.lines, _extension(frame))
    return [Line(number, code) for number, code in enumerate(lines, frame.source.first_line)]


def own_line(frame: Frame) -> Markup:
    """The frame's own line, without its indentation."""
    return _highlight((frame.source_line or "",), _extension(frame))[0]


def _extension(frame: Frame) -> str:
    return os.path.splitext(frame.file or "")[1]


@cache
def _highlight(lines: tuple[str, ...], extension: str) -> list[Markup]:
    code = textwrap.dedent("".join(f"{_shown(line)}\n" for line in lines))
    # An excerpt may start inside a comment, which the lexer has to see open.
    before, closer, _ = code.partition("*/")
    opener = "/*" if closer and "/*" not in before else ""
    tokens = (
        (kind if _COLOURED.intersection(kind.split()) else token.Text, text)
        for kind, text in _lexer(extension).get_tokens(f"{opener}\n{code}")
    )
    marked = format_tokens(tokens, _FORMATTER)
    return [Markup(line) for line in marked.split("\n")[1 : len(lines) + 1]]


def _shown(line: str) -> str:
    cut = line[:_LONGEST_LINE] + ("…" if len(line) > _LONGEST_LINE else "")
    return printable(cut).expandtabs(_TAB_WIDTH)


@cache
def _lexer(extension: str) -> Lexer:
    # A header may be C or C++, and the C++ library's have no extension.
    name = "source.cpp" if extension in ("", ".h", ".tcc") else f"source{extension}"
    lexer: Lexer = (find_lexer_class_for_filename(name) or TextLexer)(stripnl=False)
    return lexer
