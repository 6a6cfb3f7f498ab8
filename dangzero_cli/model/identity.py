"""What makes two findings the same bug: the place where the programmer must edit.

Baselines store the result, so a change of recipe makes known bugs new. In doubt two hits stay
apart, as a baseline would hide the second.
"""

import os
import re
from collections.abc import Callable, Iterator, Sequence

from dangzero_cli.common.calls import own_index
from dangzero_cli.common.parting import is_callback, is_dispatcher, library_callback
from dangzero_cli.common.short_names import bare_name
from dangzero_cli.model.finding import Finding, Parting
from dangzero_cli.model.fingerprint import digest, is_toolchain
from dangzero_cli.model.stack import Frame, Stack

# Without source a helper is known by its name alone, so this many calls count, to be safe.
_CALLS_WITHOUT_SOURCE = 3
_HELPER_NAME = re.compile(r"alloc|free|dup$|unref|decref|release|(^|_|::| )(new|delete)\b|~", re.I)
_FREES_OUTRIGHT = re.compile(r"\b(free|delete)\b")

IsHelper = Callable[[Frame], bool]


def identity(finding: Finding) -> str:
    """A digest of names and source text. It has no directory or line number in it."""
    parts = [_kind(finding), *_place(finding), *_script_lines(finding)]
    if finding.object and len(parts) == 1:
        parts.append(str(finding.object.size))  # No frames were recorded.
    return digest(["bug", *parts])


def _kind(finding: Finding) -> str:
    """A call that frees too early leads to uses and to second frees alike."""
    free, parting = finding.stacks.free, finding.parting
    is_meant = (
        free and parting and _frees_outright(free.frames[bool(free.entry) : parting.free + 1])
    )
    return "use-after-free" if finding.kind == "double-free" and not is_meant else finding.kind


def _frees_outright(freeing: Sequence[Frame]) -> bool:
    return len(freeing) == 1 and _FREES_OUTRIGHT.search(freeing[0].source_line or "") is not None


def _script_lines(finding: Finding) -> Iterator[str]:
    """Where no native code is the user's, as with ctypes, the script is what they can edit."""
    stacks = list(filter(None, (finding.stacks.free, finding.stacks.access)))
    if finding.noticed or any(stack.own_index is not None for stack in stacks):
        return
    if stacks and stacks[0].script:
        frame = stacks[0].script[own_index(stacks[0].script) or 0]
        yield f"{os.path.basename(frame.file or '')}:{frame.function}"
        yield "".join((frame.source_line or str(frame.line)).split())


def _place(finding: Finding) -> Iterator[str]:
    stacks = finding.stacks
    if finding.noticed and stacks.free:
        # The use is not known, so the free stands for it.
        yield from map(_line, _trail(_callers(stacks.free)))
    elif finding.kind == "leak" or finding.noticed:
        # Where a canary was noticed says nothing about which bug broke it.
        yield from map(_line, _trail(_callers(stacks.alloc), _gives_to_caller))
    elif stacks.access and stacks.free and finding.parting:
        yield from _parted(stacks.access, stacks.free, finding.parting)
    elif stacks.free:
        yield from _free_and_use(
            *(_up_to_library(_callers(each)) for each in (stacks.free, stacks.access))
        )
    else:
        callers = _callers(stacks.access)
        own = [frame for frame in callers if frame.is_user]
        yield from map(_line, own[: finding.kind == "heap-overflow"] + _trail(callers))


