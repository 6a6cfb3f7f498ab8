"""The options of a run, and the variables that tell them to the runtime."""

from typing import TYPE_CHECKING, Any

from msgspec import Struct, defstruct
from msgspec.structs import replace

from dangzero_cli import schema
from dangzero_cli.common.ownership import Ownership


class GuestOptions(Struct, frozen=True, kw_only=True):
    """As the user typed them; the guest's launcher parses them."""

    memory: str | None = None
    share: tuple[str, ...] = ()
    publish: tuple[str, ...] = ()


if TYPE_CHECKING:

    class _Declared(Struct, frozen=True):
        error_exitcode: int = 0

        def __getattr__(self, name: str) -> Any: ...

else:
    _Declared = defstruct(
        "_Declared",
        [(each.name, type(each.default), each.default) for each in schema.options_with("RUN")],
        frozen=True,
        kw_only=True,
    )


class Options(_Declared, frozen=True, kw_only=True):
    """What decides how a program is checked. Run directories store these by name.

    It also has a field for each option of `run` in native/schema/options.def.
    """

    suppressions: tuple[str, ...] = ()
    source_map: tuple[tuple[str, str], ...] = ()
    baseline: tuple[str, ...] = ()
    skip: tuple[str, ...] = ()
    own_code: tuple[str, ...] = ()
    library_code: tuple[str, ...] = ()
    guest: GuestOptions = GuestOptions()
    # Those of dangzero-valgrind. options.def explains the first two.
    skip_descendants: bool = False
    loss_records: int = 0
    leak_findings: tuple[str, ...] = ()  # the kinds of leak that count, besides definite ones

    @property
    def goes_on(self) -> bool:
        """Only the CLI can tell a suppressed or known bug from a new one, so none may be fatal."""
        return bool(self.keep_going or self.suppressions or self.baseline)

    @property
    def ownership(self) -> Ownership:
        """The rule for which frames are the user's own."""
        return Ownership(self.own_code, self.library_code)

    def changed(self, **values: Any) -> "Options":
        """A copy with these values."""
        return replace(self, **values)

    def _effective(self, trait: str) -> list[tuple[schema.OptionSpec, bool | int | str]]:
        effective = self.changed(keep_going=self.goes_on)
        return [(each, getattr(effective, each.name)) for each in schema.options_with(trait)]

    def variables(self) -> dict[str, str]:
        """The settings, as the runtime reads them."""
        declared = {
            option.variable: value if isinstance(value, str) else str(int(value))
            for option, value in self._effective("RUN")
        }
        rare = {
            # A pattern cannot hold the separator, but ? matches it.
            "DANGZERO_SKIP": ":".join(pattern.replace(":", "?") for pattern in self.skip),
            "DANGZERO_SKIP_DESCENDANTS": int(self.skip_descendants),
            "DANGZERO_LOSS_RECORDS": self.loss_records,
        }
        return declared | {name: str(value) for name, value in rare.items() if value}

    def flags(self) -> tuple[str, ...]:
        """The options of `run` that decide what is found, where they are not the default."""
        flags = []
        for option, value in self._effective("DECISIVE"):
            if value != option.default:
                flags += [option.flag] if value is True else [option.flag, str(value)]
        for flag, patterns in ("--own-code", self.own_code), ("--library-code", self.library_code):
            flags += [word for pattern in patterns for word in (flag, pattern)]
        return tuple(flags)
