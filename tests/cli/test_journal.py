"""Reading a journal whose writers are slow, or were killed."""

import json
import os
import random
import sys

import pytest

from dangzero_cli.runs.journal import Journal, create_journal

EVENTS_AT = 8192 + 1024 * 256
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
                os.pwrite(file.fileno(), text[:done], EVENTS_AT + at)
                writers += [(at, text, done)] if done < len(text) else []
                seen += [(at, event.pid) for at, event in journal.new_events().items()]

    assert sorted(seen) == sorted(whole.items())
    assert journal.torn == (len(whole) < 12)


CRASH = '{"event":"crash","pid":1,"signal":11'
UNREADABLE = {
    "later event": '{"event":"snapshot","pid":1}',
    "later kind": '{"event":"finding","pid":1,"kind":"data-race"}',
    "endless nesting": CRASH + ',"x":' + "[" * 100_000,
    "endless time": CRASH + ',"time":Infinity}',
    "no such signal": CRASH + "000}",
    "NUL in a path": CRASH + r',"modules":{"1":{"path":"/\u0000"}}}',
}


@pytest.mark.parametrize("line", UNREADABLE.values(), ids=UNREADABLE)
def test_a_whole_event_that_cannot_be_read_is_not_called_cut_short(tmp_path, line):
    create_journal(tmp_path / "journal", watched=True)
    events = f"{line}\n{CRASH}}}\n".encode()
    with open(tmp_path / "journal", "r+b", buffering=0) as file:
        os.pwrite(file.fileno(), len(events).to_bytes(8, "little"), USED_AT)
        os.pwrite(file.fileno(), events, EVENTS_AT)
    journal = Journal(tmp_path / "journal")

    assert [event.signal for event in journal.new_events().values()] == [11]
    assert (len(journal.unknown), journal.torn) == (1, False)


def test_an_event_of_an_unknown_kind_fails_the_run(dangzero):
    append = f"""
import mmap, os
journal = mmap.mmap(os.open(os.environ["DANGZERO_JOURNAL"], os.O_RDWR), 0)
line = b'{UNREADABLE["later kind"]}' + bytes([10])
used = int.from_bytes(journal[{USED_AT} : {USED_AT} + 8], "little")
journal[{USED_AT} : {USED_AT} + 8] = (used + len(line)).to_bytes(8, "little")
journal[{EVENTS_AT} + used : {EVENTS_AT} + used + len(line)] = line
"""
    result = dangzero.run(sys.executable, "-c", append)

    assert result.status == 125, result
    assert "cannot read (the first: finding data-race)" in result.stderr
    assert "cut short" not in result.stderr
