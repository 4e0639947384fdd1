#!/usr/bin/python3
"""Keeps a server with a data folder busy, prints what it holds over time, and fails if that grows.

Worlds come and go under every errand of workload.py, while one runs throughout with a subscriber and changing bodies.
Each sample is taken between two rounds, when the server has the same worlds and clients as at the one before.
"""

import argparse
import itertools
import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from faults import FaultyServer
from games import SECRET
from harness import Server, is_sanitized, metrics_in, wait_until
from sessions import Tcp
from workload import ERRANDS, SCENE, Visit, ask

VISITORS = 3
SAMPLES = 20
MIB = 1 << 20

# How much each may grow, since the allocator and SQLite both take space in steps. The heap is what has been
# allocated and not freed. Resident memory also has the program's code, and the gaps that malloc keeps for reuse.
SLACK = {"heap MiB": 0.25, "resident MiB": 2, "descriptors": 0, "threads": 0, "disk MiB": 1}


def visit(server, world):
    visitor = Visit(server, world)
    for errand in ERRANDS:
        errand(visitor)


def tend(resident, subscriber):
    for errand in (Visit.change, Visit.play):
        errand(resident)
    resident.command({"resume": {}})
    ask(subscriber, ping={})


def metrics_if_idle(subscriber):
    """Asking by HTTP would take a descriptor."""
    metrics = metrics_in(ask(subscriber, get_status={}).status.metrics)
    return metrics["connections"] == 1 and metrics["buffered_bytes"] == 0 and metrics


def measure(server, subscriber, folder):
    """The cache of cooks is meant to grow until its own limit, so it is counted apart."""
    metrics = wait_until(lambda: metrics_if_idle(subscriber))
    process = Path(f"/proc/{server.process.pid}")
    cache = metrics["cook_cache_bytes"]
    resident = int((process / "statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")
    memory = {} if is_sanitized() else {"heap MiB": server.heap_bytes(), "resident MiB": resident}
    return {name: (size - cache) / MIB for name, size in memory.items()} | {
        "cache MiB": cache / MIB,
        "descriptors": len(list((process / "fd").iterdir())),
        "threads": len(list((process / "task").iterdir())),
        "disk MiB": sum(file.stat().st_size for file in Path(folder).iterdir()) / MIB,
        "requests": metrics["requests_total"],
        "cooks": metrics["cooks_total"],
    }


def soak(seconds, rest=0.0, samples=SAMPLES):
    """Yields samples at even times. After each round it rests for `rest` times as long as that took."""
    serve = Server if is_sanitized() else FaultyServer
    with (
        tempfile.TemporaryDirectory() as folder,
        serve("--data", folder, "--history-seconds", 5, "--threads", 2, token=SECRET) as server,
        ThreadPoolExecutor(VISITORS) as visitors,
        Tcp(server) as subscriber,
    ):
        server.put("resident", SCENE | {"sleep": False}, query="")
        resident = Visit(server, "resident")
        resident.join(subscriber, encoding="COMPACT")
        start, names = time.monotonic(), (f"w{i}" for i in itertools.count())
        for sample in range(1, samples + 1):
            is_due = False
            while not is_due:
                began = time.monotonic()
                visits = [visitors.submit(visit, server, next(names)) for _ in range(VISITORS)]
                resident.command({"pause": {}})
                tend(resident, subscriber)
                for done in visits:
                    done.result()
                time.sleep(rest * (time.monotonic() - began))
                is_due = time.monotonic() - start >= seconds * sample / samples
            yield {"seconds": time.monotonic() - start} | measure(server, subscriber, folder)


def growth(samples, names):
    """Compares the least of the second quarter with the least of the last. The first is left for warming up."""
    quarter = len(samples) // 4
    faults = []
    for name in names:
        early, late = (min(s[name] for s in part) for part in (samples[quarter:][:quarter], samples[-quarter:]))
        if late > early + SLACK[name]:
            faults.append(f"{name} grew from {early:.1f} to {late:.1f}")
    return faults


def main():
    parser = argparse.ArgumentParser(prog="./dev soak", description=__doc__)
    parser.add_argument("--seconds", type=float, default=1200)
    parser.add_argument("--rest", type=float, default=1, help="time idle for each second of work (default: 1)")
    options = parser.parse_args()
    samples = []
    for sample in soak(options.seconds, options.rest):
        if not samples:
            print(*(f"{name:>12}" for name in sample))
        print(*(f"{value:12.{2 if 'MiB' in name else 0}f}" for name, value in sample.items()), flush=True)
        samples.append(sample)
    sys.exit("; ".join(growth(samples, SLACK.keys() & samples[0].keys())) or 0)


if __name__ == "__main__":
    main()
