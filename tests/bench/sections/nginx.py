"""nginx with one worker, serving a 64-byte file to wrk on loopback."""

import re
import subprocess
import tempfile
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from statistics import median

from tests.bench import timing
from tests.bench.figures import Target, amount, coverage, protected_share, ratio, table, times
from tests.bench.tools import DETECT, FAST, NATIVE, PROGRAMS, BenchError, Job, bare_calls, start
from tests.real.servers import LOOPBACK, free_port, is_listening
from tests.support import wait_until

HEADINGS = {
    "native": "native",
    "floor": "glibc and a bare revocation call",
    "detect": "dangzero",
    "fast": "dangzero `--fast`",
}
PAGE = b"x" * 64
SECONDS = 2
CONNECTIONS = 32


def measure(plan):
    return compare((NATIVE, bare_calls(), DETECT, FAST), plan.repeats, plan.scaled(SECONDS))


def compare(tools, repeats, seconds):
    startup = timing.startups(tools)
    rounds = {tool.name: [] for tool in tools}
    for _ in range(repeats):
        for tool in tools:
            rounds[tool.name].append(_serve(tool, seconds, startup[tool.name]["cpu"]))
    return {
        name: its[0] | {key: median(each[key] for each in its) for key in ("rate", "cpu")}
        for name, its in rounds.items()
    }


def tables(figures):
    return {"nginx": served_table("nginx under wrk", figures, HEADINGS)}


def served_table(title, figures, labels):
    lines = [
        [
            label,
            amount(figures[tool]["rate"]),
            times(ratio(figures, tool, measure="rate")),
            f"{amount(1e6 * figures[tool]['cpu'])} µs",
            coverage(protected_share(figures[tool])) if "protected" in figures[tool] else "",
        ]
        for tool, label in labels.items()
        if tool in figures
    ]
    headings = ["requests a second", "against native", "server CPU a request", "protected"]
    return table([title, *headings], lines)


def targets(figures):
    if "fast" in figures:
        rate = ratio(figures, "fast", measure="rate")
        yield Target("`--fast`: nginx against native, requests a second", rate, "at least", 0.85)


def read_wrk(output):
    """The number of requests, and their rate. A server that fails fast must not look fast."""
    if "Socket errors" in output or "Non-2xx" in output:
        raise BenchError(f"requests failed:\n{output}")
    requests = re.search(r"(\d+) requests in", output)[1]
    return int(requests), float(re.search(r"Requests/sec:\s*(\S+)", output)[1])


def _serve(tool, seconds, startup):
    port = free_port()
    with tempfile.TemporaryDirectory() as folder, start(tool, _site(Path(folder), port)) as server:
        wait_until(lambda: server.has_ended() or is_listening(port))
        if server.has_ended():
            server.finish()
        _check_page(port)
        load = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", f"http://{LOOPBACK}:{port}/page"]
        requests, rate = read_wrk(subprocess.check_output(load, text=True))
        _check_page(port)
        server.child.terminate()
        finished = server.finish()
    return {"rate": rate, "cpu": (finished.cpu - startup) / requests, **timing.counted(finished)}


def _site(folder, port):
    (folder / "page").write_bytes(PAGE)
    # Root's worker becomes another user.
    folder.chmod(0o755)
    (folder / "page").chmod(0o644)
    settings = folder / "nginx.conf"
    settings.write_text((PROGRAMS / "nginx.conf").read_text().replace("PORT", str(port)))
    return Job(["/usr/sbin/nginx", "-e", "stderr", "-p", str(folder), "-c", str(settings)])


def _check_page(port):
    with closing(HTTPConnection(LOOPBACK, port)) as connection:
        connection.request("GET", "/page")
        if connection.getresponse().read() != PAGE:
            raise BenchError("nginx served the wrong page")
