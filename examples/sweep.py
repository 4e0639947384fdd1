"""Throws a ball at a wall of crates 1,000 times, and plots how many fall.

python3 examples/sweep.py sweep.png [--dask tcp://SCHEDULER:8786]
"""

import argparse
import math
import sys
from typing import Any

import numpy as np
import tumble

COLUMNS, ROWS, SIDE = 4, 5, 0.5


def make_scene() -> dict[str, Any]:
    ground = {"name": "ground", "type": "static", "colliders": [{"plane": {"normal": [0, 1, 0]}}]}
    ball = {"name": "ball", "position": [-8, 1, 0], "mass": 30, "colliders": [{"sphere": {"radius": 0.3}}]}
    crates = [
        {
            "position": [0, (row + 0.5) * SIDE, (column - (COLUMNS - 1) / 2) * SIDE],
            "mass": 5,
            "colliders": [{"box": {"half_extents": [SIDE / 2] * 3}}],
        }
        for row in range(ROWS)
        for column in range(COLUMNS)
    ]
    return {"bodies": [ground, ball, *crates]}


def throw(world: tumble.World, degrees: float, speed: float) -> int:
    """How many crates end up lower than they began."""
    velocity = [speed * math.cos(math.radians(degrees)), speed * math.sin(math.radians(degrees)), 0]
    before = world.state()
    after = world.step(360, [{"set_velocity": {"body": "ball", "linear_velocity": velocity}}])
    drops = (before.position - after.position)[before.row("ball") + 1 :, 1]
    return int(np.count_nonzero(drops > SIDE / 2))


def plot(runs: list[tumble.Run[int]], grid: dict[str, Any], path: str) -> None:
    from matplotlib.figure import Figure

    fallen = np.array([run.value for run in runs], float).reshape(len(grid["degrees"]), len(grid["speed"]))
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.add_subplot(xlabel="speed (m/s)", ylabel="angle (degrees)")
    axes.set_title(f"{len(runs):,} throws at a wall of {COLUMNS * ROWS} crates, 8 m away")
    figure.colorbar(axes.pcolormesh(grid["speed"], grid["degrees"], fallen), label="crates that fell")
    figure.savefig(path, dpi=110, bbox_inches="tight")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("picture", help="where to save the plot")
    parser.add_argument("--dask", metavar="ADDRESS", help="a Dask scheduler (default: this machine's cores)")
    arguments = parser.parse_args()

    grid = {"degrees": np.linspace(0, 72, 25), "speed": np.linspace(0.5, 20, 40)}
    if arguments.dask:
        from distributed import Client

        with Client(arguments.dask) as cluster:
            runs = tumble.sweep(make_scene(), throw, grid, executor=cluster.get_executor())
    else:
        runs = tumble.sweep(make_scene(), throw, grid)
    plot(runs, grid, arguments.picture)

    failures = [run for run in runs if run.error]
    for run in failures:
        print(f"{run.parameters}: {run.error}", file=sys.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
