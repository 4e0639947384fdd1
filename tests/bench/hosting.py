"""Measures how one server carries many worlds: busy ones, sleeping ones, and some beside one that is overloaded."""

import time
from dataclasses import dataclass
from pathlib import Path
from random import Random

import scenes
from parts import Json, any_rotation, body, cube, jittered, lattice, pit, rock, scaled, scene, sphere
from report import Table
from serving import Server
from setting import Setting

SECONDS = 10.0
PATIENCE = 20.0


@dataclass(frozen=True)
class Case:
    name: str
    worlds: int
    sleep: bool = False
    overloaded: bool = False


CASES = [
    Case("awake", 200),
    Case("asleep", 1000, sleep=True),
    Case("awake, beside an overloaded one", 50, overloaded=True),
]


def heap(rng: Random) -> Json:
    """30 bodies that tumble into a pit, and never sleep."""
    shapes = [[cube(0.6)], [sphere(0.3)], [rock(rng, 0.4)]]
    places = lattice(30, 3, (1.0, 1.0, 1.0), 0.5)
    bodies = [body(jittered(rng, at, 0.05), shapes[i % 3], any_rotation(rng)) for i, at in enumerate(places)]
    return scene(pit(1.6, 5) + bodies)


def stacks() -> Json:
    """30 cubes that soon sleep."""
    return scene(pit(4, 1) + [body(at, [cube(1)]) for at in lattice(30, 4, (1.5, 1.0, 1.5), 0.5)], sleep=True)


def populate(server: Server, case: Case, count: int, rng: Random) -> None:
    for index in range(count):
        server.request("PUT", f"/v1/worlds/w{index}", stacks() if case.sleep else heap(rng))
    if case.overloaded:
        server.request("PUT", "/v1/worlds/overloaded", scenes.big_pyramid(rng, 2) | {"tick_hz": 1000})
    deadline = time.monotonic() + PATIENCE
    while case.sleep and server.sample().metrics["awake_bodies"] > 0 and time.monotonic() < deadline:
        time.sleep(0.2)


def run_case(build: Path, case: Case, rng: Random, scale: float) -> list[str | float]:
    count = scaled(case.worlds, scale)
    with Server(build) as server:
        populate(server, case, count, rng)
        first_ticks, first = server.ticks(), server.sample()
        time.sleep(max(SECONDS * min(scale, 1), 1))
        last_ticks, grown = server.ticks(), server.sample().since(first)
    slowest = min(last_ticks[f"w{index}"] - first_ticks[f"w{index}"] for index in range(count))
    dropped = sum(grown.metrics[f'world_dropped_seconds_total{{world="w{index}"}}'] for index in range(count))

    # The histogram would count the overloaded world's own ticks, and sleeping worlds tick in arrears.
    lateness = "-" if case.overloaded or case.sleep else f"{1000 * grown.bound('tick_lateness_seconds', 0.99):g}"
    return [case.name, count, round(slowest / grown.seconds, 1), round(dropped, 2), lateness, round(100 * grown.cores)]


def measure(setting: Setting) -> list[Table]:
    header = ["worlds of 30 bodies", "count", "slowest, Hz", "dropped, s", "99% start within, ms", "% of a core"]
    rows = [run_case(setting.build, case, Random(setting.seed), setting.scale) for case in CASES]
    return [Table("Hosting at 60 Hz", header, rows)]
