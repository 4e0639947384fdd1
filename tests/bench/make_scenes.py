#!/usr/bin/python3
"""Write Tumble's benchmark scenes as Scene JSON.

OUTDIR receives one NAME.json a scene, and index.json, which gives each scene's kind, body count,
untimed warm-up ticks, measured ticks and the figure to read from it. The same arguments give the
same files. --scale multiplies the body count of the speed scenes; the quality scenes keep their
size, so that their figures stay comparable.
"""

import argparse
import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Literal

import figures
import scenes
from parts import Json


@dataclass(frozen=True)
class Benchmark:
    build: Callable[[Random, float], Json]
    kind: Literal["speed", "quality"]
    ticks: int
    figure: figures.Figure
    warmup_ticks: int = 0
    smooth_edges: bool = False  # whether peers turn on their cure for catching on a mesh's inner edges

    @property
    def name(self) -> str:
        return self.build.__name__

    def write(self, folder: Path, seed: int, scale: float) -> tuple[Path, Json]:
        """Returns the new file and the scene in it."""
        scene = self.build(Random(f"{self.name}:{seed}"), scale)
        path = folder / f"{self.name}.json"
        path.write_text(json.dumps(scene, separators=(",", ":")) + "\n")
        return path, scene


BENCHMARKS = [
    Benchmark(scenes.pyramids, "speed", 300, figures.standing),
    Benchmark(scenes.big_pyramid, "speed", 300, figures.standing),
    Benchmark(scenes.convex_pile, "speed", 300, figures.lost),
    Benchmark(scenes.terrain_mix, "speed", 300, figures.lost),
    Benchmark(scenes.ragdolls, "speed", 300, figures.lost_and_joint_gap),
    Benchmark(scenes.furniture, "speed", 300, figures.lost),
    Benchmark(scenes.sleepy_city, "speed", 300, figures.awake, warmup_ticks=150),
    Benchmark(scenes.tower, "quality", 600, figures.drift),
    Benchmark(scenes.mass_ratio, "quality", 600, figures.sink),
    Benchmark(scenes.chain, "quality", 600, figures.joint_gap),
    Benchmark(scenes.bullets, "quality", 30, figures.tunnelled),
    Benchmark(scenes.seams, "quality", 240, figures.glide, smooth_edges=True),
]


def positive_number(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text} is not a positive number")
    return float(text)


def add_scene_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", metavar="N", type=int, default=1, help="varies the layouts (default 1)")
    parser.add_argument(
        "--scale", metavar="F", type=positive_number, default=1.0, help="multiplies the speed scenes' body counts"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("outdir", metavar="OUTDIR", type=Path)
    add_scene_options(parser)
    options = parser.parse_args()

    options.outdir.mkdir(parents=True, exist_ok=True)
    index: Json = {}
    for benchmark in BENCHMARKS:
        _, scene = benchmark.write(options.outdir, options.seed, options.scale)
        index[benchmark.name] = {
            "kind": benchmark.kind,
            "bodies": len(scene["bodies"]),
            "joints": len(scene.get("joints", [])),
            "warmup_ticks": benchmark.warmup_ticks,
            "ticks": benchmark.ticks,
            "figure": benchmark.figure.__doc__,
        }
        print(f"{benchmark.name}: {len(scene['bodies'])} bodies")
    (options.outdir / "index.json").write_text(json.dumps(index, indent=2) + "\n")


if __name__ == "__main__":
    main()
