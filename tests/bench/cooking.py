"""Cooks static levels on one thread, and compares each with a level of a tenth as many triangles."""

import os
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from engines import RunError
from levels import LEVELS, WRITERS
from report import Table
from setting import Setting

TRIANGLES = 1_000_000
CASES = {"terrain": ["glb", "obj", "stl", "ply"], "town": ["glb", "obj", "stl", "ply"], "crates": ["glb"]}


@dataclass(frozen=True)
class Cost:
    seconds: float  # of processor time, the kernel's included
    megabytes: float


def cook(path: Path, build: Path) -> Cost:
    # GNU time measures memory, because the kernel would count this process's own against a direct child.
    command = ["time", "--quiet", "--format=%M", str(build / "tumble"), "cook", str(path), "--threads", "1"]
    command += ["-o", str(path.with_suffix(".tumble"))]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        log = process.stderr.read() if process.stderr else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise RunError(f"cooking {path.name} failed: {log.strip()}")
    return Cost(usage.ru_utime + usage.ru_stime, int(log.split()[-1]) * 1024 / 1e6)


def run_level(level: str, triangles: int, folder: Path, setting: Setting) -> list[list[str | float]]:
    sizes = {"small": LEVELS[level](triangles // 10), "large": LEVELS[level](triangles)}
    rows: list[list[str | float]] = []
    for extension in CASES[level]:
        paths = [folder / f"{size}.{extension}" for size in sizes]
        for path, pieces in zip(paths, sizes.values(), strict=True):
            WRITERS[extension](path, pieces)
        runs = [[cook(path, setting.build) for path in paths] for _ in range(setting.repeats)]
        seconds = [statistics.median(run[size].seconds for run in runs) for size in range(2)]
        megabytes = [max(run[size].megabytes for run in runs) for size in range(2)]
        meshes = len(sizes["large"]) if extension in ("glb", "obj") else 1
        growths = [round(large / small, 1) for small, large in (seconds, megabytes)]
        rows.append([f"{level}.{extension}", meshes, round(seconds[1], 2), growths[0], round(megabytes[1]), growths[1]])
    return rows


def measure(setting: Setting) -> list[Table]:
    triangles = max(round(TRIANGLES * setting.scale), 10_000)
    with tempfile.TemporaryDirectory(dir=setting.folder) as folder:
        rows = [row for level in CASES for row in run_level(level, triangles, Path(folder), setting)]
    header = ["level", "meshes", "seconds", "over a tenth's", "peak MB", "over a tenth's"]
    return [Table(f"Cooking {triangles:,} triangles", header, rows)]
