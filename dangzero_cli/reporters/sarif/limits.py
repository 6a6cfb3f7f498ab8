"""Keeping a log within what GitHub's code scanning takes. It rejects a larger file whole."""

import gzip
from collections.abc import Callable

from dangzero_cli.model.text import plural
from dangzero_cli.reporters.sarif.parts import Json

MOST_RESULTS = 25_000
MOST_COMPRESSED_BYTES = 10_000_000
_SEE = "to stay within GitHub's limits; `dangzero report json` has everything"


def fit(
    count: int,
    encode: Callable[[list[Json], list[str]], bytes],
    result: Callable[[int, bool], Json],
) -> bytes:
    """The log of `count` findings: whole, or else without stacks, or else of the gravest only.

    `result(index, with_stacks)` makes a result, and `encode(results, notes)` the log.
    """
    kept, with_stacks = min(count, MOST_RESULTS), True
    while True:
        notes = [] if with_stacks else [f"The stacks are left out {_SEE}."]
        if kept < count:
            notes.append(f"The last {plural(count - kept, 'finding')} are left out {_SEE}.")
        log = encode([result(index, with_stacks) for index in range(kept)], notes)
        if len(log) <= MOST_COMPRESSED_BYTES or _compressed(log) <= MOST_COMPRESSED_BYTES:
            return log
        if not kept:
            return log
        kept, with_stacks = kept if with_stacks else kept // 2, False


def _compressed(log: bytes) -> int:
    return len(gzip.compress(log, compresslevel=6))  # gzip's default
