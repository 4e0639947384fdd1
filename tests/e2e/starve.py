#!/usr/bin/python3
"""Fails a server's allocations, one place after another, throughout each errand of workload.py.

The errand may fail, but must not hang. Another client and its world must notice nothing, nothing may be left behind,
and the errand's own world must go on, with a history that still leads to its state.
"""

import argparse
import http.client
import tempfile
from collections import Counter

from faults import FaultyServer
from games import SECRET
from harness import FALLING_BALL, wait_until
from sessions import Tcp
from workload import ERRANDS, Visit, ask

FOR_EVER = 2**40
IDLE = {"connections": 2, "subscribers": 1, "players": 0, "uploads": 0, "buffered_bytes": 0, "worlds": 1}

# How a refusal or a closed connection shows in an errand. A time-out is none of them.
SETBACKS = (AssertionError, ConnectionError, http.client.HTTPException, IndexError, ValueError)


def check_world(visit):
    """It may take a moment to come back. Its history must lead to its state."""
    server = visit.server
    pause = {"commands": [{"pause": {}}]}
    if wait_until(lambda: {server.request("POST", visit.path + "/commands", pause).status} - {503}) != {404}:
        state = server.step(visit.world)
        assert visit.call("GET", f"/state?tick={state['tick']}")["hash"] == state["hash"], "its history is astray"


def attempt(server, errand, after, count):
    """Returns the outcome, and the allocations that the errand asked for."""
    visit = Visit(server, "starved")
    if errand is not Visit.upload:
        visit.upload()
    outcome, start = "done", server.plan.count
    with server.failing(after, count):
        try:
            errand(visit)
        except SETBACKS:
            outcome = "refused"
    asked = server.plan.count - start
    wait_until(lambda: server.metric("connections") == IDLE["connections"] and server.metric("uploads") == 0)
    check_world(visit)
    for world in ("starved", "starved-copy"):
        assert server.request("DELETE", f"/v1/worlds/{world}").status in {200, 404}
    wait_until(lambda: server.request("GET", "/readyz").status == 200)
    wait_until(lambda: IDLE.items() <= server.metrics().items())
    return outcome, asked


def starve(errands, places, count):
    """Yields each errand's outcomes, for up to `places` evenly spread allocations at which `count` in a row fail."""
    with (
        tempfile.TemporaryDirectory() as folder,
        FaultyServer("--data", folder, "--threads", 2, token=SECRET) as server,
        Tcp(server) as bystander,
    ):
        server.put("other", FALLING_BALL)
        Visit(server, "other").join(bystander)
        for errand in errands:
            outcome, total = attempt(server, errand, 0, 0)
            assert outcome == "done", errand
            outcomes = Counter()
            for after in sorted({total * (2 * i + 1) // (2 * places) for i in range(places)}):
                try:
                    outcomes[attempt(server, errand, after, count)[0]] += 1
                    ask(bystander, world="other", step_world={})
                except Exception as error:
                    error.add_note(f"in {errand.__name__}, after {after} of {total} allocations")
                    raise
            yield errand.__name__, outcomes


if __name__ == "__main__":
    by_name = {errand.__name__: errand for errand in ERRANDS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("errands", nargs="*", default=list(by_name))
    parser.add_argument("--places", type=int, default=100, help="in each errand")
    parser.add_argument("--lasting", action="store_true", help="fail all allocations for a while, and not just one")
    options = parser.parse_args()
    chosen = [by_name[name] for name in options.errands]
    for name, outcomes in starve(chosen, options.places, FOR_EVER if options.lasting else 1):
        print(f"{name}:", ", ".join(f"{outcome} {times}" for outcome, times in sorted(outcomes.items())), flush=True)
