"""Errors that the user can act on. `main` turns them into a message and an exit status."""

EXIT_FINDINGS = 66
EXIT_UNCHECKED = 67
EXIT_SIGNAL_BASE = 128


class DangzeroError(Exception):
    """dangzero could not do its job. The message names the cause, and `cure` what to do."""

    exit_status = 125

    def __init__(self, message: str, cure: str | None = None) -> None:
        super().__init__(message)
        self.cure = cure


class UsageError(DangzeroError):
    """The command line makes no sense."""

    exit_status = 2


class UncheckableError(DangzeroError):
    """The runtime cannot check this program."""


class NotExecutableError(DangzeroError):
    """The program exists but cannot be started."""

    exit_status = 126


class NotFoundError(DangzeroError):
    """There is no such program."""

    exit_status = 127
