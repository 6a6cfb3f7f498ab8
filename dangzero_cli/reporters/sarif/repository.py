"""Paths relative to the repository, even for a run from another checkout of it."""

import os
from functools import cache
from pathlib import Path, PurePath
from typing import Self

from dangzero_cli.model.report import Report
from dangzero_cli.model.stack import Frame
from dangzero_cli.reporters import focus


class Repository:
    """The checkout that the report is about."""

    def __init__(self, root: Path) -> None:
        self.root = root

    @classmethod
    def of(cls, report: Report) -> Self:
        """The checkout around the working directory, or around the bugs; else that directory."""
        sites = map(focus.site, report.findings)
        sources = dict.fromkeys(site.file for site in sites if site and site.is_user and site.file)
        starts = [Path.cwd(), *(Path(os.path.realpath(file)).parent for file in sources)]
        folders = (folder for start in starts for folder in (start, *start.parents))
        return cls(next((each for each in folders if os.path.exists(each / ".git")), Path.cwd()))

    def relative(self, path: str) -> str | None:
        """The path from the root, if it lies below it."""
        return _below(self.root, path) if os.path.isabs(path) else None

    def source(self, frame: Frame) -> str | None:
        """The path of the frame's file from the root, if it is one of the repository's."""
        return self.relative(frame.file or "") or self._counterpart(frame)

    def _counterpart(self, frame: Frame) -> str | None:
        """The file here that has the longest tail of the frame's path, and the same text there."""
        if not (frame.file and frame.line and frame.is_user):
            return None
        parts = PurePath(os.path.normpath(frame.file).lstrip("/")).parts
        tails = (os.path.join(*parts[start:]) for start in range(len(parts)))
        return next((tail for tail in tails if self._is_same(tail, frame)), None)

    def _is_same(self, tail: str, frame: Frame) -> bool:
        if tail.startswith("../") or not os.path.isfile(self.root / tail):
            return False
        if frame.source_line is None or frame.line is None:
            # With no text to compare, a bare name such as util.c is too little to go by.
            return os.sep in tail or tail == frame.file
        here = _lines(self.root / tail)[frame.line - 1 : frame.line]
        return [line.split() for line in here] == [frame.source_line.split()]


@cache
def _below(root: Path, path: str) -> str | None:
    for candidate in (Path(os.path.normpath(path)), Path(os.path.realpath(path))):
        if candidate.is_relative_to(root):
            return str(candidate.relative_to(root))
    return None


@cache
def _lines(path: Path) -> list[str]:
    try:
        return path.read_text("utf-8-sig", "surrogateescape").split("\n")
    except OSError:
        return []
