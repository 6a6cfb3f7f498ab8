"""Renumbering one thread's frames in GDB/MI, so that the user's own frame is frame 0.

An IDE shows a thread at its innermost frame, whichever frame GDB has selected. A frame filter
would not do: GDB then leaves out `fullname`, and the levels do not start at 0.
"""

import re
from typing import NamedTuple

_COMMAND = re.compile(
    r"(?P<token>\d*)(?P<name>-[\w-]+)(?P<options>( +--(thread|frame) +\d+)*)(?P<rest>.*)", re.S
)
_THREAD = re.compile(r"--thread +(\d+)")
_FRAME = re.compile(r"(--frame +)(\d+)")
_LAST_NUMBER = re.compile(r"( )(\d+)$")
_RANGE = re.compile(r" (\d+) +(-?\d+)$")
# Inside a string, quotes are escaped, so these match only what GDB says itself.
_LEVEL = re.compile(r'(\b(?:level|depth)=")(\d+)')
_STRING = r'"(?:[^"\\]|\\.)*"'
FRAME_TUPLE = rf'frame=\{{(?:[^"{{}}]|{_STRING}|\{{(?:[^"{{}}]|{_STRING})*\}})*\}}'


class HiddenFrames(NamedTuple):
    """The first `depth` frames of a thread. `frame` is the tuple of the one that follows them."""

    thread: str
    depth: int
    frame: str

    def concerns(self, command: str, current_thread: str) -> bool:
        """Whether an MI command is about this thread."""
        parts = _COMMAND.fullmatch(command)
        named = _THREAD.search(parts["options"]) if parts else None
        return bool(parts) and self.thread == (named[1] if named else current_thread)

    def in_command(self, command: str) -> str:
        """The command with GDB's own numbers."""
        parts = _COMMAND.fullmatch(command.rstrip())
        assert parts
        name, options, rest = parts["name"], parts["options"], parts["rest"]
        if "--frame" in options:
            options = _FRAME.sub(self._further_out, options)
        elif options:
            options += f" --frame {self.depth}"
        if name in ("-stack-select-frame", "-stack-info-depth"):
            rest = _LAST_NUMBER.sub(self._further_out, rest)
        elif name in ("-stack-list-frames", "-stack-list-arguments"):
            asked = _RANGE.search(rest)
            low, high = map(int, asked.groups()) if asked else (0, -1)
            last = high + self.depth if high >= 0 else high
            rest = f" --no-frame-filters{_RANGE.sub('', rest)} {low + self.depth} {last}"
        return f"{parts['token']}{name}{options}{rest}\n"

    def in_answer(self, answer: str) -> str:
        """The answer with the IDE's numbers."""
        return _LEVEL.sub(lambda found: f"{found[1]}{max(int(found[2]) - self.depth, 0)}", answer)

    def in_thread_list(self, answer: str) -> str:
        """The answer to -thread-info, which has each thread's innermost frame."""
        entry = rf'(\{{id="{self.thread}",(?:[\w-]+={_STRING},)*){FRAME_TUPLE}'
        return re.sub(entry, lambda found: found[1] + self.frame, answer)

    def _further_out(self, found: re.Match[str]) -> str:
        return f"{found[1]}{int(found[2]) + self.depth}"
