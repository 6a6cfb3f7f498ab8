"""Published ports, and the way out. Every server here is the test's own, on loopback."""

import os
import random
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from dangzero_cli.launch import vm
from tests.support import wait_until
from tests.vm.support import free_port, program

LISTENING = "0A"


def listeners_on(port):
    """The addresses that the host listens on, as the kernel prints them."""
    tables = Path("/proc/net").glob("tcp*")
    rows = [line.split() for table in tables for line in table.read_text().splitlines()[1:]]
    return [row[1] for row in rows if row[1].endswith(f":{port:04X}") and row[3] == LISTENING]


def connect(place):
    """To a port of the loopback, or to a socket file."""
    if isinstance(place, int):
        return socket.create_connection(("127.0.0.1", place))
    client = socket.socket(socket.AF_UNIX)
    client.connect(str(place))
    return client


def echo(place, data):
    with connect(place) as client, ThreadPoolExecutor(1) as pool:
        answer = pool.submit(client.makefile("rb").read)
        client.sendall(data)
        client.shutdown(socket.SHUT_WR)
        return answer.result()


@pytest.mark.parametrize("address", ["127.0.0.1", "::1"])
def test_clients_reach_a_server_on_the_guests_loopback(kml, address):
    port = free_port()
    publish = f"{port}:8080" if address == "::1" else port
    server = (program("echo_server"), address, 8080 if address == "::1" else port)
    requests = [random.Random(size).randbytes(size) for size in (0, 1, 70_000, 2 << 20, *[99] * 12)]

    with kml.started("--publish", publish, *server) as cli, ThreadPoolExecutor(16) as pool:
        # The first clients connect before the guest is up.
        assert wait_until(lambda: listeners_on(port)) == [f"0100007F:{port:04X}"]
        assert list(pool.map(lambda data: echo(port, data), requests)) == requests
        cli.terminate()
        cli.wait()

    assert listeners_on(port) == []


def test_a_port_that_is_taken(kml):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = kml("--publish", port, "true")

    assert result.status == 125
    assert f"cannot publish port {port}: Address already in use" in result.stderr


def test_the_program_reaches_a_server_on_the_hosts_loopback(kml):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(120)
        script = f"echo from the guest >/dev/tcp/10.0.2.2/{server.getsockname()[1]}"
        with kml.started("bash", "-c", script), server.accept()[0] as client:
            assert client.makefile().readline() == "from the guest\n"


def test_a_server_in_the_background_lasts_as_long_as_the_block(guest):
    command = (str(program("echo_server")), "127.0.0.1", "2345")
    job = vm.Job(command=command, environment=dict(os.environ), stdio=(None, None, None))

    with vm.background(job, port=2345) as path:
        assert [echo(path, word) for word in (b"first", b"second")] == [b"first", b"second"]
        assert path.is_socket()
        assert path.parent.stat().st_mode & 0o777 == 0o700

    assert not path.parent.exists()
