#!/usr/bin/python3
"""Cook static levels on one thread, and compare each with a level of a tenth as many triangles."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import report
from bench import count, names_from
from engines import RunError
from levels import LEVELS, WRITERS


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


def measure(level: str, folder: Path, options: argparse.Namespace) -> list[list[str]]:
    sizes = {"small": LEVELS[level](options.triangles // 10), "large": LEVELS[level](options.triangles)}
    rows = []
    for extension in options.formats:
        print(f"{level}.{extension}: cooking", file=sys.stderr)
        paths = [folder / f"{size}.{extension}" for size in sizes]
        for path, pieces in zip(paths, sizes.values(), strict=True):
            WRITERS[extension](path, pieces)
        runs = [[cook(path, options.build) for path in paths] for _ in range(options.repeats)]
        small, large = (statistics.median(run[size].seconds for run in runs) for size in range(2))
        megabytes = [max(run[size].megabytes for run in runs) for size in range(2)]
        meshes = len(sizes["large"]) if extension in ("glb", "obj") else 1
        figures = [f"{large:.2f}", f"{large / small:.1f}", f"{megabytes[1]:.0f}", f"{megabytes[1] / megabytes[0]:.1f}"]
        rows.append([f"{level}.{extension}", f"{meshes:,}", *figures])
    return rows


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench cooking", description=__doc__)
    for flag, known in (("--levels", list(LEVELS)), ("--formats", list(WRITERS))):
        parser.add_argument(flag, metavar="A,B", type=names_from(known), default=known, help=", ".join(known))
    parser.add_argument("--triangles", metavar="N", type=count, default=1_000_000, help="default 1000000")
    parser.add_argument("--repeats", metavar="N", type=count, default=3, help="runs for each median (default 3)")
    parser.add_argument("--build", metavar="BUILD", type=Path, default=Path(__file__).resolve().parents[2] / "build")
    options = parser.parse_args()
    if options.triangles < 2000:
        parser.error("--triangles must be at least 2000")
    return options


def run(options: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as folder:
        rows = [row for level in options.levels for row in measure(level, Path(folder), options)]
    header = ["level", "meshes", "seconds", "over a tenth's", "peak MB", "over a tenth's"]
    print(report.table(f"Cooking {options.triangles:,} triangles", header, rows), end="")


if __name__ == "__main__":
    try:
        run(parse_options())
    except (RunError, OSError) as error:
        sys.exit(f"bench: {error}")
