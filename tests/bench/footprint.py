"""Measures the memory that a world holds, and how time and memory grow with its bodies."""

import statistics

from engines import Engine
from make_scenes import BENCHMARKS, Benchmark
from report import Table
from setting import Setting

SPEED_SCENES = [benchmark for benchmark in BENCHMARKS if benchmark.kind == "speed"]
GROWTH = 10


def measure_memory(setting: Setting) -> list[Table]:
    engines = [engine for engine in setting.engines if engine.name != "bullet"]
    table = Table("Memory that the world holds, MB", ["scene", *(engine.name for engine in engines)], [])
    for benchmark in SPEED_SCENES:
        path, _ = benchmark.write(setting.folder, setting.seed, setting.scale)
        table.rows.append([benchmark.name, *(round(engine.weigh(benchmark, path), 1) for engine in engines)])
    return [table]


def growth(engine: Engine, benchmark: Benchmark, setting: Setting) -> list[str | float]:
    seconds, megabytes = [], []
    for factor in (GROWTH, 1):
        path, scene = benchmark.write(setting.folder, setting.seed, factor * setting.scale)
        times = (engine.time(benchmark, path, 1)[0]["step_seconds"] for _ in range(setting.repeats))
        seconds.append(statistics.median(times) / len(scene["bodies"]))
        megabytes.append(engine.weigh(benchmark, path) / len(scene["bodies"]))
    return [benchmark.name, round(seconds[0] / seconds[1], 2), round(megabytes[0] / megabytes[1], 2)]


def measure_scaling(setting: Setting) -> list[Table]:
    title = f"Growth of the cost of each body, at {GROWTH} times the bodies"
    return [
        Table(title, ["scene", "time", "memory"], [growth(engine, benchmark, setting) for benchmark in SPEED_SCENES])
        for engine in setting.engines
        if engine.name == "tumble"
    ]
