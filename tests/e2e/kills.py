#!/usr/bin/python3
"""Kills a server at random moments under load, and checks what comes back against a server that was never broken.

One world is paused and stepped, and the other runs. In some rounds the disk also fails for a while.
"""

import argparse
import http.client
import random
import re
import resource
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

from harness import GROUND, Server, ball

MOST_LOST_TICKS = 15  # a quarter of a second
SCENE = {
    "bodies": [GROUND, *(ball(f"b{i}", (0.3 * (i % 3), 1 + 1.1 * i, 0.2 * (i % 2))) for i in range(12))],
    "joints": [{"type": "distance", "body_a": f"b{i}", "anchor": [0, 1 + 1.1 * i, 0], "anchor_b": [0, 3, 1]}
               for i in range(4)],
}  # fmt: skip


def break_disk(server, is_broken=True):
    """Fails every write past a file's first 4 KiB, which is every write to a store."""
    limit = 4096 if is_broken else resource.RLIM_INFINITY
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))


class Client:
    """Sends each request until it is acknowledged. No command could be applied twice, or be lost, without a trace."""

    def __init__(self, world, seed):
        self.world, self.chance = world, random.Random(seed)
        self.count = self.refusals = self.seen_tick = 0
        self.pending = self.last = None
        self.acknowledged = []  # those that the unbroken server has yet to be given

    def invent(self):
        chance, number = self.chance, self.count
        commands = [
            {"apply_impulse": {"body": f"b{chance.randrange(12)}", "impulse": [chance.uniform(-99, 99), 99, 0]}}
        ]
        commands.append({"create_body": ball(f"new{number}", (chance.uniform(-2, 2), 0.5, 3))})
        commands += [{"remove_body": {"body": f"new{number - 5}"}}] if number >= 5 else []
        route = f"step?ticks={chance.choice([0, 1, 1, 3, 150])}" if self.world == "paused" else "commands"
        return f"/v1/worlds/{self.world}/{route}", {"commands": commands, "idempotency_key": str(number)}

    def send(self, server):
        self.pending = self.pending or self.invent()
        response = server.request("POST", *self.pending)
        if response.status == 503:
            self.refusals += 1
            time.sleep(0.01)
            return
        assert response.status == 200, response.body
        self.last = (self.pending, response.json)
        self.acknowledged.append(self.last)
        self.pending = None
        self.count += 1

    def load(self, server):
        try:
            while True:
                self.send(server)
                if self.world == "running" and self.chance.random() < 0.1:
                    for _ in range(self.chance.randrange(40)):  # only ticks, which no reply waits for
                        self.seen_tick = server.state(self.world)["tick"]
                        time.sleep(0.01)
        except (OSError, http.client.HTTPException):
            pass

    def catch_up(self, unbroken):
        for request, reply in self.acknowledged:
            if self.world == "running":
                self.state_at(unbroken, reply["tick"])
            assert unbroken.call("POST", *request) == reply, f"{request} was answered otherwise"
        self.acknowledged.clear()

    def state_at(self, unbroken, tick):
        return unbroken.step(self.world, tick - unbroken.state(self.world)["tick"])

    def check(self, server, unbroken):
        """Returns how many ticks were lost."""
        tick, how = re.search(rf'"{self.world}" is back at tick (\d+), (\w+)', server.log()).groups()
        lost = max(self.seen_tick - int(tick), 0)
        assert how == self.world and lost <= MOST_LOST_TICKS, f"{self.world}: back {how}, {lost} ticks short"
        warnings = [line for line in server.log().splitlines() if "warning" in line and "keep pace" not in line]
        assert not warnings, warnings
        self.seen_tick = 0
        recovered = server.state(self.world)
        if self.last:
            assert server.call("POST", *self.last[0]) == self.last[1], "a repeated request had another answer"
        self.catch_up(unbroken)

        # The request that was on its way is there whole, or not at all.
        before = unbroken.state(self.world)
        self.send(server)
        self.catch_up(unbroken)
        assert self.world == "running" or recovered in (before, unbroken.state(self.world)), "half a request came back"
        state = server.state(self.world)
        self.send(server)  # so that the tick of that state is on disk
        assert self.state_at(unbroken, state["tick"]) == state, f"{self.world}: another state at tick {state['tick']}"
        return lost


def run(kills, seed):
    chance = random.Random(seed)
    clients = [Client("paused", seed), Client("running", seed + 1)]
    most_lost = broken_rounds = 0
    with tempfile.TemporaryDirectory() as folder, Server() as unbroken, ThreadPoolExecutor() as threads:
        flags = ("--data", folder, "--history-seconds", 4)
        server = Server(*flags)
        try:
            for client in clients:
                unbroken.put(client.world, SCENE)
                server.put(client.world, SCENE, f"paused={str(client.world == 'paused').lower()}")
            for kill in range(kills):
                loads = [threads.submit(client.load, server) for client in clients]
                time.sleep(chance.uniform(0, 0.4))
                if kill % 3 == 1:
                    broken_rounds += 1
                    break_disk(server)
                    time.sleep(chance.uniform(0.1, 0.4))
                    break_disk(server, is_broken=kill % 2 == 0)
                    time.sleep(chance.uniform(0, 0.4))
                server.kill()
                for load in loads:
                    load.result()
                server = Server(*flags)
                most_lost = max(most_lost, *(client.check(server, unbroken) for client in clients))
        finally:
            server.stop()
    return {
        "kills": kills,
        "with write failures": broken_rounds,
        "acknowledged": sum(client.count for client in clients),
        "refused": sum(client.refusals for client in clients),
        "most ticks lost": most_lost,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    print(", ".join(f"{name}: {count}" for name, count in run(options.kills, options.seed).items()))
