"""Reads and writes the triangles of OBJ files."""

from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


def read_obj(path: Path) -> list[Floats]:
    """Return an (n, 3, 3) array of triangles for each `o` group with faces."""
    vertices: list[tuple[float, float, float]] = []
    groups: list[list[tuple[int, int, int]]] = [[]]
    for number, line in enumerate(path.read_text(errors="replace").splitlines(), 1):
        key, *fields = line.partition("#")[0].split() or [""]
        try:
            if key == "v":
                vertices.append((float(fields[0]), float(fields[1]), float(fields[2])))
            elif key == "o":
                groups.append([])
            elif key == "f":
                written = [int(field.partition("/")[0]) for field in fields]
                face = [i - 1 if i > 0 else len(vertices) + i for i in written]
                if not all(0 <= i < len(vertices) for i in face):
                    raise ValueError("no such vertex")
                groups[-1] += [(face[0], b, c) for b, c in pairwise(face[1:])]
        except (ValueError, IndexError) as error:
            raise ValueError(f"{path}:{number}: bad `{key}` line ({error})") from error
    points = np.array(vertices)
    if not any(groups):
        raise ValueError(f"{path}: no faces")
    if not np.isfinite(points).all():
        raise ValueError(f"{path}: a vertex is not finite")
    return [points[np.array(faces)] for faces in groups if faces]


def write_obj(path: Path, surfaces: Iterable[tuple[Floats, Ints]]) -> None:
    """Write each pair of vertices and triangles as one `o` group."""
    lines = []
    first = 1
    for number, (vertices, triangles) in enumerate(surfaces):
        lines.append(f"o part_{number}")
        lines += [f"v {x!r} {y!r} {z!r}" for x, y, z in vertices.tolist()]
        lines += [f"f {a} {b} {c}" for a, b, c in (triangles + first).tolist()]
        first += len(vertices)
    path.write_text("\n".join(lines) + "\n")


def write_triangles(path: Path, triangles: Floats) -> Path:
    corners = triangles.reshape(-1, 3)
    write_obj(path, [(corners, np.arange(len(corners)).reshape(-1, 3))])
    return path
