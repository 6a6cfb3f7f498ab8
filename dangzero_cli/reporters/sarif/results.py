"""A finding as a SARIF result."""

from collections.abc import Sequence

from dangzero_cli.common import scripts
from dangzero_cli.model import explain
from dangzero_cli.model.explain import Moment
from dangzero_cli.model.finding import Finding
from dangzero_cli.model.stack import Frame, Stack
from dangzero_cli.model.text import printable, shell_command
from dangzero_cli.reporters import focus
from dangzero_cli.reporters.sarif.parts import Json, has_place, known, location, message
from dangzero_cli.reporters.sarif.repository import Repository
from dangzero_cli.reporters.sarif.rules import level
from dangzero_cli.schema import KINDS

_STEP_KINDS = {"alloc": ["acquire", "memory"], "free": ["release", "memory"], "access": ["danger"]}
_PARTING = "The freeing and the using stacks part here"


def result(finding: Finding, repository: Repository, has_baseline: bool, with_stacks: bool) -> Json:
    """The result, whose code flow is the object's life: allocated, freed, used."""
    callers = [frame for stack in focus.stacks(finding) for frame in _all_callers(stack)]
    steps = [_step(finding, moment, repository) for moment in explain.moments(finding)[::-1]]
    stacks = [step["stack"] if with_stacks else step.pop("stack") for step in reversed(steps)]
    in_script = filter(None, (moment.in_script for moment in explain.moments(finding)))
    stacks += [_step(finding, moment, repository)["stack"] for moment in in_script]
    return known(
        ruleId=finding.kind,
        ruleIndex=list(KINDS).index(finding.kind),
        level=level(finding.kind),
        message=message(*_sentences(finding)),
        locations=[location(_site(callers, repository) or _program(finding), repository)],
        relatedLocations=_related(finding, repository),
        # One thread flow, even across threads: viewers show several as alternative paths.
        codeFlows=[{"threadFlows": [{"locations": steps}]}] if steps else None,
        stacks=stacks if with_stacks else None,
        partialFingerprints={"dangzero/v1": finding.fingerprint},
        fingerprints={"dangzero/bug/v1": finding.bug} if finding.bug else None,
        occurrenceCount=max(finding.count, 1),
        baselineState=("unchanged" if finding.known else "new") if has_baseline else None,
        properties=known(
            access=finding.access,
            absorbed=finding.absorbed,
            tests=list(map(printable, finding.tests)) or None,
            commands=[shell_command(process.command) for process in finding.processes],
        ),
    )


def _sentences(finding: Finding) -> list[str]:
    holders = "; ".join(dict.fromkeys(map(explain.holder, finding.holders)))
    sentences = [
        f"{explain.headline(finding)}.",
        explain.parting(finding),
        holders and f"Still pointed to by: {holders}.",
        *explain.remarks(finding),
        *(f"Seen {scripts.test_line(test)}." for test in finding.tests[:1]),
        *finding.symbol_hints,
    ]
    return list(filter(None, sentences))


def _all_callers(stack: Stack) -> tuple[Frame, ...]:
    return *stack.callers, *stack.script


def _site(frames: Sequence[Frame], repository: Repository) -> Frame | None:
    """The first frame that a viewer can show in the repository, or else the next best."""
    frames = list(filter(has_place, frames))
    own = [frame for frame in frames if frame.is_user]
    here = (frame for frame in own if frame.line and repository.source(frame))
    return next(here, None) or next(iter(own or frames), None)


def _program(finding: Finding) -> Frame:
    """Stands in when no frame has a place, as GitHub refuses a result without one."""
    program = finding.processes[0].program if finding.processes else None
    return Frame(module=program or "unknown-program")


def _step(finding: Finding, moment: Moment, repository: Repository) -> Json:
    stack = moment.stack
    is_native = stack is getattr(finding.stacks, moment.role)
    parting = getattr(finding.parting, moment.role, None) if is_native else None
    frames = [
        known(
            location=location(
                frame, repository, _mark(finding) if index == parting else frame.label
            ),
            module=frame.module and printable(frame.module),
            threadId=stack.thread,
        )
        for index, frame in enumerate(stack.frames)
    ]
    site = _site(_all_callers(stack), repository) or _program(finding)
    return {
        "location": location(site, repository, moment.heading),
        "stack": {"message": message(moment.heading), "frames": frames},
        "kinds": _STEP_KINDS[moment.role],
        "importance": "essential",
    }


def _mark(finding: Finding) -> str:
    return "The callback" if finding.parting and finding.parting.callbacks else _PARTING


def _related(finding: Finding, repository: Repository) -> list[Json]:
    places: list[tuple[Frame | None, str | None]] = []
    if finding.parting and finding.stacks.free:
        places.append((finding.stacks.free.frames[finding.parting.free], explain.parting(finding)))
    for holder in finding.holders:
        if holder.alloc:
            places.append((holder.alloc.site, f"Still pointed to by {explain.holder(holder)}"))
    if finding.overrun_of and finding.overrun_of.alloc:
        places.append((finding.overrun_of.alloc.site, "The object that may have been overrun"))
    return [
        {"id": number, **location(frame, repository, text)}
        for number, (frame, text) in enumerate(places, 1)
        if frame and has_place(frame)
    ]
