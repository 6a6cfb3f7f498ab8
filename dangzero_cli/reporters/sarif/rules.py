"""One SARIF rule for each kind of finding."""

from dangzero_cli.reporters.sarif.parts import Json
from dangzero_cli.schema import KINDS


def level(kind: str) -> str:
    """How bad a viewer makes a finding of this kind look."""
    return "warning" if "SUMMARY" in KINDS[kind].traits else "error"


def descriptors() -> list[Json]:
    """The rules as SARIF lists them, in the order of `KINDS`."""
    return [
        {
            "id": kind,
            "name": rule.title.title().replace(" ", ""),
            "shortDescription": {"text": rule.title},
            "fullDescription": {"text": rule.description},
            "help": {"text": rule.cure},
            "defaultConfiguration": {"level": level(kind)},
            "properties": {
                "precision": "very-high",
                # GitHub calls these "high" and "low".
                "security-severity": "8.0" if level(kind) == "error" else "3.0",
                "tags": ["security", f"external/cwe/cwe-{rule.weakness}"],
            },
        }
        for kind, rule in KINDS.items()
    ]
