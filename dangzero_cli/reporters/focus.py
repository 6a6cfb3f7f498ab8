"""The one place that stands for a finding, in formats that list or annotate it."""

from dangzero_cli.model import Finding, Frame, Stack


def stacks(finding: Finding) -> list[Stack]:
    """The known stacks, the most telling first."""
    found = finding.stacks
    # A canary is noticed wherever it is next checked, which says little about the bug.
    first = [found.alloc, found.access] if finding.noticed else [found.access]
    return [stack for stack in (*first, found.free, found.alloc) if stack]


def site(finding: Finding) -> Frame | None:
    """The user's own frame in the most telling stack."""
    return next((stack.site for stack in stacks(finding) if stack.site), None)


def named_caller(finding: Finding) -> Frame | None:
    """The nearest frame with a name, from `site` outwards: a stripped program exports a few."""
    for stack in stacks(finding):
        if stack.site:
            outwards = stack.own_frames[stack.frames.index(stack.site) :]
            return next((frame for frame in outwards if frame.function), None)
    return None
