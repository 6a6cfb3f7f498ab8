"""Reading GDB's own command line, where an option has one dash or two and may be cut short."""

from __future__ import annotations

from collections.abc import Sequence


def own_arguments(arguments: Sequence[str]) -> Sequence[str]:
    """Without the program's, which follow --args."""
    ends = (at for at, word in enumerate(arguments) if word in ("-args", "--args"))
    return arguments[: next(ends, len(arguments))]


def value_of(arguments: Sequence[str], *spellings: str) -> str | None:
    """The last value that an option was given."""
    words, found = own_arguments(arguments), None
    for word, following in zip(words, [*words[1:], ""]):
        name, equals, value = word.partition("=")
        if name.startswith("-") and name.lstrip("-") in spellings:
            found = value if equals else following
    return found


def interpreter(arguments: Sequence[str]) -> str:
    """`console`, `dap`, `mi`, `mi2` and so on."""
    shortened = ("interpreter"[:length] for length in range(len("int"), len("interpreter") + 1))
    return value_of(arguments, "i", "ui", *shortened) or "console"
