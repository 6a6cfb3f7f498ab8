"""Source files: where they are now, and the lines around a frame's."""

import codecs
import hashlib
import os
import stat
from collections.abc import Sequence
from functools import lru_cache
from pathlib import PurePath

from dangzero_cli.common.traits import LINES_READ_ABOVE, LINES_READ_BELOW, Traits, read_traits
from dangzero_cli.model import Excerpt
from dangzero_cli.symbols import access

CONTEXT_LINES = 3
LONGEST_LINE = 400  # characters; generated code can have megabytes on a line
LARGEST_SOURCE = 64 << 20  # bytes; lines beyond get no excerpt
CACHED_SOURCES = 16


class SourceMap:
    """Directories as the compiler recorded them, each with the place that it has moved to."""

    def __init__(self, moves: Sequence[tuple[str, str]]) -> None:
        pairs = [(PurePath(os.path.normpath(old)), os.path.abspath(new)) for old, new in moves]
        self._moves = sorted(pairs, key=lambda pair: -len(pair[0].parts))

    def apply(self, recorded: str) -> str:
        """The deepest directory that matches decides, unless only another one has the file."""
        path = PurePath(os.path.normpath(recorded))
        moved = [
            os.path.normpath(os.path.join(new, path.relative_to(old)))
            for old, new in self._moves
            if path.is_absolute() == old.is_absolute() and path.is_relative_to(old)
        ]
        # "link/../file" is not "file" where the link leads elsewhere.
        unmoved = [str(path), os.path.realpath(recorded)] if path.is_absolute() else []
        return next(filter(os.path.exists, moved + unmoved), moved[0] if moved else str(path))


def beside_binary(relative: str, binary: str) -> str:
    """Finds a path that the build recorded as relative, from the binary's directory upwards."""
    places = (os.path.normpath(parent / relative) for parent in PurePath(binary).parents)
    return next(filter(os.path.isfile, places), relative)


def excerpt(path: str, line: int, md5: bytes | None) -> Excerpt | None:
    """None if the file is not there, or is known not to be the one that was compiled."""
    lines = _lines(path, md5)
    if not 0 < line <= len(lines):
        return None
    first = max(line - CONTEXT_LINES, 1)
    return Excerpt(first, tuple(map(_as_text, lines[first - 1 : line + CONTEXT_LINES])))


def traits(path: str, line: int, function: str | None) -> Traits | None:
    """What the file says about a line that has an excerpt."""
    lines, first = _lines(path, None), max(line - LINES_READ_ABOVE, 0)
    near = list(map(_as_text, lines[first : line + LINES_READ_BELOW]))
    return read_traits(near, line - first, function) if line <= len(lines) else None


def _lines(path: str, md5: bytes | None) -> list[bytes]:
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            return []
        lines, digest = _read(path, (status.st_size, status.st_mtime_ns))
    except OSError:
        return []
    return [] if md5 and digest and md5 != digest else lines


@lru_cache(CACHED_SOURCES)
def _read(path: str, _version: object) -> tuple[list[bytes], bytes | None]:
    with access.open_file(path) as file:
        data = file.read(LARGEST_SOURCE)
    # Bytes split where compilers do, at LF, CRLF and CR; text would split at form feeds too.
    lines = data.removeprefix(codecs.BOM_UTF8).splitlines()
    if len(data) == LARGEST_SOURCE:
        return lines[:-1], None
    return lines, hashlib.md5(data, usedforsecurity=False).digest()


def _as_text(line: bytes) -> str:
    text = line.decode(errors="surrogateescape")
    return text if len(text) <= LONGEST_LINE else text[:LONGEST_LINE] + "…"
