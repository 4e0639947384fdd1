"""Measures how one server carries many subscribers to a world in which everything moves."""

import json
from pathlib import Path
from random import Random

from audience import COMPACT, TICK_HZ, Client, Show, stage, ticks_for
from parts import (
    Json,
    any_direction,
    any_rotation,
    between,
    body,
    cube,
    lattice,
    pit,
    rounded,
    scaled,
    scene,
    side_for,
    sphere,
    times,
)
from report import Table
from setting import Setting

BODIES = 500
TCP_CLIENTS = 500
UDP_CLIENTS = 64
AUDIT_EVERY = 16
TICKS = 1200
WARMUP_TICKS = 120

PITCH = 2.0  # metres between bodies at the start
HEIGHT = 100.0  # of the walls, which no body can clear
ROUND_TRIP = 0.1
LOSS = 0.05


def arena(rng: Random, count: int) -> Json:
    """Balls and cubes that bounce about a pit with nothing to slow them."""
    lively: Json = {"friction": 0, "restitution": 1}
    shapes = [[sphere(0.4, **lively)], [cube(0.6, **lively)]]
    side = side_for(count)
    walls = pit(side * PITCH / 2, HEIGHT)
    for wall in walls:
        wall["colliders"][0] |= lively
    bodies = [
        body(
            (x, between(rng, 1, 3), z),
            shapes[index % 2],
            any_rotation(rng),
            linear_velocity=rounded(times(any_direction(rng), 5)),
            angular_velocity=rounded(times(any_direction(rng), 3)),
        )
        for index, (x, _, z) in enumerate(lattice(count, side, (PITCH, 0, PITCH)))
    ]
    return scene(walls + bodies)


def regions(count: int, width: float) -> list[Json]:
    """Squares that each cover a quarter of the pit, spread evenly over it."""
    side = side_for(count)
    step, reach = width / 2 / max(side - 1, 1), width / 4
    return [
        {"min": [x - reach, -1, z - reach], "max": [x + reach, HEIGHT, z + reach]}
        for x, _, z in lattice(count, side, (step, 0, step))
    ]


def run_case(setting: Setting, name: str, path: Path, transport: str, terms: list[Json]) -> list[str | float]:
    clients = [Client(transport, each, index % AUDIT_EVERY == 0) for index, each in enumerate(terms)]
    ticks = ticks_for(TICKS, setting.scale)
    outcome = stage(setting, Show(path, clients, ticks, WARMUP_TICKS, ROUND_TRIP, LOSS))
    return [
        name,
        len(clients),
        round(outcome.moves / ticks),
        round(outcome.server.metrics["dropped_seconds_total"], 2),
        1000 * outcome.server.bound("tick_lateness_seconds", 0.99),
        round(1000 * outcome.median_delay, 1),
        round(1000 * outcome.tail_delay, 1),
        round(100 * outcome.server.cores),
        round(outcome.grown_bytes / len(clients) / 1000),
        round(sum(each.received_bytes for each in outcome.clients) / len(clients) * TICK_HZ / ticks / 1000, 1),
    ]


def measure(setting: Setting) -> list[Table]:
    bodies = scaled(BODIES, setting.scale)
    path = setting.folder / "arena.json"
    path.write_text(json.dumps(arena(Random(setting.seed), bodies)))
    alike = [COMPACT | {"rate": 30}] * scaled(TCP_CLIENTS, setting.scale)
    boxes = regions(scaled(UDP_CLIENTS, setting.scale), side_for(bodies) * PITCH)
    apart = [COMPACT | {"interest": {"region": box}} for box in boxes]
    header = ["subscribers", "count", "moving bodies", "dropped, s", "99% start within, ms", "median delay, ms"]
    header += ["99% delay, ms", "% of a core", "kB of memory each", "kB/s each"]
    rows = [
        run_case(setting, "TCP at 30 Hz", path, "tcp", alike),
        run_case(setting, "UDP at 60 Hz, with regions", path, "udp", apart),
    ]
    return [Table("Subscribers to one world at 60 Hz", header, rows)]
