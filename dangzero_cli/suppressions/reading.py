"""The syntax of a suppression file."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from dangzero_cli.errors import UsageError
from dangzero_cli.model.text import printable
from dangzero_cli.suppressions.entry import ANY_FRAMES, LEAK_KINDS, Kind, Pattern, Suppression

LARGEST_FILE = 16 << 20  # characters
LONGEST_QUOTE = 60
OUR_TOOLS = ("dangzero", "memcheck")
KINDS = {kind.lower(): kind for kind in Kind}

_ANY_WIDTH = re.compile(r"addr\d+$")
_UNDETECTED = re.compile(
    r"memcheck:(cond|value\d+|overlap|mempool|user|coremem|fishyvalue|realloczero"
    r"|badalign|badsize|sizemismatch|alignmismatch)"
)
_FRAME = re.compile(r"(fun|obj|src)\s*:\s*(.+)", re.IGNORECASE)
_LEAK_KINDS = re.compile(r"match-leak-kinds\s*:(.*)", re.IGNORECASE)

Warn = Callable[[str], None]


class Line(NamedTuple):
    path: Path
    number: int
    text: str

    def error(self, expected: str, cure: str) -> UsageError:
        found = self.text[:LONGEST_QUOTE]
        message = f"{self.path}:{self.number}: expected {expected}, found '{found}'"
        return UsageError(printable(message), cure)


def load(paths: Sequence[Path], warn: Warn = lambda _: None) -> list[Suppression]:
    """The entries that can match a finding. Raises UsageError, naming the file and line."""
    entries = (_parse(block, warn) for path in paths for block in _blocks(_lines(path)))
    return [entry for entry in entries if entry]


def _lines(path: Path) -> Iterator[Line]:
    try:
        with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
            text = file.read(LARGEST_FILE + 1)
    except OSError as error:
        message = f"cannot read the suppressions in {path}: {error.strerror}"
        raise UsageError(message, "Check the path given to --suppressions.") from error
    if len(text) > LARGEST_FILE:
        message = f"{path} is over {LARGEST_FILE >> 20} MiB, too large for a suppression file"
        raise UsageError(message, "Check the path given to --suppressions, or split the file.")
    if "\0" in text:
        raise UsageError(f"{path}:1: this is not UTF-8 text", "Save the suppressions as UTF-8.")
    for number, line in enumerate(map(str.strip, text.split("\n")), start=1):
        if line and not line.startswith("#"):
            yield Line(path, number, line)


def _blocks(lines: Iterator[Line]) -> Iterator[list[Line]]:
    """The lines of each entry, from its name to its closing brace."""
    for opening in lines:
        if opening.text != "{":
            raise opening.error("'{'", "Open each entry with '{' on a line of its own.")
        block = []
        for line in lines:
            block.append(line)
            if line.text in ("{", "}"):
                break
        if not block or block[-1].text != "}":
            message = f"{opening.path}:{opening.number}: this entry is never closed"
            raise UsageError(message, "Close it with '}' on a line of its own.")
        yield block


def _parse(block: list[Line], warn: Warn) -> Suppression | None:
    name, *rest = block
    kind = _kind(rest[0] if rest else name, warn)
    if kind is None:
        return None
    body = rest[1:]
    system_call = _system_call(body.pop(0)) if kind == Kind.PARAM else ""
    leak_kinds = LEAK_KINDS
    if kind == Kind.LEAK and _LEAK_KINDS.match(body[0].text):
        leak_kinds = _leak_kinds(body.pop(0))
    return Suppression(name.text, kind, _patterns(body), system_call, leak_kinds)


def _kind(line: Line, warn: Warn) -> Kind | None:
    """None for another tool's entry, and for an error that we do not look for."""
    tools, _, name = "".join(line.text.lower().split()).partition(":")
    if not tools or not name or _FRAME.match(line.text):
        raise line.error("TOOL:KIND", "Start each entry with a name, then such as Memcheck:Addr4.")
    name = _ANY_WIDTH.sub("addr1", name)
    spellings = [f"{tool}:{name}" for tool in OUR_TOOLS if tool in tools.split(",")]
    for spelling in spellings:
        if spelling in KINDS:
            return KINDS[spelling]
    if not spellings or any(map(_UNDETECTED.fullmatch, spellings)):
        return None
    if "memcheck" not in tools.split(","):
        raise line.error("a known kind", f"Use one of {', '.join(Kind)}.")
    # Each Valgrind adds kinds, and its files must go on loading.
    found = line.text[:LONGEST_QUOTE]
    warn(f"{line.path}:{line.number}: this entry is skipped, as we do not know its kind '{found}'")
    return None


def _system_call(line: Line) -> str:
    if line.text in ("}", ANY_FRAMES) or _FRAME.match(line.text):
        raise line.error("a system call", "Follow Memcheck:Param with a line such as write(buf).")
    return line.text.partition("(")[0].strip().removeprefix("socketcall.").lower()


def _leak_kinds(line: Line) -> frozenset[str]:
    kinds = frozenset(kind.strip() for kind in line.text.lower().partition(":")[2].split(","))
    if not kinds <= (known := LEAK_KINDS | {"all", "none"}):
        raise line.error("leak kinds", f"List some of {', '.join(sorted(known))}.")
    return LEAK_KINDS if "all" in kinds else kinds & LEAK_KINDS


def _patterns(body: list[Line]) -> tuple[Pattern, ...]:
    *lines, closing = body
    patterns = tuple(map(_pattern, lines))
    if all(pattern.field == ANY_FRAMES for pattern in patterns):
        raise closing.error("a frame", "Give the entry at least one fun:, obj: or src: line.")
    return patterns


def _pattern(line: Line) -> Pattern:
    if line.text == ANY_FRAMES:
        return Pattern(ANY_FRAMES)
    if frame := _FRAME.fullmatch(line.text):
        return Pattern(frame[1].lower(), frame[2])
    raise line.error("a frame", "Write each as fun:NAME, obj:PATH, src:FILE[:LINE] or '...'.")
