"""The frame in which a finding's freeing and using stacks part."""

from dangzero_cli.common import parting, scripts
from dangzero_cli.model.finding import Parting, Stacks


def find_parting(stacks: Stacks) -> Parting | None:
    """None if the stacks share no call, as those of two threads do not."""
    access, free = stacks.access, stacks.free
    if not (access and free) or access.thread != free.thread:
        return None
    found = parting.find_parting(access.callers, free.callers)
    if found is None:
        return None
    if not free.callers[found.freeing].is_user and scripts.part_earlier(access.script, free.script):
        return None
    return Parting(
        found.using + bool(access.entry), found.freeing + bool(free.entry), found.callbacks
    )
