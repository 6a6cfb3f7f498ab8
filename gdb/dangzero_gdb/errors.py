"""Errors that the user can act on. A command prints one as a plain message."""


class RefusalError(Exception):
    """The command cannot be done. The message names the cause and the cure."""


class UnreadableError(RefusalError):
    """Memory that is not there."""

    def __init__(self, address: int) -> None:
        super().__init__(
            f"cannot read the memory at {address:#x}; if this is a core file, it is incomplete"
        )
