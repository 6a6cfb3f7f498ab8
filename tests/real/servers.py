"""Real servers on loopback: how to start each, and a client's session that checks its answers."""

import os
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

from tests.real.toolchains import SOURCES
from tests.support import wait_until

LOOPBACK = "127.0.0.1"
TIMEOUT = 120


def free_port():
    with socket.create_server((LOOPBACK, 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex((LOOPBACK, port)) == 0


def client_output(*command):
    return subprocess.check_output(list(map(str, command)), text=True, timeout=TIMEOUT)


class Nginx:
    """Two workers under wrk. The workers drop to another user if the master is root."""

    def __init__(self, folder, port):
        self.port = port
        configuration = folder / "nginx.conf"
        configuration.write_text((SOURCES / "nginx.conf").read_text().replace("PORT", str(port)))
        self.command = ["/usr/sbin/nginx", "-e", "stderr", "-p", folder, "-c", configuration]

    def get(self, path):
        connection = HTTPConnection(LOOPBACK, self.port, timeout=TIMEOUT)
        connection.request("GET", path)
        with connection.getresponse() as response:
            return response.read()

    def use(self):
        url = f"http://{LOOPBACK}:{self.port}/echo/load"
        load = client_output("wrk", "-t1", "-c8", "-d1s", f"--timeout={TIMEOUT}s", url)
        assert "requests in" in load
        assert "Socket errors" not in load
        assert "Non-2xx" not in load
        assert self.get("/relay/hello") == b"you said hello"
        assert self.get("/echo/tripwire") == b"you said tripwire"


class Redis:
    """A background save, which must hold the data as of the fork while the parent changes it."""

    KEYS = 20_000

    def __init__(self, folder, port):
        self.port = port
        self.command = [
            *("redis-server", "--bind", LOOPBACK, "--port", port, "--save", ""),
            *("--dir", folder, "--dbfilename", "tripwire.rdb", "--enable-debug-command", "yes"),
        ]

    def ask(self, *words):
        return client_output("redis-cli", "-h", LOOPBACK, "-p", self.port, *words).strip()

    def use(self):
        self.ask("debug", "populate", self.KEYS)
        saved = self.ask("debug", "digest")
        assert self.ask("bgsave") == "Background saving started"
        self.ask("eval", "for i = 0, 5000 do redis.call('set', 'key:' .. i, 'changed') end", 0)
        assert self.ask("debug", "digest") != saved
        wait_until(lambda: "rdb_bgsave_in_progress:0" in self.ask("info", "persistence"))
        assert "rdb_last_bgsave_status:ok" in self.ask("info", "persistence")
        assert self.ask("debug", "reload", "nosave") == "OK"
        assert self.ask("dbsize") == str(self.KEYS)
        assert self.ask("debug", "digest") == saved


class Memcached:
    """Four worker threads, and eight clients at once."""

    def __init__(self, _folder, port):
        self.port = port
        user = ["-u", "nobody"] if os.geteuid() == 0 else []
        self.command = ["memcached", "-l", LOOPBACK, "-p", port, "-t", 4, *user]

    def store_and_fetch(self, client):
        with socket.create_connection((LOOPBACK, self.port), TIMEOUT) as connection:
            answers = connection.makefile("rb")
            for number in range(1, 100):
                key = f"{client}-{number}"
                value = key * number * 20
                request = f"set {key} 0 0 {len(value)}\r\n{value}\r\nget {key}\r\n"
                expected = f"STORED\r\nVALUE {key} 0 {len(value)}\r\n{value}\r\nEND\r\n"
                connection.sendall(request.encode())
                assert answers.read(len(expected)).decode() == expected

    def use(self):
        with ThreadPoolExecutor(8) as clients:
            list(clients.map(self.store_and_fetch, [*range(7), "tripwire"]))
