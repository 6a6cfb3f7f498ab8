"""Two real threaded programs that allocate much, in every mode, by elapsed time."""

import hashlib
import random
import re
import subprocess
import tempfile
from pathlib import Path
from statistics import median

from tests.bench import timing
from tests.bench.figures import amount, ratio, table, times, yes_or_no
from tests.bench.tools import COMPARED, BenchError, Job, run, start
from tests.real.servers import LOOPBACK, free_port, is_listening
from tests.support import wait_until

THREADS = 2
HOSTS = 2000
SECONDS = 2
SOURCE_FILES = 8
CLASSES_IN_A_FILE = 12


def measure(plan):
    tools = plan.among(*COMPARED)
    startup = timing.startups(tools)
    rounds = {"server": {}, "tool": {}}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        _write_sources(folder, plan.scaled(SOURCE_FILES))
        for repeat in range(plan.repeats):
            for tool in tools:
                served = _serve(tool, folder, plan.scaled(SECONDS))
                rounds["server"].setdefault(tool.name, []).append(served)
                earlier = rounds["tool"].setdefault(tool.name, [])
                if not repeat or sum(each["wall"] for each in earlier) < timing.ENOUGH_SECONDS:
                    earlier.append(_document(tool, folder, startup[tool.name]["wall"]))
    return {
        program: {
            tool: {
                "wall": median(each["wall"] for each in its),
                "same_output": {each["output"] for each in its} == {runs["native"][0]["output"]},
                "allocations": its[0].get("allocations"),
            }
            for tool, its in runs.items()
        }
        for program, runs in rounds.items()
    }


def tables(figures):
    columns = {tool.name: tool.heading for tool in COMPARED if tool.name in figures["tool"]}
    natives = {
        "server": ("PowerDNS under dnsperf", "µs a query", 1e6),
        "tool": ("Doxygen", "s", 1),
    }
    lines = [
        [
            label,
            f"{amount(scale * figures[program]['native']['wall'])} {unit}",
            *(times(ratio(figures[program], tool, measure="wall")) for tool in columns),
            yes_or_no(all(each["same_output"] for each in figures[program].values())),
        ]
        for program, (label, unit, scale) in natives.items()
    ]
    headings = [f"Elapsed time, {THREADS} threads", "native", *columns.values(), "same output"]
    return {"threaded": table(headings, lines)}


def targets(_figures):
    return []


def _write_sources(folder, count):
    rng = random.Random(1)
    (folder / "src").mkdir()
    for file in range(count):
        lines = [f"namespace part{file} {{"]
        for number in range(CLASSES_IN_A_FILE):
            lines.append(f"/** Keeps the {number}th tally. */ class Tally{number} {{ public:")
            for member in range(rng.randrange(4, 16)):
                lines.append(
                    f"/** Adds to it. @param step how much @return the sum */\n"
                    f"int add{member}(int step) {{ return total += step * {member}; }}"
                )
            lines.append("int total; };")
        (folder / f"src/part{file}.hpp").write_text("\n".join([*lines, "}\n"]))
    settings = {"INPUT": "src", "NUM_PROC_THREADS": THREADS, "GENERATE_TAGFILE": "tags"}
    settings |= {"QUIET": "YES", "GENERATE_LATEX": "NO", "HAVE_DOT": "NO", "SOURCE_BROWSER": "YES"}
    (folder / "Doxyfile").write_text("".join(f"{k} = {v}\n" for k, v in settings.items()))


def _document(tool, folder, startup):
    finished = run(tool, Job(["doxygen"], folder))
    # The threads finish in any order.
    tags = b"".join(sorted((folder / "tags").read_bytes().splitlines()))
    output = hashlib.sha256(tags).hexdigest()
    return {"wall": finished.wall - startup, "output": output, **timing.counted(finished)}


def _name_server(folder, port):
    hosts = [f"host{number}" for number in range(HOSTS)]
    (folder / "zone").write_text(
        "$TTL 60\n@ SOA ns keeper 1 60 60 60 60\n@ NS ns\n"
        + "".join(f"{host} A {LOOPBACK}\n" for host in ("ns", *hosts))
    )
    (folder / "queries").write_text("".join(f"{host}.bench.test A\n" for host in hosts))
    (folder / "named.conf").write_text(
        f'zone "bench.test" {{ type native; file "{folder}/zone"; }};'
    )
    settings = {"launch": "bind", "bind-config": folder / "named.conf", "socket-dir": folder}
    settings |= {"local-address": LOOPBACK, "local-port": port, "receiver-threads": THREADS}
    # Without its caches it builds each answer, and without the suffix it calls no other host.
    settings |= {"distributor-threads": 1, "cache-ttl": 0, "query-cache-ttl": 0}
    settings |= {"security-poll-suffix": "", "loglevel": 2}
    return Job(
        ["/usr/sbin/pdns_server", "--no-config", *(f"--{k}={v}" for k, v in settings.items())]
    )


def _ask(folder, port, *limits):
    load = ["dnsperf", "-s", LOOPBACK, "-p", str(port), "-d", folder / "queries", "-q", "32"]
    return subprocess.check_output([*load, *limits], text=True)


def _serve(tool, folder, seconds):
    port = free_port()
    with start(tool, _name_server(folder, port)) as server:
        wait_until(lambda: server.has_ended() or is_listening(port))
        if server.has_ended():
            server.finish()
        _ask(folder, port, "-n", "1", "-t", "30")  # it has loaded the zone once this returns
        output = _ask(folder, port, "-l", str(seconds))
    codes = re.search(r"Response codes: +(\w+) \d+ \(100", output)
    if not codes or codes[1] != "NOERROR":
        raise BenchError(f"queries failed:\n{output}")
    rate = float(re.search(r"Queries per second: +(\S+)", output)[1])
    return {"wall": 1 / rate, "output": codes[1]}
