"""The files of one run directory. docs/run-directory.md describes them."""

import contextlib
import fcntl
import json
import os
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from dangzero_cli.errors import DangzeroError
from dangzero_cli.model import Crash, Finding, Process
from dangzero_cli.model.options import Options

FORMAT = 2
MANIFEST = "run.json"
ENTRIES = (MANIFEST, "records.jsonl", "journal", "journal.vouched", "live", "cores", "suppressions")


class Manifest(Struct, frozen=True, kw_only=True):
    """What the CLI knows about a run. It is written at the start, and again at the end."""

    format: int = FORMAT
    command: tuple[str, ...]  # empty for a run made by `dangzero env`
    cwd: str
    started: float
    options: Options
    baseline: tuple[str, ...] = ()  # identities, and the fingerprints of bugs that have none
    duration: float | None = None
    program_exit: int | None = None
    signal: int | None = None  # that ended the program
    exit: int | None = None
    failure: str | None = None  # why dangzero refused the program, or could not go on
    findings: int | None = None  # distinct, and not suppressed, when the run ended
    warnings: tuple[str, ...] = ()


class Record(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A symbolised event: a finding, a repeat of one, a suppressed one, or a crash."""

    at: int  # the event's offset in the journal
    finding: Finding | None = None
    repeats: int | None = None  # the `at` of a record with the same bug
    suppressed: str | None = None
    crash: Crash | None = None
    process: Process | None = None  # of a repeat
    suppression: str | None = None  # the entry that would hide a repeat


class RunDirectory:
    """Reads and writes a run's files."""

    def __init__(self, path: Path, descriptor: int | None = None) -> None:
        """With a descriptor, the files stay those of that directory, whatever becomes of `path`."""
        self.path = path
        self.files = path if descriptor is None else Path(f"/proc/self/fd/{descriptor}")
        self.live = self.files / "live"
        self.cores = self.files / "cores"
        self.suppressions = self.files / "suppressions"
        self.saved_journal = self.files / "journal"
        self._records = self.files / "records.jsonl"

    def read_manifest(self) -> Manifest:
        """Raises DangzeroError if this is not a run that we can read."""
        try:
            fields = json.loads((self.files / MANIFEST).read_bytes())
            version = msgspec.convert(fields, _Versioned).format
            if version > FORMAT:
                raise DangzeroError(
                    f"{self.path} is a run of format {version}, which is newer than {FORMAT}",
                    "Upgrade dangzero to read it.",
                )
            return msgspec.convert(fields, Manifest)
        except (FileNotFoundError, NotADirectoryError) as error:
            reason = f"it has no {MANIFEST}" if self.path.exists() else "it does not exist"
            raise self._not_a_run(reason) from error
        except (ValueError, msgspec.ValidationError) as error:
            raise self._not_a_run(f"its {MANIFEST} is damaged or not ours ({error})") from error

    def write_manifest(self, manifest: Manifest) -> None:
        """Replace the manifest whole, or not at all."""
        write_atomically(self.files / MANIFEST, _encode(manifest, indent=2))

    def read_records(self) -> Iterator[Record]:
        """The stored records. One that was cut short is left out, and made again from its event."""
        with contextlib.suppress(FileNotFoundError), self._records.open("rb") as lines:
            for line in lines:
                with contextlib.suppress(ValueError, msgspec.ValidationError):
                    yield msgspec.convert(json.loads(line), Record)

    def append_record(self, record: Record) -> None:
        """Store a record. Several processes may do so at once."""
        append_line(self._records, record)

    def live_directory(self) -> Path | None:
        """Where the runtime writes, for as long as a process of the run may be left."""
        with contextlib.suppress(OSError):
            return next((each for each in self.live.iterdir() if each.is_dir()), None)
        return None

    def journal_path(self) -> Path:
        """The journal that has the most: the live one, or else the saved copy."""
        live = self.live_directory()
        return live / "journal" if live and (live / "journal").is_file() else self.saved_journal

    def suppression_files(self) -> list[Path]:
        """The run's copies of its suppression files, in the order given."""
        return sorted(self.suppressions.glob("*.supp"))

    def lock(self) -> int | None:
        """Mark the run as going on until the descriptor is closed. None if it already is."""
        return self._flock(fcntl.LOCK_EX)

    def is_locked(self) -> bool:
        """Whether a `dangzero run` is writing here."""
        descriptor = self._flock(fcntl.LOCK_SH)
        if descriptor is not None:
            os.close(descriptor)
        return descriptor is None

    def _flock(self, kind: int) -> int | None:
        descriptor = os.open(self.files, os.O_RDONLY | os.O_DIRECTORY)
        try:
            fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(descriptor)
            return None
        except OSError:
            pass  # NFS cannot lock a directory. The lock only guards against mistakes.
        return descriptor

    def _not_a_run(self, reason: str) -> DangzeroError:
        return DangzeroError(
            f"{self.path} is not a run directory: {reason}",
            "Name a directory that `dangzero run --out DIR` or `dangzero env` wrote.",
        )


class _Versioned(Struct):
    format: int


def write_atomically(path: Path, data: bytes) -> None:
    """Write a file so that a reader, a kill or a full disk meets the old one or the new."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def append_line(path: Path, value: Struct) -> None:
    """Add a line of JSON, which a line before it that was cut short does not spoil."""
    with path.open("a+b") as file:
        end = file.tell()
        after_cut_line = end > 0 and os.pread(file.fileno(), 1, end - 1) != b"\n"
        file.write(b"\n" * after_cut_line + _encode(value))


def _encode(value: Struct, indent: int | None = None) -> bytes:
    # The standard library's encoder, as it keeps the surrogates that stand for stray bytes.
    return json.dumps(msgspec.to_builtins(value), indent=indent).encode() + b"\n"
