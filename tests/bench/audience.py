"""Streams a scene from a real server to the clients of `tumble_crowd`, which checks a sample of what they get."""

import json
import math
import resource
import subprocess
from dataclasses import dataclass
from pathlib import Path

from engines import RunError
from parts import Json
from serving import Sample, Server
from setting import Setting

TICK_HZ = 60
COMPACT: Json = {"encoding": "compact"}

# What a compact stream promises by default.
PRECISION_METRES = 0.001
PRECISION_RADIANS = math.radians(0.1)


@dataclass(frozen=True)
class Client:
    transport: str  # "tcp" or "udp"
    terms: Json  # a Subscribe
    is_audited: bool = True

    def line(self) -> str:
        return f"{self.transport} {'audit' if self.is_audited else 'skim'} {json.dumps(self.terms)}\n"


@dataclass(frozen=True)
class Show:
    scene: Path
    clients: list[Client]
    ticks: int
    warmup_ticks: int = 0  # before anyone subscribes
    round_trip: float = 0  # seconds; this and the loss are of datagrams alone
    loss: float = 0  # each way


@dataclass(frozen=True)
class Takings:
    """One client's figures over the ticks."""

    received_bytes: int
    sent_bytes: int
    audited_poses: int
    metres: float  # the worst error on any axis
    radians: float


@dataclass(frozen=True)
class Outcome:
    clients: list[Takings]
    moves: int  # the sum over the ticks of the bodies that moved
    median_delay: float
    tail_delay: float  # the 99th percentile
    server: Sample  # its growth over the ticks
    grown_bytes: int  # of the server's resident memory, from before anyone subscribed


def ticks_for(whole: int, scale: float) -> int:
    """A small scale shortens a show, down to a second."""
    return max(round(whole * min(scale, 1)), TICK_HZ)


def check(show: Show, outcome: Outcome) -> None:
    if not any(takings.audited_poses for takings in outcome.clients):
        raise RunError(f"no pose of {show.scene.stem} was decoded")
    for client, takings in zip(show.clients, outcome.clients, strict=True):
        if takings.metres > PRECISION_METRES or takings.radians > PRECISION_RADIANS:
            error = f"{1000 * takings.metres:g} mm and {math.degrees(takings.radians):g} degrees"
            raise RunError(f"a pose of {show.scene.stem} was off by {error} for {client.line().strip()}")


def attend(setting: Setting, server: Server, show: Show) -> Outcome:
    numbers = [server.game_port, "show", show.ticks, show.round_trip, show.loss, setting.seed]
    command = [str(word) for word in (setting.build / "tests/bench/tumble_crowd", show.scene, *numbers)]
    resident = server.resident_bytes()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as crowd:
        assert crowd.stdin
        assert crowd.stdout
        print(*(client.line() for client in show.clients), sep="", file=crowd.stdin, flush=True)
        crowd.stdout.readline()
        first = server.sample()
        crowd.stdout.readline()
        grown, grown_bytes = server.sample().since(first), server.resident_bytes() - resident
        server.request("DELETE", "/v1/worlds/show")
        crowd.stdin.close()
        printed = crowd.stdout.read()
    if crowd.returncode != 0:
        raise RunError(f"the clients of {show.scene.stem} failed (exit {crowd.returncode})")
    figures = json.loads(printed)
    clients = [Takings(**each) for each in figures.pop("clients")]
    return Outcome(clients, server=grown, grown_bytes=grown_bytes, **figures)


def stage(setting: Setting, show: Show) -> Outcome:
    """Fails if a decoded pose is further from the exact one than the stream promises."""
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with Server(setting.build) as server:
        server.request("PUT", "/v1/worlds/show?paused=true", json.loads(show.scene.read_text()))
        server.request("POST", f"/v1/worlds/show/step?ticks={show.warmup_ticks}")
        outcome = attend(setting, server, show)
    check(show, outcome)
    return outcome
