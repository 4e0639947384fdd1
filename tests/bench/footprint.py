"""Measures the memory that a world holds, and how time and memory grow with its bodies."""

import statistics
from pathlib import Path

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
    def write(factor: int) -> tuple[Path, int]:
        path, scene = benchmark.write(setting.folder, setting.seed, factor * setting.scale)
        return path.rename(path.with_stem(f"{path.stem}_{factor}x")), len(scene["bodies"])

    def seconds(path: Path, count: int) -> float:
        return float(engine.time(benchmark, path, 1)[0]["step_seconds"]) / count

    def megabytes(path: Path, count: int) -> float:
        return engine.weigh(benchmark, path) / count

    # A large run is long, so it is held against small ones on both sides of it, as the machine's speed drifts.
    small, large = write(1), write(GROWTH)
    ratios = []
    for _ in range(setting.repeats):
        times = [seconds(*size) for size in (small, small, large, small, small)]
        ratios.append(times.pop(2) / statistics.mean(times))
    return [benchmark.name, round(statistics.median(ratios), 2), round(megabytes(*large) / megabytes(*small), 2)]


def measure_scaling(setting: Setting) -> list[Table]:
    title = f"Growth of the cost of each body, at {GROWTH} times the bodies"
    return [
        Table(title, ["scene", "time", "memory"], [growth(engine, benchmark, setting) for benchmark in SPEED_SCENES])
        for engine in setting.engines
        if engine.name == "tumble"
    ]
