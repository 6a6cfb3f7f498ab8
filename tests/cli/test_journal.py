"""Reading a journal whose writers are slow, or were killed."""

import json
import os
import random

import pytest

from dangzero_cli.runs.journal import Journal, create_journal

HEADER_BYTES = 8192
USED_AT = 16


@pytest.mark.parametrize("seed", range(20))
def test_each_whole_event_is_read_once_whatever_the_order_of_writes(tmp_path, seed):
    chance = random.Random(seed)
    create_journal(tmp_path / "journal", watched=True)
    journal = Journal(tmp_path / "journal")
    writers, whole, seen, used = [], {}, [], 0
    with open(journal.path, "r+b", buffering=0) as file:
        for number in range(12):
            event = {"event": "warning", "pid": number, "message": 'a {"b": 1}\n'}
            line = json.dumps(event).encode() + b"\n"
            if chance.random() < 0.3:
                written = line[: chance.randrange(len(line))]
            else:
                written, whole[used] = line, number
            writers.append((used, written, 0))
            used += len(line)
            os.pwrite(file.fileno(), used.to_bytes(8, "little"), USED_AT)
            while writers and (number == 11 or chance.random() < 0.7):
                at, text, done = writers.pop(chance.randrange(len(writers)))
                done += chance.randrange(1, 60)
                os.pwrite(file.fileno(), text[:done], HEADER_BYTES + at)
                writers += [(at, text, done)] if done < len(text) else []
                seen += [(at, event.pid) for at, event in journal.new_events().items()]

    assert sorted(seen) == sorted(whole.items())
    assert journal.torn == (len(whole) < 12)