def _parted(access: Stack, free: Stack, parting: Parting) -> Iterator[str]:
    """The freeing call, whatever it led to and however often the object was used after it."""
    freeing = free.frames[bool(free.entry) : parting.free + 1]
    using = access.frames[bool(access.entry) : parting.access + 1]
    call = freeing[-1]
    if parting.callbacks:
        users = [*_trail(using), using[-1]] if using[-1].is_user else []
        yield from _free_and_use([*_trail(freeing), call], users)
    elif call.is_user:
        yield _line(call)
        if _frees_outright(freeing):
            # It meant to free the object, so each function that it then hands it to is a mistake.
            yield from [_function(frame) for frame in using[:-1] if frame.is_user][-1:]
        # In `run(); shut_down();` the shared frame is a bystander, and `run` may have many bugs.
        freer, user = _own_doing(freeing[:-1]), _own_doing(using[:-1])
        if freer and user and not any(is_callback(freeing, at) for at in range(len(freeing))):
            yield _line(freer)
    else:
        # A library has its own bug, whoever calls it. A template is part of its caller's.
        caller = next((frame for frame in free.frames[parting.free :] if frame.is_user), call)
        yield _line(caller if caller.module == call.module else call)


def _free_and_use(freeing: Sequence[Frame], using: Sequence[Frame]) -> Iterator[str]:
    """The line that freed, and the function that used: it may do so on many lines."""
    yield from dict.fromkeys(map(_line, freeing))
    yield "|"
    yield from dict.fromkeys(map(_function, using))


def _works_for_caller(frame: Frame) -> bool:
    return frame.traits is None or frame.traits.works_for_caller


def _gives_to_caller(frame: Frame) -> bool:
    return frame.traits is None or frame.traits.gives_to_caller


def _own_doing(frames: Sequence[Frame]) -> Frame | None:
    return next((each for each in frames if each.is_user and not _works_for_caller(each)), None)


def _trail(frames: Sequence[Frame], is_helper: IsHelper = _works_for_caller) -> list[Frame]:
    """The user's innermost call that is no helper's, after any callbacks that it led to."""
    own = [at for at, frame in enumerate(frames) if frame.is_user]
    with_source = [at for at in own if frames[at].traits]
    if not with_source:
        return _by_names([frames[at] for at in own] or _library_calls(frames))
    trail: list[Frame] = []
    for at in with_source:
        frame = frames[at]
        if at == with_source[-1] or not is_helper(frame):
            return [*trail, frame]
        if is_callback(frames, at):
            trail.append(frame)
            if is_dispatcher(frames[at + 1]):
                break
    return trail


def _up_to_library(frames: Sequence[Frame]) -> list[Frame]:
    """The trail, and the callback that a library ran it from, as if the stacks had parted there."""
    callback = library_callback(frames)
    if callback is None:
        return _trail(frames)
    return [*_trail(frames[: callback + 1]), frames[callback]]


def _library_calls(frames: Sequence[Frame]) -> list[Frame]:
    """Those that are there with or without the library's debug information."""
    calls = [frame for frame in frames if not frame.inlined]
    return [frame for frame in calls if not is_toolchain(frame)] or calls


def _by_names(frames: Sequence[Frame]) -> list[Frame]:
    names = (frame.function if frame.is_user else None for frame in frames)
    helpers = next((at for at, name in enumerate(names) if not _HELPER_NAME.search(name or "")), 0)
    is_named = bool(frames) and frames[helpers].is_user and frames[helpers].function is not None
    return list(frames[: helpers + (2 if is_named else _CALLS_WITHOUT_SOURCE)])


def _callers(stack: Stack | None) -> Sequence[Frame]:
    return stack.callers if stack else ()


def _function(frame: Frame) -> str:
    module = os.path.basename(frame.module or "")
    if not (frame.is_user and frame.function):
        # A library's names come and go with its debug packages.
        return f"{module}+{frame.offset}" if module else "?"
    return f"{os.path.basename(frame.file or module)}:{bare_name(frame.function)}"


def _line(frame: Frame) -> str:
    if not (frame.is_user and frame.function):
        return _function(frame)
    if frame.traits and frame.source_line is not None:
        return f"{_function(frame)}:{''.join(frame.source_line.split())}#{frame.traits.twins}"
    return f"{_function(frame)}+{frame.line if frame.inlined else frame.function_offset}"
