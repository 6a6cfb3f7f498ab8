"""The options of a run, and the variables that tell them to the runtime."""

from msgspec import Struct
from msgspec.structs import replace

from dangzero_cli.errors import EXIT_FINDINGS

DEFAULT_FRAMES = 16
MAX_FRAMES = 128
DEFAULT_GUARD_PERCENT = 10
MAX_GUARD_PERCENT = 50
_DECISIVE = (
    "backend",
    "mode",
    "revoke",
    "frames",
    "guard_percent",
    "keep_going",
    "sample",
    "leaks",
)


class GuestOptions(Struct, frozen=True, kw_only=True):
    """As the user typed them; the guest's launcher parses them."""

    memory: str | None = None
    share: tuple[str, ...] = ()
    publish: tuple[str, ...] = ()


class Options(Struct, frozen=True, kw_only=True):
    """What decides how a program is checked. Run directories store these by name."""

    backend: str = "host"
    mode: str = "detect"
    revoke: str = "auto"
    frames: int = DEFAULT_FRAMES
    guard_percent: int = DEFAULT_GUARD_PERCENT
    error_exitcode: int = EXIT_FINDINGS
    keep_going: bool = False
    sample: bool = False
    leaks: bool = False
    core: bool = False
    suppressions: tuple[str, ...] = ()
    source_map: tuple[tuple[str, str], ...] = ()
    baseline: tuple[str, ...] = ()
    guest: GuestOptions = GuestOptions()

    @property
    def goes_on(self) -> bool:
        """Only the CLI can tell a suppressed or known bug from a new one, so none may be fatal."""
        return self.keep_going or bool(self.suppressions or self.baseline)

    def variables(self) -> dict[str, str]:
        """The settings, as the runtime reads them."""
        return {
            "DANGZERO_BACKEND": self.backend,
            "DANGZERO_MODE": self.mode,
            "DANGZERO_REVOKE": self.revoke,
            "DANGZERO_FRAMES": str(self.frames),
            "DANGZERO_GUARD_PERCENT": str(self.guard_percent),
            "DANGZERO_ERROR_EXITCODE": str(self.error_exitcode),
            "DANGZERO_KEEP_GOING": str(int(self.goes_on)),
            "DANGZERO_SAMPLE": str(int(self.sample)),
            "DANGZERO_LEAKS": str(int(self.leaks)),
            "DANGZERO_CORE": str(int(self.core)),
        }

    def flags(self) -> tuple[str, ...]:
        """The options of `run` that decide what is found, where they are not the default."""
        defaults = Options()
        effective = replace(self, keep_going=self.goes_on)
        flags = []
        for name in _DECISIVE:
            value = getattr(effective, name)
            if value != getattr(defaults, name):
                flag = "--" + name.replace("_", "-")
                flags += [flag] if value is True else [flag, str(value)]
        return tuple(flags)
