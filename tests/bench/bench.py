#!/usr/bin/python3
"""Time Tumble beside Jolt and Bullet, and compare how well each simulates. Times are medians, with their spread."""

import argparse
import json
import os
import sys
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import bandwidth
import cooking
import engines
import footprint
import hosting
import journaling
import match
import rays
import report
import subscribers
from engines import Engine, RunError
from make_scenes import BENCHMARKS, Benchmark, add_scene_options
from parts import Json
from report import Result, Table
from setting import Setting

# Bullet takes minutes on scenes with more bodies than this, so it runs them only when it is asked for by name.
BULLET_BODY_LIMIT = 10_000

# Measurements of other things than a scene's step, by the name that --scenes knows them by.
SUITES: dict[str, Callable[[Setting], list[Table]]] = {
    "rays": rays.measure,
    "memory": footprint.measure_memory,
    "scaling": footprint.measure_scaling,
    "hosting": hosting.measure,
    "cooking": cooking.measure,
    "bandwidth": bandwidth.measure,
    "subscribers": subscribers.measure,
    "journal": journaling.measure_cost,
    "cycles": journaling.measure_cycles,
    "match": match.measure,
}


def names_from(known: list[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        for name in text.split(","):
            if name not in known:
                raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(known)}")
        return report.distinct(text.split(","))

    return parse


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def counts(text: str) -> list[int]:
    return report.distinct(count(word) for word in text.split(","))


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    scenes = ["speed", "quality", *SUITES, *(benchmark.name for benchmark in BENCHMARKS)]
    parser.add_argument(
        "--scenes", metavar="A,B", type=names_from(scenes), default=scenes, help=f"any of {', '.join(scenes)}"
    )
    parser.add_argument("--engines", metavar="A,B", type=names_from(engines.NAMES), help="any of tumble, jolt, bullet")
    parser.add_argument("--threads", metavar="N,M", type=counts, default=[1, 2], help="thread counts (default 1,2)")
    parser.add_argument("--repeats", metavar="N", type=count, default=3, help="runs for each median (default 3)")
    add_scene_options(parser)
    parser.add_argument("--simd", choices=["scalar", "sse2", "avx2", "avx512"], help="caps Tumble's instruction set")
    parser.add_argument("--json", action="store_true", help="print every measurement as JSON, in place of the tables")
    parser.add_argument("--chart", metavar="FILE", type=Path, help="the SVG chart (default BUILD/bench/chart.svg)")
    parser.add_argument("--build", metavar="BUILD", type=Path, default=Path(__file__).resolve().parents[2] / "build")
    return parser.parse_args()


def note(message: str) -> None:
    print(message, file=sys.stderr)


def find_engines(options: argparse.Namespace) -> list[Engine]:
    found = []
    for name in options.engines or engines.NAMES:
        engine = engines.locate(name, options.build)
        if engine.is_built():
            found.append(engine)
        else:
            note(f"Skipping {name}: there is no {engine.timer[0]}.")
    return found


def measure_speed(
    benchmark: Benchmark, path: Path, scene: Json, entrants: list[Engine], options: argparse.Namespace
) -> list[Result]:
    bodies = len(scene["bodies"])
    bullet_runs = bodies <= BULLET_BODY_LIMIT or options.engines is not None
    runs = [
        (engine, Result(benchmark.name, bodies, engine.name, threads))
        for threads in options.threads
        for engine in entrants
        if engine.name != "bullet" or (bullet_runs and threads == 1)
    ]
    for repeat in range(options.repeats):
        # Engines take turns, in an order that flips, so that a machine's slow spell falls on all alike.
        for engine, result in runs[:: -1 if repeat % 2 else 1]:
            if engine.name == "bullet" and repeat > 0:
                continue
            state, megabytes = engine.time(benchmark, path, result.threads)
            result.milliseconds.append(1000 * state["step_seconds"] / benchmark.ticks)
            result.peak_megabytes = max(result.peak_megabytes, megabytes)
            result.readings = benchmark.figure(scene, [state])
            note(f"{benchmark.name}: {engine.name} on {result.threads}: {result.milliseconds[-1]:.2f} ms")
    return [result for _, result in runs]


def measure(benchmark: Benchmark, folder: Path, entrants: list[Engine], options: argparse.Namespace) -> list[Result]:
    path, scene = benchmark.write(folder, options.seed, options.scale)
    if benchmark.kind == "speed":
        return measure_speed(benchmark, path, scene, entrants, options)
    note(f"{benchmark.name}: tracing")
    bodies = len(scene["bodies"])
    return [
        Result(benchmark.name, bodies, engine.name, 1, benchmark.figure(scene, engine.trace(benchmark, path)))
        for engine in entrants
    ]


def describe_run(options: argparse.Namespace) -> str:
    processor = os.uname().machine
    details = Path("/proc/cpuinfo")
    for line in details.read_text().splitlines() if details.exists() else []:
        if line.startswith("model name"):
            processor = line.partition(":")[2].strip()
        elif line.startswith("flags"):
            processor += " with AVX-512" if "avx512f" in line.split() else " without AVX-512"
    return (
        f"{processor}, {os.cpu_count()} cores; seed {options.seed}, scale {options.scale:g},"
        f" repeats {options.repeats}, TUMBLE_SIMD {os.environ.get('TUMBLE_SIMD') or 'not set'}."
    )


def run(options: argparse.Namespace) -> None:
    if options.simd:
        os.environ["TUMBLE_SIMD"] = options.simd
    entrants = find_engines(options)
    folder = options.build / "bench"
    folder.mkdir(parents=True, exist_ok=True)
    results = []
    for benchmark in BENCHMARKS:
        if benchmark.name in options.scenes or benchmark.kind in options.scenes:
            results += measure(benchmark, folder, entrants, options)
    setting = Setting(options.build, folder, entrants, options.seed, options.scale, options.repeats)
    tables = []
    for name, suite in SUITES.items():
        if name in options.scenes:
            note(f"{name}: measuring")
            tables += suite(setting)
    if not results and not tables:
        raise RunError("no engine ran")

    if options.json:
        measured = {"results": [asdict(result) for result in results], "tables": [asdict(table) for table in tables]}
        print(json.dumps({"run": describe_run(options), **measured}))
    else:
        texts = ([report.markdown(results)] if results else []) + [table.markdown() for table in tables]
        print(describe_run(options), "\n".join(texts), sep="\n\n", end="")
    if report.timed_groups(results):
        chart = options.chart or folder / "chart.svg"
        chart.write_text(report.chart(results))
        note(f"The chart is in {chart}.")


if __name__ == "__main__":
    try:
        run(parse_options())
    except (RunError, OSError) as error:
        sys.exit(f"bench: {error}")
