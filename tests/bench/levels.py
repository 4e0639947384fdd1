"""Static levels of any size, and writers of the formats that they are cooked from."""

import json
import math
import struct
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Piece:
    vertices: Floats
    triangles: NDArray[np.int64]


def sheet(points: Floats) -> Piece:
    """The triangles between the rows and columns of a grid of points."""
    rows, columns = points.shape[:2]
    first = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).reshape(-1, 1)
    corners = first + np.array([0, columns, 1, 1, columns, columns + 1])
    return Piece(points.reshape(-1, 3), corners.reshape(-1, 3))


def ground(cells: int, height: float) -> Piece:
    z, x = np.mgrid[: cells + 1, : cells + 1].astype(float)
    return sheet(np.stack([x, height * (np.sin(x / 7) * np.cos(z / 5) + 0.2 * np.sin(x + 2 * z)), z], axis=2))


def turned(radii: Floats, heights: Floats, segments: int) -> Piece:
    angles = np.arange(segments + 1) % segments * math.tau / segments
    x, z = np.outer(radii.round(9), np.sin(angles)), np.outer(radii.round(9), np.cos(angles))
    return sheet(np.stack([x, np.outer(heights, np.ones(segments + 1)), z], axis=2))


def crate() -> Piece:
    vertices = np.array([[i & 1, i >> 1 & 1, i >> 2] for i in range(8)], dtype=float)
    quads = np.array([[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]])
    return Piece(vertices, quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))


def props() -> list[Piece]:
    """A floor, rough ground, a crate, a column, a ball, a boulder and a vase."""
    down = np.linspace(0, math.pi, 9)
    ball = turned(np.sin(down), np.cos(down), 16)
    column = turned(np.array([0, 0.4, 0.4, 0]), np.array([3.0, 3, 0, 0]), 16)
    boulder = Piece(ball.vertices * (1.5, 0.7, 1), ball.triangles)
    vase = turned(np.array([0, 0.3, 0.2, 0.5, 0.3, 0]), np.array([1, 1, 0.8, 0.4, 0, 0]), 12)
    return [ground(6, 0), ground(8, 1), crate(), column, ball, boulder, vase]


def scatter(kinds: list[Piece], triangles: int) -> list[Piece]:
    """Each copy has its own size, turn and place in its vertices, so that no two can share their collision."""
    random = np.random.default_rng(1)
    count = round(triangles * len(kinds) / sum(len(kind.triangles) for kind in kinds))
    side = math.isqrt(count) + 1
    pieces = []
    for i in range(count):
        kind, angle = kinds[i % len(kinds)], random.uniform(0, math.tau)
        turn = np.array([[math.cos(angle), 0, -math.sin(angle)], [0, 1, 0], [math.sin(angle), 0, math.cos(angle)]])
        place = 4.0 * np.array([i % side - side / 2, 0, i // side - side / 2])
        pieces.append(Piece(kind.vertices @ turn * random.uniform(0.5, 1.5) + place, kind.triangles))
    return pieces


def joined(pieces: list[Piece]) -> Piece:
    firsts = np.cumsum([0] + [len(piece.vertices) for piece in pieces])
    triangles = [piece.triangles + first for piece, first in zip(pieces, firsts, strict=False)]
    return Piece(np.concatenate([piece.vertices for piece in pieces]), np.concatenate(triangles))


def write_glb(path: Path, pieces: list[Piece]) -> None:
    whole = joined(pieces)
    positions = whole.vertices.astype("<f4").tobytes()
    indices = np.concatenate([piece.triangles for piece in pieces]).astype("<u4").tobytes()
    accessors: list[dict[str, object]] = []
    vertex = index = 0
    for piece in pieces:
        points = piece.vertices.astype("<f4")
        bounds: dict[str, object] = {"min": points.min(axis=0).tolist(), "max": points.max(axis=0).tolist()}
        view: dict[str, object] = {"bufferView": 0, "byteOffset": 12 * vertex, "componentType": 5126, "type": "VEC3"}
        accessors.append(view | {"count": len(points)} | bounds)
        view = {"bufferView": 1, "byteOffset": 4 * index, "componentType": 5125, "type": "SCALAR"}
        accessors.append(view | {"count": piece.triangles.size})
        vertex, index = vertex + len(points), index + piece.triangles.size
    numbers = range(len(pieces))
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": list(numbers)}],
        "nodes": [{"name": f"piece_{i}", "mesh": i} for i in numbers],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 2 * i}, "indices": 2 * i + 1}]} for i in numbers],
        "accessors": accessors,
        "bufferViews": [
            {"buffer": 0, "byteLength": len(positions), "byteStride": 12},
            {"buffer": 0, "byteOffset": len(positions), "byteLength": len(indices)},
        ],
        "buffers": [{"byteLength": len(positions) + len(indices)}],
    }
    text = json.dumps(document).encode()
    chunks = [(b"JSON", text + b" " * (-len(text) % 4)), (b"BIN\0", positions + indices)]
    body = b"".join(struct.pack("<I4s", len(data), kind) + data for kind, data in chunks)
    path.write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body)


def write_obj(path: Path, pieces: list[Piece]) -> None:
    with path.open("w") as file:
        first = 1
        for i, piece in enumerate(pieces):
            file.write(f"o piece_{i}\n")
            file.write("v %.6f %.6f %.6f\n" * len(piece.vertices) % tuple(piece.vertices.ravel().tolist()))
            file.write("f %d %d %d\n" * len(piece.triangles) % tuple((piece.triangles + first).ravel().tolist()))
            first += len(piece.vertices)


def write_stl(path: Path, pieces: list[Piece]) -> None:
    whole = joined(pieces)
    records = np.zeros(len(whole.triangles), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
    records["corners"] = whole.vertices[whole.triangles]
    path.write_bytes(struct.pack("<80xI", len(records)) + records.tobytes())


def write_ply(path: Path, pieces: list[Piece]) -> None:
    whole = joined(pieces)
    faces = np.zeros(len(whole.triangles), [("count", "u1"), ("corners", "<i4", 3)])
    faces["count"], faces["corners"] = 3, whole.triangles
    header = ["ply", "format binary_little_endian 1.0", f"element vertex {len(whole.vertices)}"]
    header += [f"property float {axis}" for axis in "xyz"]
    header += [f"element face {len(faces)}", "property list uchar int vertex_indices", "end_header\n"]
    path.write_bytes("\n".join(header).encode() + whole.vertices.astype("<f4").tobytes() + faces.tobytes())


WRITERS = {"glb": write_glb, "obj": write_obj, "stl": write_stl, "ply": write_ply}

# From about how many triangles it is to have. In STL and PLY the pieces become one mesh.
LEVELS: dict[str, Callable[[int], list[Piece]]] = {
    "terrain": lambda triangles: [ground(round(math.sqrt(triangles / 2)), 8)],
    "town": lambda triangles: scatter(props(), triangles),
    "crates": lambda triangles: scatter([crate()], triangles),
}
