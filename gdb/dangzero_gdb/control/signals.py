"""Which signals GDB stops at.

The runtime must see a fault before anyone knows whether it is a bug, so GDB passes fault signals
on in silence. For a finding or a crash the runtime gives notice and has the signal come again, at
the same instruction; for that one, they stop the program.
"""

from dangzero_gdb.program.runtime import ask

FAULTS = ("SIGSEGV", "SIGBUS")
_STOP_THE_WORLD = "SIG33"
_SILENT = "nostop noprint pass"
_LOUD = "stop print pass"


class Signals:
    """Changes GDB's table while a process has the runtime, and puts the user's back."""

    def __init__(self) -> None:
        self._users: dict[str, str] = {}
        self._ours: dict[str, str] = {}

    def take(self, *, expecting_fault: bool) -> None:
        wanted = dict.fromkeys(FAULTS, _LOUD if expecting_fault else _SILENT)
        self._change(wanted | {_STOP_THE_WORLD: _SILENT})

    def give_back(self) -> None:
        self._change({})

    def _change(self, wanted: dict[str, str]) -> None:
        for name in self._ours.keys() - wanted.keys():
            _handle(name, self._users.pop(name))
        for name, handling in wanted.items():
            if name not in self._users:
                self._users[name] = _handling(name)
            if self._ours.get(name) != handling:
                _handle(name, handling)
        self._ours = wanted


def _handling(name: str) -> str:
    answers = ask(f"info signals {name}").splitlines()[1].split()[1:4]
    pairs = zip(answers, ("stop", "print", "pass"))
    return " ".join(word if answer == "Yes" else f"no{word}" for answer, word in pairs)


def _handle(name: str, handling: str) -> None:
    ask(f"with confirm off -- handle {name} {handling}")
