"""Times rays against terrain_mix, and checks that the engines hit the same things."""

import json
import math
import statistics
from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random

from engines import RunError
from make_scenes import BENCHMARKS
from parts import Json, Vec, any_direction, between
from report import Table
from setting import Setting

TERRAIN = next(benchmark for benchmark in BENCHMARKS if benchmark.name == "terrain_mix")
RAY_COUNT = 200_000
LENGTH = 100.0

# Jolt rounds a mesh's vertices and merges a hull's faces, so a ray that grazes an outline may hit something else.
SAME_DISTANCE = 0.005
LEAST_AGREEMENT = 0.995


def downward(rng: Random) -> tuple[Vec, Vec]:
    return (between(rng, -32, 32), 10.0, between(rng, -32, 32)), (0.0, -1.0, 0.0)


def level(rng: Random) -> tuple[Vec, Vec]:
    angle = between(rng, 0, math.tau)
    return (between(rng, -32, 32), between(rng, 1, 2), between(rng, -32, 32)), (math.cos(angle), 0.0, math.sin(angle))


def scattered(rng: Random) -> tuple[Vec, Vec]:
    return (between(rng, -32, 32), between(rng, 1, 4), between(rng, -32, 32)), any_direction(rng)


@dataclass
class Volley:
    """Rays of one kind."""

    kind: str
    microseconds: dict[str, list[float]] = field(default_factory=dict)  # a ray, by engine, for each repeat
    agreement: float | None = None  # the share of rays on which the engines agree


def agreement(ours: Sequence[Sequence[float]], theirs: Sequence[Sequence[float]]) -> float:
    same = sum(a[0] == b[0] and abs(a[1] - b[1]) <= SAME_DISTANCE for a, b in zip(ours, theirs, strict=True))
    return same / len(ours)


def write_rays(folder: Path, aim: Callable[[Random], tuple[Vec, Vec]], seed: int, count: int) -> Path:
    rng = Random(f"{aim.__name__}:{seed}")
    numbers = array("f")
    for _ in range(count):
        origin, direction = aim(rng)
        numbers.extend((*origin, *direction, LENGTH))
    path = folder / f"{aim.__name__}.rays"
    path.write_bytes(numbers.tobytes())
    return path


def write_posed(path: Path, scene: Json, state: Json) -> Path:
    """The scene with its bodies where the state has them. Engines drift apart, so hits are compared on this."""
    bodies = [
        scene["bodies"][body["id"] - 1] | {"position": body["position"], "rotation": body["rotation"]}
        for body in state["bodies"]
    ]
    path.write_text(json.dumps(scene | {"bodies": bodies}))
    return path


def measure(setting: Setting) -> list[Table]:
    folder, seed, scale = setting.folder, setting.seed, setting.scale
    casters = [engine for engine in setting.engines if engine.caster]
    if not casters:
        return []
    path, scene = TERRAIN.write(folder, seed, scale)
    posed = write_posed(folder / "terrain_posed.json", scene, casters[0].time(TERRAIN, path, 1)[0])
    count = max(round(RAY_COUNT * min(scale, 1)), 2000)
    volleys = []
    for aim in (downward, level, scattered):
        volley = Volley(aim.__name__)
        rays = write_rays(folder, aim, seed, count)
        for repeat in range(setting.repeats):
            for engine in casters[:: -1 if repeat % 2 else 1]:
                seconds = engine.cast(TERRAIN, path, rays)["ray_seconds"]
                volley.microseconds.setdefault(engine.name, []).append(1e6 * seconds / count)
        if len(casters) == 2:
            ours, theirs = (engine.cast(replace(TERRAIN, ticks=0), posed, rays)["hits"] for engine in casters)
            volley.agreement = agreement(ours, theirs)
            if volley.agreement < LEAST_AGREEMENT:
                raise RunError(f"the engines agree on only {volley.agreement:.2%} of {volley.kind} rays")
        volleys.append(volley)
    return [tabulate(volleys)]


def tabulate(volleys: Sequence[Volley]) -> Table:
    header = ["rays", *volleys[0].microseconds]
    if volleys[0].agreement is not None:
        header += ["tumble / jolt", "same hit, %"]
    table = Table("Microseconds a ray, against terrain_mix", header, [])
    for volley in volleys:
        medians = {engine: statistics.median(times) for engine, times in volley.microseconds.items()}
        table.rows.append([volley.kind, *(round(median, 2) for median in medians.values())])
        if volley.agreement is not None:
            table.rows[-1] += [round(medians["tumble"] / medians["jolt"], 2), round(100 * volley.agreement, 3)]
    return table
