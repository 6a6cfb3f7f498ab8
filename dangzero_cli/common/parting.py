"""Where to look for the fix: the frame in which the freeing and the using stacks part.

When the free and the use are two turns of an event loop, that frame is the innocent dispatcher,
and its two callbacks take its place. Stacks are innermost first, without the runtime's entry point.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from dangzero_cli.common.calls import Call, location, name
from dangzero_cli.common.short_names import bare_name

# Stacks that were cut at the depth limit end at different calls. One shared call could then be
# chance, as in an interpreter's loop.
_CALLS_TO_ALIGN_CUT_STACKS = 3
_DISPATCHER_WORDS = re.compile(
    r"(?:(?<![a-zA-Z])|(?=[A-Z]))"
    r"(?i:loop|run|dispatch|poll|events|exec|iterate|iteration|pump|drain|worker)(?![a-z])"
)
_C_RUNTIME = re.compile(r"/(libc|libstdc\+\+|libc\+\+|ld-linux[^/]*)\.so")
_FAMILY = re.compile(r"[a-z]+_|\w+::")


class Parting(NamedTuple):
    """An index into each stack."""

    using: int
    freeing: int
    callbacks: bool = False


def find_parting(using: Sequence[Call], freeing: Sequence[Call]) -> Parting | None:
    """For two stacks of one thread. None if they show no place to look."""
    shared = _last_shared(using, freeing)
    if shared is None:
        return _callbacks_of_cut_stacks(using, freeing)
    if list(map(_call_key, using)) == list(map(_call_key, freeing)):
        return _loop_around_helpers(using, freeing, shared)
    return _callbacks(using, freeing, shared) or _two_runs(using, freeing, shared) or shared


def where_to_look(
    using: Sequence[Call], freeing: Sequence[Call], parting: Parting, *, frees_again: bool
) -> str:
    """The two lines to look at."""
    use, free = using[parting.using], freeing[parting.freeing]
    if use.function is None and not parting.callbacks:
        # Without names, one indirect call may have led to two different functions.
        return f"The stacks part at {location(free)} (the free) and {location(use)} (the use)."
    if parting.freeing:
        freed = f"made a call at {location(free)} that freed the object"
    else:
        freed = f"freed the object at {location(free)}"
    again = f"{'freed it again' if frees_again else 'used it'} at {location(use)}"
    if parting.callbacks:
        return f"The callback {name(free)} {freed} and returned. Later, {name(use)} {again}."
    return f"{name(use)} {freed}, then {again}."


def is_callback(calls: Sequence[Call], index: int) -> bool:
    """Whether this is the user's function, and was called by a library or through a pointer."""
    if not calls[index].is_user or index + 1 == len(calls):
        return False
    return not calls[index + 1].is_user or calls[index + 1].indirect


def is_dispatcher(call: Call) -> bool:
    """Goes by the name, as `uv_run` and `processEvents`: a loop has no other mark on a stack."""
    return _DISPATCHER_WORDS.search(bare_name(call.function or "").rpartition("::")[2]) is not None


def library_callback(calls: Sequence[Call]) -> int | None:
    """The outermost of the user's functions that a library, other than the C runtime, ran."""
    library = max((at for at, call in enumerate(calls) if _is_other_library(call)), default=0)
    own = (at for at in range(library) if calls[at].is_user)
    return max((at for at in own if calls[at].module != calls[library].module), default=None)


def _is_other_library(call: Call) -> bool:
    is_runtime = not call.module or _C_RUNTIME.search(call.module) or call.function == "_start"
    return not call.is_user and not is_runtime


def _callbacks_of_cut_stacks(using: Sequence[Call], freeing: Sequence[Call]) -> Parting | None:
    """A toolkit's own frames can fill both stacks before they meet."""
    user, freer = library_callback(using), library_callback(freeing)
    if user is None or freer is None or _function_key(freeing[freer]) in map(_function_key, using):
        return None
    return Parting(user, freer, callbacks=True)


