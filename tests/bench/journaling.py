"""Measures what a data folder costs a busy world, and whether a long life leaves anything behind."""

import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from random import Random

import hosting
import scenes
from parts import Json, body, scaled, sphere
from report import Table
from serving import Sample, Server
from setting import Setting

BUSY_WORLDS = [scenes.convex_pile, scenes.pyramids, scenes.ragdolls]
TICKS = 3000
SECONDS = 30.0
CYCLES = 10_000
STAGES = "step_stage_seconds_total"


def stored(setting: Setting, world: Json, query: str, drive: Callable[[Server], object], *flags: str) -> Sample:
    with (
        tempfile.TemporaryDirectory(dir=setting.folder) as data,
        Server(setting.build, "--data", data, *flags) as server,
    ):
        server.request("PUT", f"/v1/worlds/w?{query}", world)
        first = server.sample()
        drive(server)
        return server.sample().since(first)


def cost_row(setting: Setting, name: str, world: Json) -> list[str | float]:
    ticks = scaled(TICKS, min(setting.scale, 1))
    step = f"/v1/worlds/w/step?ticks={ticks}"
    runs = []
    for _ in range(setting.repeats):
        grown = stored(setting, world, "paused=true", lambda server: server.request("POST", step), "--threads", "1")
        held = grown.metrics["step_seconds_sum"] + grown.metrics["checkpoint_seconds_total"]
        # The engine's own stages are timed in the same ticks, so the machine's changing speed cancels out.
        engine = sum(seconds for metric, seconds in grown.metrics.items() if metric.startswith(STAGES))
        runs.append((1000 * engine / ticks, held / engine, grown.processor_seconds / engine))
    tick, held, whole = (statistics.median(column) for column in zip(*runs, strict=True))
    return [name, round(tick, 2), round(100 * (held - 1), 1), round(100 * (whole - 1), 1)]


def lateness_row(setting: Setting, name: str, world: Json) -> list[str | float]:
    rng = Random(setting.seed)
    count = len(world["bodies"])

    def play(server: Server) -> None:
        end = time.monotonic() + max(SECONDS * min(setting.scale, 1), 0.3)
        while time.monotonic() < end:
            pushes = [{"apply_impulse": {"body_id": count - rng.randrange(count // 2), "impulse": [0, 1, 0]}}] * 8
            server.request("POST", "/v1/worlds/w/commands", {"commands": pushes})
            time.sleep(1 / 60)

    grown = stored(setting, world, "paused=false", play)
    checkpoints = grown.metrics["checkpoints_total"]
    hold = f"{1000 * grown.metrics['checkpoint_seconds_total'] / checkpoints:.2f}" if checkpoints else "-"
    bounds = (f"{1000 * grown.bound('tick_lateness_seconds', share):g}" for share in (0.99, 1))
    return [name, checkpoints, hold, *bounds, round(grown.metrics["dropped_seconds_total"], 2)]


def measure_cost(setting: Setting) -> list[Table]:
    worlds = {make.__name__: make(Random(setting.seed), setting.scale) for make in BUSY_WORLDS}
    return [
        Table(
            "What a data folder adds to the engine's time, on one thread",
            ["scene", "a tick, ms", "to the world's own time, %", "to the process's time, %"],
            [cost_row(setting, name, world) for name, world in worlds.items()],
        ),
        Table(
            "Running at 60 Hz with a data folder, under commands",
            ["scene", "checkpoints", "held for each, ms", "99% start within, ms", "all within, ms", "dropped, s"],
            [lateness_row(setting, name, world) for name, world in worlds.items()],
        ),
    ]


def cycle_world(server: Server, index: int) -> None:
    server.request("PUT", f"/v1/worlds/w{index}?paused=true", hosting.stacks())
    server.request("POST", f"/v1/worlds/w{index}/step?ticks=2", {"idempotency_key": "first"})
    server.request("DELETE", f"/v1/worlds/w{index}")


def cycle_body(server: Server, index: int) -> None:
    ball = body((0, 9, 0), [sphere(0.1 + index * 1e-5)]) | {"name": "ball"}
    server.request("POST", "/v1/worlds/kept/step", {"commands": [{"create_body": ball}]})
    server.request("POST", "/v1/worlds/kept/commands", {"commands": [{"remove_body": {"body": "ball"}}]})


def cycles_row(setting: Setting, name: str, cycle: Callable[[Server, int], None]) -> list[str | float]:
    quarter = scaled(CYCLES // 4, setting.scale)
    memory, disk = [], []
    with (
        tempfile.TemporaryDirectory(dir=setting.folder) as data,
        Server(setting.build, "--data", data, "--history-seconds", "20") as server,
    ):
        server.request("PUT", "/v1/worlds/kept?paused=true", hosting.stacks())
        for index in range(4 * quarter):
            cycle(server, index)
            if (index + 1) % quarter == 0:
                memory.append(f"{server.resident_bytes() / 1e6:.1f}")
                disk.append(f"{sum(path.stat().st_size for path in Path(data).iterdir()) / 1e6:.2f}")
    return [name, 4 * quarter, ", ".join(memory), ", ".join(disk)]


def measure_cycles(setting: Setting) -> list[Table]:
    rows = [cycles_row(setting, "a world", cycle_world), cycles_row(setting, "a body", cycle_body)]
    return [Table("Creating and deleting, after each quarter", ["of", "cycles", "memory, MB", "disk, MB"], rows)]
