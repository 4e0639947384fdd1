#!/usr/bin/python3
"""Decompose meshes with Tumble and with CoACD, each on one thread, and score both against the mesh."""

import argparse
import hashlib
import json
import os
import resource
import statistics
import subprocess
import sys
from dataclasses import asdict, dataclass
from pathlib import Path

import meshes
import numpy as np
import report
from engines import RunError
from score_colliders import score
from wavefront import read_obj, write_triangles

HERE = Path(__file__).resolve().parent
MODES = ["decompose", "auto"]


@dataclass(frozen=True)
class Fit:
    parts: int
    vertices: int
    error: float
    seconds: float

    def __str__(self) -> str:
        return f"{self.parts} / {self.vertices:,} / {self.error:.3f} / {self.seconds:.2f}"


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(command: list[str], mesh: Path, parts: Path, limit: int) -> Fit | None:
    """Runs a command that writes `parts`. None if it takes more than `limit` seconds of processor time."""
    before = children_seconds()
    done = subprocess.run(
        command,
        capture_output=True,
        text=True,
        check=False,
        env={**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (limit, limit)),
    )
    seconds = children_seconds() - before
    if done.returncode < 0 and seconds > 0.95 * limit:
        return None
    if done.returncode != 0:
        raise RunError(f"{command[0]} failed on {mesh} (exit {done.returncode}): {done.stderr.strip()}")
    result = score(np.concatenate(read_obj(mesh)), read_obj(parts))
    return Fit(result["parts"], result["vertices"], max(result["excess"]["max"], result["missing"]["max"]), seconds)


def fit_with_tumble(mesh: Path, mode: str, folder: Path, options: argparse.Namespace) -> Fit | None:
    parts = folder / f"{mesh.stem}.{mode}.obj"
    flags = ["--dynamic", "--mode", mode, "--tolerance", str(options.tolerance), "--threads", "1", "--obj", str(parts)]
    return measure([str(options.build / "tumble"), "cook", str(mesh), *flags], mesh, parts, options.limit)


def fit_with_coacd(mesh: Path, folder: Path, options: argparse.Namespace) -> Fit | None:
    """CoACD takes a minute a mesh, so its result is kept for the next run."""
    key = hashlib.sha256(mesh.read_bytes() + f"{options.tolerance} {options.limit} {options.coacd}".encode())
    kept = folder / f"{mesh.stem}.{key.hexdigest()[:12]}.json"
    if not kept.exists():
        parts = folder / f"{mesh.stem}.coacd.obj"
        command = [str(options.coacd), "-B", str(HERE / "run_coacd.py"), str(mesh), str(parts), str(options.tolerance)]
        fit = measure(command, mesh, parts, options.limit)
        kept.write_text(json.dumps(fit and asdict(fit)))
    fields = json.loads(kept.read_text())
    return Fit(**fields) if fields else None


def markdown(rows: dict[str, dict[str, Fit | None]], limit: int) -> str:
    header = ["mesh", *next(iter(rows.values()))]
    cells = [[name, *(str(fit or f"over {limit} s") for fit in row.values())] for name, row in rows.items()]
    text = report.table("Parts / vertices / largest error / processor seconds", header, cells)
    pairs = [(ours, theirs) for row in rows.values() if (ours := row["decompose"]) and (theirs := row.get("CoACD"))]
    if pairs:
        shares = (
            f"{statistics.geometric_mean(getattr(a, field) / getattr(b, field) for a, b in pairs):.1%} of the {field}"
            for field in ("parts", "vertices", "seconds")
        )
        text += f"\ndecompose / CoACD, as geometric means over the {len(pairs)} that both finish: {', '.join(shares)}\n"
    return text


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench fitting", description=__doc__)
    parser.add_argument("meshes", metavar="MESH.obj", type=Path, nargs="*", help="default: four that are generated")
    parser.add_argument("--tolerance", type=float, default=0.025, help="default 0.025, which is CoACD's own")
    parser.add_argument("--limit", metavar="SECONDS", type=int, default=100, help="for each run (default 100)")
    parser.add_argument("--coacd", metavar="PYTHON", type=Path, help="a Python that has CoACD")
    parser.add_argument("--build", metavar="BUILD", type=Path, default=HERE.parents[1] / "build")
    return parser.parse_args()


def run(options: argparse.Namespace) -> None:
    folder = options.build / "bench" / "fitting"
    folder.mkdir(parents=True, exist_ok=True)
    paths = options.meshes or [write_triangles(folder / f"{name}.obj", mesh) for name, mesh in meshes.samples().items()]
    rows = {}
    for path in paths:
        print(f"{path.stem}: fitting", file=sys.stderr)
        rows[path.stem] = {mode: fit_with_tumble(path, mode, folder, options) for mode in MODES}
        if options.coacd:
            rows[path.stem]["CoACD"] = fit_with_coacd(path, folder, options)
    print(markdown(rows, options.limit), end="")


if __name__ == "__main__":
    try:
        run(parse_options())
    except (RunError, OSError, ValueError) as error:
        sys.exit(f"bench: {error}")