def _last_shared(using: Sequence[Call], freeing: Sequence[Call]) -> Parting | None:
    if not (using and freeing):
        return None
    use_keys, free_keys = list(map(_call_key, using)), list(map(_call_key, freeing))

    def shared_up_to(ends: tuple[int, int]) -> int:
        pairs = zip(reversed(use_keys[: ends[0]]), reversed(free_keys[: ends[1]]))
        return sum(takewhile(bool, (one == other for one, other in pairs)))

    ends = [(len(using), length) for length in range(len(freeing), 0, -1)]
    ends += [(length, len(freeing)) for length in range(len(using) - 1, 0, -1)]
    use_end, free_end = best = max(ends, key=shared_up_to)
    shared = shared_up_to(best)
    if shared < (1 if best == ends[0] else _CALLS_TO_ALIGN_CUT_STACKS):
        return None
    use, free = use_end - shared, free_end - shared
    if use and free and _function_key(using[use - 1]) == _function_key(freeing[free - 1]):
        return Parting(use - 1, free - 1)
    return Parting(use, free)


def _call_key(call: Call) -> tuple[object, ...]:
    # By line where it is known: the callers of an inlined function have its address.
    return _function_key(call), call.line or call.offset


def _function_key(call: Call) -> tuple[object, ...]:
    return call.module, call.file, call.function


def _callbacks(using: Sequence[Call], freeing: Sequence[Call], shared: Parting) -> Parting | None:
    """The two callbacks, if the shared frame only dispatched them."""
    use, free = using[shared.using], freeing[shared.freeing]
    freer, user = _callback(freeing, shared.freeing), _callback(using, shared.using)
    if freer is None:
        # One call that led to two functions, of which the freeing one is a library's.
        is_one_call = use.indirect and use.offset == free.offset and shared.freeing
        return Parting(user, shared.freeing - 1, True) if is_one_call and user is not None else None
    own_use = next((at for at in range(shared.using) if using[at].is_user), None)
    if not use.is_user:
        return Parting(_first_known(user, own_use, shared.using), freer, callbacks=True)
    if own_use is None and user is None:
        return None  # It called out and carried on.
    dispatches = any(map(is_dispatcher, freeing[freer + 1 : shared.freeing]))
    if user is None:
        is_turn = dispatches and not _helps(using, shared)
    elif use.line and free.line and use.line != free.line:
        is_direct = (user + 1, freer + 1) == (shared.using, shared.freeing)
        is_turn = use.line < free.line or dispatches or (is_dispatcher(use) and not is_direct)
    else:
        is_turn = use.offset == free.offset or dispatches
    return Parting(_first_known(user, own_use), freer, callbacks=True) if is_turn else None


def _helps(using: Sequence[Call], shared: Parting) -> bool:
    """Whether the use is the shared frame's own, made through helpers."""
    own = (call for call in using[: shared.using] if call.is_user)
    return all(call.traits is None or call.traits.works_for_caller for call in own)


def _first_known(*indices: int | None) -> int:
    return next(index for index in indices if index is not None)


def _callback(calls: Sequence[Call], dispatcher: int) -> int | None:
    """The outermost, but not the loop's own relays: `uv_run` calls `uv__stream_io` by pointer."""
    found = [at for at in range(dispatcher - 1, -1, -1) if is_callback(calls, at)]
    strangers = (at for at in found if _family(calls[at]) not in ("", _family(calls[at + 1])))
    plain = (at for at in found if not _family(calls[at]) or not calls[at + 1].is_user)
    return max([*strangers, *plain], default=found[-1] if found else None)


def _family(call: Call) -> str:
    found = _FAMILY.match(bare_name(call.function or ""))
    return found[0] if found else ""


def _two_runs(using: Sequence[Call], freeing: Sequence[Call], shared: Parting) -> Parting | None:
    """A function with no loop cannot use an object above the line that freed it: it ran twice."""
    use, free = using[shared.using], freeing[shared.freeing]
    if not free.traits or free.traits.may_loop or (use.line or 0) >= (free.line or 0):
        return None
    users = [at for at in range(shared.using) if using[at].is_user]
    freers = [at for at in range(shared.freeing) if freeing[at].is_user]
    if users and freers:
        return Parting(users[-1], freers[-1], callbacks=True)  # two cases of a switch over events
    return _loop_around_helpers(using, freeing, shared)


def _loop_around_helpers(
    using: Sequence[Call], freeing: Sequence[Call], start: Parting
) -> Parting | None:
    """The loop that ran a helper twice, from this shared frame outwards. A dispatcher's is none."""
    for step in range(min(len(using) - start.using, len(freeing) - start.freeing)):
        at = start.freeing + step
        traits = freeing[at].traits
        if traits and traits.may_loop:
            return Parting(start.using + step, at)
        if (traits and not traits.works_for_caller) or is_callback(freeing, at):
            break
    return None
