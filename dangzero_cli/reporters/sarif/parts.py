"""SARIF's small objects: messages and locations."""

import os
import re
from urllib.parse import quote

from dangzero_cli.model.stack import Frame
from dangzero_cli.model.text import printable
from dangzero_cli.reporters.sarif.repository import Repository

Json = dict[str, object]

ROOT_ID = "%SRCROOT%"
_BRACKET = re.compile(r"(\\*)([\[\]])")


def known(**properties: object) -> Json:
    """An object without its unknown properties: SARIF has no null."""
    return {name: value for name, value in properties.items() if value is not None}


def message(*lines: str) -> Json:
    """A message that stays text: SARIF reads `[a](b)` as a link and `{0}` as a placeholder."""
    text = _BRACKET.sub(r"\1\1\\\2", "\n".join(map(printable, lines)))
    return {"text": text.replace("{", "{{").replace("}", "}}")}


def has_place(frame: Frame) -> bool:
    """Whether it lies in a file, as generated code does not. GitHub takes no other location."""
    return bool((frame.file and frame.line) or frame.module)


def location(frame: Frame, repository: Repository, text: str | None = None) -> Json:
    """A frame's source line, or else its address in its module. See `has_place`."""
    function = frame.function and printable(frame.function)
    return known(
        physicalLocation=_physical(frame, repository),
        logicalLocations=[{"fullyQualifiedName": function, "kind": "function"}]
        if function
        else None,
        message=message(text) if text else None,
    )


def _physical(frame: Frame, repository: Repository) -> Json | None:
    if frame.file and frame.line:
        line = frame.source_line
        snippet = None if line is None else {"text": printable(line)}
        return {
            "artifactLocation": _artifact(frame.file, repository.source(frame)),
            "region": known(startLine=frame.line, snippet=snippet),
        }
    if frame.module:
        return {
            "artifactLocation": _artifact(frame.module, repository.relative(frame.module)),
            "address": known(relativeAddress=frame.offset),
            "region": {"startLine": 1},  # GitHub requires one, even in a binary
        }
    return None


def _artifact(path: str, relative: str | None) -> Json:
    if relative:
        return {"uri": quote(os.fsencode(relative)), "uriBaseId": ROOT_ID}
    scheme = "file://" if os.path.isabs(path) else ""
    return {"uri": scheme + quote(os.fsencode(os.path.normpath(path)))}
