"""multiprocessing with each start method, threads, and subprocess."""

import hashlib
import json
import multiprocessing
import os
import subprocess
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor


def digest(count):
    records = [{"id": number, "name": "x" * (number % 900)} for number in range(count)]
    return hashlib.sha256(json.dumps(records).encode()).hexdigest()[:12]


def shout(word):
    command = ["tr", "a-z", "A-Z"]
    return subprocess.run(command, input=word, capture_output=True, text=True, check=True).stdout


def whisper(word):
    with open(os.devnull, "w") as nowhere:
        return nowhere.write(word.lower())


if __name__ == "__main__":
    with ThreadPoolExecutor(3) as threads:
        print(*threads.map(shout, ["one", "two", "three"]))
    for method in ("fork", "spawn", "forkserver"):
        with ProcessPoolExecutor(2, multiprocessing.get_context(method)) as pool:
            print(method, *pool.map(digest, range(500, 2500, 500)))
            print(pool.submit(whisper, "TRIPWIRE").result())
