"""`dangzero heap`: live objects by allocation site."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from dangzero_gdb.program import members
from dangzero_gdb.program.places import Place
from dangzero_gdb.program.runtime import Runtime
from dangzero_gdb.story import origin, words

LISTED_SITES = 30


def describe(runtime: Runtime, *, everything: bool) -> Iterator[str]:
    """The site with the most bytes first."""
    kinds = Counter((each.stack, each.size) for each in runtime.heap.live())
    labels = {stack: _label(runtime, stack) for stack in {stack for stack, _ in kinds}}
    objects: Counter[str] = Counter()
    sizes: Counter[str] = Counter()
    for (stack, size), count in kinds.items():
        objects[labels[stack]] += count
        sizes[labels[stack]] += count * size

    count, size = sum(objects.values()), sum(sizes.values())
    total = f"{words.plural(count, 'live object')}, {words.plural(size, 'byte')}"
    yield f"{total}:" if objects else f"{total}."
    ranked = sorted(sizes, key=lambda label: (-sizes[label], label))
    listed = ranked if everything else ranked[:LISTED_SITES]
    if listed:
        yield f"{'bytes':>14} {'objects':>11}  allocated in"
    for label in listed:
        yield f"{sizes[label]:>14,} {objects[label]:>11,}  {label}"
    if more := len(ranked) - len(listed):
        yield f"and {words.plural(more, 'more site')}, which -all lists"


def _label(runtime: Runtime, stack: int | None) -> str:
    made = origin.places_of(runtime, stack)
    site = origin.site(made)
    if site:
        return site.label + made_as(made)
    return "(no frames were recorded: see --frames)" if stack else no_stack(runtime)


def made_as(stack: Sequence[Place]) -> str:
    kind = origin.element_type(stack)
    return f", as `{members.name_of(kind)}`" if kind else ""


def no_stack(runtime: Runtime) -> str:
    """Why an object has none."""
    if runtime.mode != "detect":
        return f"(--mode {runtime.mode} records no stacks)"
    return "(left out by --sample)" if runtime.variable("sample") else "(made without an alias)"
