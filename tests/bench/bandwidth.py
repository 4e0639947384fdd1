"""Measures the bytes that a subscriber is sent, beside those that Colyseus would send of the same motion."""

import json
import math
import subprocess
from pathlib import Path

import engines
from audience import COMPACT, Client, Outcome, Show, Takings, stage, ticks_for
from engines import RunError
from make_scenes import BENCHMARKS
from parts import body, cube, ground, lattice, scaled, scene, side_for
from report import Table
from setting import Setting

SCENES = [benchmark for benchmark in BENCHMARKS if benchmark.name in ("convex_pile", "ragdolls")]
STREAMS = {
    "compact, TCP": Client("tcp", COMPACT),
    "compact, UDP": Client("udp", COMPACT),
    "plain, TCP": Client("tcp", {}),
}
ROUND_TRIP = 0.1
LOSS = 0.05

RESTING_BODIES = 1000
SETTLING_TICKS = 120

HERE = Path(__file__).resolve().parent


def stream(setting: Setting, path: Path, ticks: int, warmup_ticks: int = 0) -> Outcome:
    return stage(setting, Show(path, list(STREAMS.values()), ticks, warmup_ticks, ROUND_TRIP, LOSS))


def colyseus(setting: Setting, path: Path, ticks: int) -> Takings:
    command = [*engines.locate("tumble", setting.build).tracer, str(path), "--ticks", str(ticks)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as tracer:
        done = subprocess.run(["node", HERE / "colyseus.mjs"], stdin=tracer.stdout, stdout=subprocess.PIPE, check=False)
    if done.returncode != 0 or tracer.returncode != 0:
        raise RunError(f"@colyseus/schema failed on {path.stem}")
    return Takings(**json.loads(done.stdout))


def measure_motion(setting: Setting) -> Table:
    header = ["scene", "moving bodies", "stream", "bytes a moving body", "worst mm", "worst degree"]
    table = Table(f"Bandwidth at 60 Hz; UDP has a {1000 * ROUND_TRIP:g} ms round trip and {LOSS:.0%} loss", header, [])
    for benchmark in SCENES:
        path, _ = benchmark.write(setting.folder, setting.seed, setting.scale)
        ticks = ticks_for(benchmark.ticks, setting.scale)
        outcome = stream(setting, path, ticks)
        streams = dict(zip(STREAMS, outcome.clients, strict=True))
        streams["@colyseus/schema"] = colyseus(setting, path, ticks)
        for name, takings in streams.items():
            cost = round(takings.received_bytes / outcome.moves, 2)
            errors = [round(1000 * takings.metres, 3), round(math.degrees(takings.radians), 4)]
            table.rows.append([benchmark.name, round(outcome.moves / ticks), name, cost, *errors])
    return table


def measure_rest(setting: Setting) -> Table:
    count = scaled(RESTING_BODIES, setting.scale)
    side = side_for(count)
    cubes = [body(at, [cube(1)]) for at in lattice(count, side, (1.5, 1.0, 1.5), 0.5)]
    path = setting.folder / "resting.json"
    path.write_text(json.dumps(scene([ground(side), *cubes], sleep=True)))
    ticks = ticks_for(SETTLING_TICKS, setting.scale)
    rows: list[list[str | float]] = [
        [name, round(takings.received_bytes / ticks, 1), round(takings.sent_bytes / ticks, 1)]
        for name, takings in zip(STREAMS, stream(setting, path, ticks, SETTLING_TICKS).clients, strict=True)
    ]
    return Table(f"Bytes a tick for {count:,} bodies at rest", ["stream", "to the client", "from it"], rows)


def measure(setting: Setting) -> list[Table]:
    return [measure_motion(setting), measure_rest(setting)]
