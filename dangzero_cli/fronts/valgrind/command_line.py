"""Reading Memcheck's options from its files, its variable and the command line.

Valgrind's syntax is its own: every value follows `=`, the last of several wins, and an option may
carry a tool's name.
"""

import os
import re
import stat
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from dangzero_cli import console
from dangzero_cli.errors import UsageError
from dangzero_cli.fronts.valgrind import known_options
from dangzero_cli.fronts.valgrind.settings import LEAK_KINDS, Settings, Target

_RC_FILE = ".valgrindrc"
_LARGEST_RC_FILE = 1 << 20
_OPTION = re.compile(r"--(?:(?P<tool>[\w-]+):)?(?P<name>[\w-]+)=(?P<value>.*)", re.DOTALL)
_TARGET = re.compile(r"(log|xml)-(fd|file|socket)")
_REQUESTS = {"-h": "help", "--help": "help", "--help-debug": "help", "--version": "version"}
_VERBOSITY = {"-q": -1, "--quiet": -1, "-v": 1, "--verbose": 1, "-d": 0}
_SEE_HELP = "`dangzero-valgrind --help` lists the options."


class BadOptionError(UsageError):
    """With the status that Valgrind has for it."""

    exit_status = 1


def read(arguments: Sequence[str]) -> Settings:
    """Raises BadOptionError, which names the option and where it stands."""
    end = next(
        (at for at, word in enumerate(arguments) if word == "--" or not word.startswith("-")),
        len(arguments),
    )
    typed, rest = arguments[:end], tuple(arguments[end:])
    settings = Settings(program=rest[1:] if rest[:1] == ("--",) else rest)
    stored = () if "--command-line-only=yes" in typed else _stored_options()
    for origin, word in (*stored, *(("", word) for word in typed)):
        try:
            _apply(settings, word)
        except ValueError as error:
            raise BadOptionError(f"{origin}{word}: {error}", _SEE_HELP) from error
        settings.arguments.append(word)
    if not settings.request:
        _check_together(settings)
    return settings


def _stored_options() -> Iterator[tuple[str, str]]:
    home, here = Path(os.path.expanduser("~"), _RC_FILE), Path(_RC_FILE)
    yield from _options_in(home)
    yield from (("VALGRIND_OPTS: ", word) for word in os.environ.get("VALGRIND_OPTS", "").split())
    if os.path.realpath(here) != os.path.realpath(home):
        yield from _options_in(here)


def _options_in(path: Path) -> Iterator[tuple[str, str]]:
    if not os.path.isfile(path):
        return
    status = path.stat()
    if status.st_uid != os.geteuid() or status.st_mode & stat.S_IWOTH:
        # As in Valgrind: such a file could send the log anywhere, or hide every error.
        console.warning(f"{path} was not read, as it is another user's or anyone can write to it")
        return
    if status.st_size > _LARGEST_RC_FILE:
        raise BadOptionError(f"{path} is over 1 MiB, too large for a file of options")
    text = path.read_text("utf-8-sig", "surrogateescape")
    if "\0" in text:
        raise BadOptionError(f"{path} is not UTF-8 text", "Save it as UTF-8.")
    for number, line in enumerate(text.split("\n"), 1):
        if not line.lstrip().startswith("#"):
            yield from ((f"{path}:{number}: ", word) for word in line.split())


def _apply(settings: Settings, word: str) -> None:
    if word in _REQUESTS:
        settings.request = _REQUESTS[word]
    elif word in _VERBOSITY:
        settings.verbosity += _VERBOSITY[word]
    elif word == "-s":
        settings.show_error_list = True
    elif not (option := _OPTION.fullmatch(word)):
        raise ValueError("unknown option, or one without its =VALUE")
    elif option["tool"] in (None, "memcheck"):
        _set(settings, option["name"], option["value"])


def _set(settings: Settings, name: str, value: str) -> None:
    field = name.replace("-", "_")
    if name in _VALUES:
        setattr(settings, field, _VALUES[name](value))
    elif name in ("suppressions", "fullpath-after"):
        getattr(settings, field).append(value)
    elif name in ("show-reachable", "show-possibly-lost"):
        settings.show_leak_kinds = _older_leak_option(settings.show_leak_kinds, name, _flag(value))
    elif target := _TARGET.fullmatch(name):
        setattr(settings, "log" if target[1] == "log" else "xml_target", Target(target[2], value))
    elif name == "tool":
        if value != "memcheck":
            raise ValueError("dangzero stands in for Memcheck only; run this tool with Valgrind")
    elif name in known_options.LACKING:
        settings.lacking[name] = f"--{name}={value} has no effect: {known_options.LACKING[name]}"
        if value in known_options.OFF:
            del settings.lacking[name]
    elif name not in known_options.TUNING and name != "command-line-only":
        raise ValueError("unknown option")


def _older_leak_option(kinds: frozenset[str], name: str, wanted: bool) -> frozenset[str]:
    if name == "show-reachable":
        return frozenset(LEAK_KINDS) if wanted else kinds - {"reachable"}
    return kinds | {"possible"} if wanted else kinds - {"possible"}


def _check_together(settings: Settings) -> None:
    if not settings.program:
        raise BadOptionError("no program specified", _SEE_HELP)
    if settings.xml and not settings.xml_target:
        raise BadOptionError("--xml=yes needs a destination", "Add --xml-file or --xml-fd.")
    if settings.exit_on_first_error and not settings.error_exitcode:
        raise BadOptionError("--exit-on-first-error=yes needs a status", "Add --error-exitcode=N.")


def _one_of(*names: str, **synonyms: str) -> Callable[[str], str]:
    def choose(value: str) -> str:
        if value not in names and value not in synonyms:
            raise ValueError(f"the value must be one of {', '.join(names)}")
        return synonyms.get(value, value)

    return choose


def _flag(value: str) -> bool:
    return _one_of("yes", "no")(value) == "yes"


def _flag_or_all(value: str) -> bool:
    return _one_of("yes", "no", "all")(value) != "no"


def _number(least: int, most: int, value: str) -> int:
    if not re.fullmatch(r"-?[0-9]{1,10}", value) or not least <= int(value) <= most:
        raise ValueError(f"the value must be a number from {least} to {most}")
    return int(value)


def _leak_kinds(value: str) -> frozenset[str]:
    kinds = frozenset(map(_one_of(*LEAK_KINDS, "all", "none"), value.split(",")))
    return frozenset(LEAK_KINDS) if "all" in kinds else kinds - {"none"}


_VALUES: dict[str, Callable[[str], object]] = {
    **dict.fromkeys(("xml", "trace-children", "child-silent-after-fork"), _flag),
    **dict.fromkeys(("exit-on-first-error", "show-mismatched-frees", "show-below-main"), _flag),
    **dict.fromkeys(("demangle", "time-stamp"), _flag),
    **dict.fromkeys(("gen-suppressions", "show-error-list"), _flag_or_all),
    **dict.fromkeys(("show-leak-kinds", "errors-for-leak-kinds"), _leak_kinds),
    "xml-user-comment": str,
    "leak-check": _one_of("no", "summary", "full", yes="full"),
    "leak-resolution": _one_of("low", "med", "high"),
    "num-callers": partial(_number, 1, 500),
    # Scripts pass -1 and 1234, of which a process can return the low byte only.
    "error-exitcode": lambda value: _number(-(2**31), 2**31, value) % 256,
    "trace-children-skip": lambda value: tuple(filter(None, value.split(","))),
    "error-markers": lambda value: value.partition(",")[::2],
}
