"""One SARIF rule for each kind of finding."""

from typing import NamedTuple

from dangzero_cli.model.finding import Kind
from dangzero_cli.reporters.sarif.parts import Json


class Rule(NamedTuple):
    """What a viewer says about a kind."""

    title: str
    description: str
    cure: str
    weakness: int  # its number in the Common Weakness Enumeration
    level: str = "error"


RULES: dict[Kind, Rule] = {
    "use-after-free": Rule(
        "Use after free",
        "The program used a heap object after it was freed.",
        "Free the object later, or clear the pointers that outlive it.",
        416,
    ),
    "double-free": Rule(
        "Double free",
        "The program freed a heap object twice.",
        "Give the object one owner, and clear the pointer when it is freed.",
        415,
    ),
    "invalid-free": Rule(
        "Invalid free",
        "The program freed an address that no allocation returned.",
        "Free only the very pointer that the allocator returned.",
        763,
    ),
    "heap-overflow": Rule(
        "Heap overflow",
        "The program went outside the bounds of a heap object.",
        "Compare the size at the allocation with the offset that was touched.",
        122,
    ),
    "leak": Rule(
        "Memory leak",
        "At exit, nothing pointed to these heap objects any more.",
        "Free each object before its last pointer is overwritten or goes out of scope.",
        401,
        "warning",
    ),
}


def descriptors() -> list[Json]:
    """The rules as SARIF lists them, in the order of `RULES`."""
    return [
        {
            "id": kind,
            "name": rule.title.title().replace(" ", ""),
            "shortDescription": {"text": rule.title},
            "fullDescription": {"text": rule.description},
            "help": {"text": rule.cure},
            "defaultConfiguration": {"level": rule.level},
            "properties": {
                "precision": "very-high",
                # GitHub calls these "high" and "low".
                "security-severity": "8.0" if rule.level == "error" else "3.0",
                "tags": ["security", f"external/cwe/cwe-{rule.weakness}"],
            },
        }
        for kind, rule in RULES.items()
    ]
