#!/usr/bin/python3
"""Kills, drains and adds nodes behind HAProxy, under load. No world may have two owners or lose a command.

All is on loopback, with docker/haproxy.cfg as it is but for the nodes' addresses.
"""

import argparse
import collections
import http.client
import json
import random
import re
import socket
import ssl
import subprocess
import tempfile
import threading
import time
import urllib.parse
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path

from harness import FALLING_BALL, PATIENCE, ROOT, TUMBLE, Response, Server, environment, wait_until

TOKEN = "the token of a fleet that is under test"
SLOTS = 4
MOST_WORLDS = 10


class Fleet(ExitStack):
    """`nodes` holds those that are running, by slot."""

    def __init__(self, size=3):
        super().__init__()
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.port = self._reserve_port()
        self.ports = [(self._reserve_port(), self._reserve_port()) for _ in range(SLOTS)]
        self.url = f"https://127.0.0.1:{self.port}"
        self.nodes = {}
        try:
            for slot in range(size):
                self.start(slot)
            self._start_proxy()
        except BaseException:
            self.close()
            raise

    def _reserve_port(self):
        """A socket that does not listen keeps its port from strangers while a node is down."""
        holder = self.enter_context(socket.socket())
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        return holder.getsockname()[1]

    def _start_proxy(self):
        certificate, configuration = self.folder / "tls.crt", self.folder / "haproxy.cfg"
        command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
        command += ["-subj", "/CN=fleet"]
        command += ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", self.folder / "tls.key", "-out", certificate]
        subprocess.run(command, capture_output=True, check=True)
        self.tls = ssl.create_default_context(cafile=certificate)
        text = (ROOT / "docker" / "haproxy.cfg").read_text()
        text = re.sub(r"^resolvers .*\n(    .*\n)+|^    default-server resolvers.*\n", "", text, flags=re.MULTILINE)
        text = re.sub(r'"tumble-(\d)\S+"', lambda found: f"127.0.0.1:{self.ports[int(found[1])][0]}", text)
        configuration.write_text(text.replace("inter 1s", "inter 100ms").replace("maxconn 20000", "maxconn 200"))
        settings = {"FLEET_BIND": f"127.0.0.1:{self.port}", "FLEET_CERTIFICATE": str(certificate)}
        log = self.enter_context((self.folder / "haproxy.log").open("w"))
        command = ["haproxy", "-db", "-f", configuration]
        search = {"PATH": environment()["PATH"] + ":/usr/sbin"}
        proxy = self.enter_context(subprocess.Popen(command, env=settings | search, stdout=log, stderr=log))
        self.callback(proxy.kill)
        wait_until(lambda: proxy.poll() is not None or self.request("GET", "/readyz").status == 200)
        assert proxy.poll() is None, Path(log.name).read_text()

    def start(self, slot):
        settings = {"TUMBLE_PUBLIC_URL": self.url_of(slot), "TUMBLE_THREADS": "1"}
        node = Server("--data", self.folder / str(slot), token=TOKEN, env=settings, ports=self.ports[slot])
        self.nodes[slot] = self.enter_context(node)

    def kill(self, slot):
        self.nodes.pop(slot).kill()

    def url_of(self, slot):
        return f"{self.url}/nodes/tumble-{slot}"

    def request(self, method, url, body=None, headers=None):
        """Through the proxy. A lost connection is a 502, as one behind the proxy is."""
        assert url.startswith(("/", f"{self.url}/")), url
        headers = {"Authorization": f"Bearer {TOKEN}"} | (headers or {})
        with closing(http.client.HTTPSConnection("127.0.0.1", self.port, timeout=PATIENCE, context=self.tls)) as proxy:
            try:
                proxy.request(method, url.removeprefix(self.url), body and json.dumps(body).encode(), headers)
                response = proxy.getresponse()
                return Response(response.status, response.headers, response.read())
            except (ConnectionError, ssl.SSLEOFError, http.client.IncompleteRead):
                return Response(502, {}, b"")

    def place(self, world, query=""):
        """Returns the node that the proxy gave it to. On a busy machine, none may have passed its last check."""

        def attempt():
            response = self.request("PUT", f"/v1/worlds/{world}?{query}", FALLING_BALL)
            assert response.status in (201, 503), response
            return response.status == 201 and response.json["node"]

        return wait_until(attempt)

    def wait_for_a_turn(self, slot):
        """Until the proxy gives that node a new world."""

        def is_used():
            owner = self.place("probe")["url"]
            assert self.request("DELETE", f"{owner}/v1/worlds/probe").status == 200
            return owner == self.url_of(slot)

        wait_until(is_used)

    def drain(self, slot, *words):
        """The process of `tumble drain`. A number among the words stands for that node."""
        words = [f"tcp://127.0.0.1:{self.ports[word][1]}" if isinstance(word, int) else word for word in (slot, *words)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([TUMBLE, "drain", *words], env=environment({"TUMBLE_TOKEN": TOKEN}), **pipes)

    def drain_fully(self, slot, *words):
        with self.drain(slot, *words) as courier:
            moves, complaint = courier.communicate(timeout=PATIENCE)
        assert courier.returncode == 0, complaint
        return len(moves.splitlines())

    def worlds(self):
        """Each that a running node lists, as (slot, WorldInfo)."""
        return [(slot, each) for slot, node in self.nodes.items() for each in node.call("GET", "/v1/worlds")["worlds"]]


class Writer:
    """Adds numbered bodies to one running world, and sends each again by its key until it is acknowledged."""

    def __init__(self, fleet, name, url, seed):
        self.fleet, self.name, self.url = fleet, name, url
        self.random = random.Random(seed)
        self.acknowledged = []
        self.repeats = 0

    def write(self):
        number = len(self.acknowledged)
        body = {"name": f"mark {number}", "type": "static"}
        batch = {"commands": [{"create_body": body}], "idempotency_key": f"key {number}"}
        answer = self.send(batch)
        if self.random.random() < 0.2:  # as if the reply had been lost
            self.repeats += 1
            assert self.send(batch) == answer
        self.acknowledged.append((answer["results"][0]["body_id"], body["name"]))

    def send(self, batch):
        """It knocks at other nodes too, where a second owner would take the command."""
        path = f"/v1/worlds/{self.name}/commands"
        deadline = time.monotonic() + PATIENCE
        while True:
            url = (
                self.fleet.url_of(self.random.choice(list(self.fleet.nodes)))
                if self.random.random() < 0.3
                else self.url
            )
            response = self.fleet.request("POST", url + path, batch)
            if response.status == 200:
                self.url = url
                return response.json
            assert response.status in (307, 404, 502, 503), (self.name, response)
            assert time.monotonic() < deadline, (self.name, response)
            if response.status == 307:
                self.url = response.headers["Location"].removesuffix(path)
            time.sleep(0.01)

    def run(self, over):
        while not over.wait(0.02):
            self.write()


class Trial:
    def __init__(self, fleet, pool, seed):
        self.fleet, self.pool, self.random = fleet, pool, random.Random(seed)
        self.over = threading.Event()
        self.writers, self.jobs = [], []
        self.counts = collections.Counter()

    def create(self):
        """Returns the slot that the proxy gave it to."""
        name = f"world-{len(self.writers)}"
        writer = Writer(self.fleet, name, self.fleet.place(name)["url"], self.random.random())
        self.writers.append(writer)
        self.jobs.append(self.pool.submit(writer.run, self.over))
        return int(urllib.parse.urlsplit(writer.url).path.rsplit("-", 1)[1])

    def audit(self):
        """While no courier runs, nothing moves, so the nodes' lists are of one moment."""
        worlds = [world for _, world in self.fleet.worlds()]
        owners = collections.Counter(world["name"] for world in worlds if "handover" not in world)
        assert max(owners.values(), default=0) <= 1, owners
        assert {world["name"] for world in worlds} == {writer.name for writer in self.writers}
        for job in self.jobs:
            assert not job.done(), job.result()
        return [world for world in worlds if "handover" in world]

    def let_all_write(self):
        marks = [(writer, len(writer.acknowledged)) for writer in self.writers]
        wait_until(lambda: any(job.done() for job in self.jobs) or all(len(w.acknowledged) > n for w, n in marks))

    def crash(self):
        slot = self.random.choice(sorted(self.fleet.nodes))
        self.fleet.kill(slot)
        self.fleet.start(slot)
        self.counts["kills"] += 1

    def drain(self):
        """The source, a target or the courier dies somewhere in it, and a second run finishes it."""
        held = collections.Counter(slot for slot, _ in self.fleet.worlds())
        source, count = held.most_common(1)[0]
        targets = self.random.sample(sorted(set(self.fleet.nodes) - {source}), self.random.randint(1, 2))
        victim = self.random.choice([source, targets[0], None])
        with self.fleet.drain(source, *targets, "--reconnect=0") as courier:
            told = [courier.stdout.readline() for _ in range(self.random.randrange(1, max(count, 2)))]
            time.sleep(self.random.uniform(0, 0.01))
            courier.kill() if victim is None else self.fleet.kill(victim)
            self.counts["moves"] += len([line for line in told + courier.stdout.readlines() if line])
        if victim is not None:
            self.fleet.start(victim)
        self.counts["drains"] += 1
        self.counts["hand-overs cut short"] += len(self.audit())
        self.counts["moves"] += self.fleet.drain_fully(source, *targets)
        assert source not in dict(self.fleet.worlds())
        assert self.fleet.request("GET", f"{self.fleet.url_of(source)}/readyz").status == 503
        if len(self.writers) < MOST_WORLDS:
            assert self.create() != source
        self.fleet.drain_fully(source, "--cancel")

    def add_node(self):
        self.fleet.start(SLOTS - 1)
        self.fleet.wait_for_a_turn(SLOTS - 1)

    def verify(self):
        self.over.set()
        for job in self.jobs:
            job.result()
        owners = {world["name"]: slot for slot, world in self.fleet.worlds()}
        for writer in self.writers:
            marks = self.fleet.nodes[owners[writer.name]].state(writer.name)["bodies"][2:]
            assert [(body["id"], body["name"]) for body in marks] == writer.acknowledged, writer.name
            self.counts.update(commands=len(marks), repeats=writer.repeats)


def run(rounds, seed):
    """Returns counts of what was done."""
    with Fleet() as fleet, ThreadPoolExecutor(MOST_WORLDS) as pool:
        trial = Trial(fleet, pool, seed)
        try:
            for slot in range(3):
                fleet.wait_for_a_turn(slot)
                trial.create()
                trial.create()
            for number in range(rounds):
                if number == rounds // 2:
                    trial.add_node()
                trial.crash() if number % 3 == 1 else trial.drain()
                trial.let_all_write()
                assert not trial.audit()
            trial.verify()
        finally:
            trial.over.set()
    return trial.counts


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=150, help="of which two in three are drains")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    print(", ".join(f"{count} {what}" for what, count in run(options.rounds, options.seed).items()))
