"""Two IDEs' ways of talking to a debugger: GDB/MI and the Debug Adapter Protocol."""

import json
import subprocess
from itertools import count

from pygdbmi.gdbmiparser import parse_response

from tests.gdb.driver import NO_DEBUG_FILES
from tests.support.cli import DANGZERO

FRONT = DANGZERO.with_name("dangzero-gdb")


class _Client:
    def __init__(self, dangzero, *arguments, env=None):
        self.console = ""
        self._numbers = count(1000)
        self.debugger = subprocess.Popen(
            [FRONT, "-nx", "-iex", NO_DEBUG_FILES, *map(str, arguments)],
            env=dangzero.environment | (env or {}),
            cwd=dangzero.cwd,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        if failure:
            self.debugger.terminate()
        self.debugger.communicate()
        assert "Python Exception" not in self.console, self.console
        assert failure or self.debugger.returncode == 0


class MiClient(_Client):
    """`stops` has those that nobody has waited for yet; `processes`, the live thread groups."""

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.stops, self.processes, self.was_ever_empty = [], {}, False

    def ask(self, command):
        token = next(self._numbers)
        self.debugger.stdin.write(f"{token}{command}\n".encode())
        while (record := self._read())["type"] != "result":
            pass
        assert (record["token"], record["message"] == "error") == (token, False), record
        return record["payload"]

    def resume(self, command):
        """The stop that follows."""
        assert not self.stops
        self.ask(command)
        while not self.stops:
            self._read()
        return self.stops.pop()

    def _read(self):
        line = self.debugger.stdout.readline()
        assert line, self.console
        record = parse_response(line.decode(errors="replace").rstrip())
        message, payload = record["message"], record["payload"]
        if record["type"] in ("console", "log"):
            self.console += payload
        elif message == "stopped":
            self.stops.append(payload)
        elif message == "thread-group-started":
            assert payload["id"] not in self.processes
            self.processes[payload["id"]] = payload["pid"]
        elif message == "thread-group-exited":
            del self.processes[payload["id"]]
            self.was_ever_empty |= not self.processes
        return record


class DapClient(_Client):
    """`events` has those that nobody has waited for yet."""

    def __init__(self, dangzero, *arguments, **options):
        super().__init__(dangzero, "--interpreter=dap", *arguments, **options)
        self.events = []

    def send(self, command, **arguments):
        number = next(self._numbers)
        request = {"seq": number, "type": "request", "command": command, "arguments": arguments}
        body = json.dumps(request).encode()
        self.debugger.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        return number

    def ask(self, command, **arguments):
        number = self.send(command, **arguments)
        while (message := self._read()).get("request_seq") != number:
            pass
        assert message["success"], message
        return message.get("body")

    def wait_for(self, event):
        while not (found := [each for each in self.events if each["event"] == event]):
            self._read()
        self.events.remove(found[0])
        return found[0].get("body")

    def wait_for_words(self, words):
        while words not in self.console:
            self._read()

    def _read(self):
        header = self.debugger.stdout.readline()
        assert header.startswith(b"Content-Length: "), (header, self.console)
        self.debugger.stdout.readline()
        body, size = b"", int(header.split()[1])
        while len(body) < size:
            body += self.debugger.stdout.read(size - len(body))
        message = json.loads(body)
        if message.get("event") == "output":
            self.console += message["body"]["output"]
        elif message["type"] == "event":
            self.events.append(message)
        return message
