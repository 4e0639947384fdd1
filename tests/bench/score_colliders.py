#!/usr/bin/python3
"""Measure how closely a set of colliders follows a mesh.

    score_colliders.py MESH.obj COLLIDERS.obj [--samples N] [--seed S]

COLLIDERS.obj holds one closed surface per `o` group, in the mesh's frame, as
`tumble cook --obj` writes it. One JSON line is printed; its distances are
shares of the longest side of the mesh's axis-aligned bounding box.

    parts            number of colliders
    vertices         their hull vertices together (round shapes: as tessellated)
    nonconvex_parts  colliders that are not convex (level sets, triangle meshes);
                     these are measured as they are, not by their hulls
    excess           distance to the mesh from the surface of the colliders'
                     union, leaving out whatever lies inside the solid mesh
    missing          distance to the union from the mesh's surface (0 if covered)
    gap              the larger of the two 99th percentiles

A percentile is blind to flaws under 1% of the area, such as a plugged keyhole
or a lost antenna: read `max` for those.

The mesh need not be watertight. A point counts as solid where the generalized
winding number is clearly above one half, so a flat lid across an opening of a
one-sided surface counts as excess. A mesh that lists every face in both
directions encloses nothing and is measured as a bare shell.
"""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import ConvexHull, QhullError, cKDTree
from wavefront import Floats, Ints, read_obj

Bools = NDArray[np.bool_]
# Maps points, and the triangle each lies on, to distances; NaN drops a point.
Measure = Callable[[Floats, Ints], Floats]

CONTACT_GAP = 2e-4  # faces nearer to another part than this are touching it
CONVEX_SLACK = 1e-3  # a dent shallower than this leaves a part convex
ON_SURFACE = 1e-6
SOLID_WINDING = 0.6
FAR_FIELD = 2.5  # in radii of a tree node; beyond it the node is one dipole
LEAF_SIZE = 4
CHUNK = 2048
SAMPLES = 40000


class Spread(TypedDict):
    max: float
    p99: float


class Score(TypedDict):
    parts: int
    vertices: int
    nonconvex_parts: int
    excess: Spread
    missing: Spread
    gap: float


def dot(a: Floats, b: Floats) -> Floats:
    return np.asarray(np.einsum("...k,...k->...", a, b))


def length(a: Floats) -> Floats:
    return np.sqrt(dot(a, a))


def area_vectors(triangles: Floats) -> Floats:
    a, b, c = triangles.transpose(1, 0, 2)
    return np.asarray(0.5 * np.cross(b - a, c - a))


def chunks(count: int) -> Iterator[slice]:
    return (slice(start, start + CHUNK) for start in range(0, count, CHUNK))


def triangle_distance(points: Floats, triangles: Floats) -> Floats:
    """Exact distance from each point to the triangle in the same row."""
    normal = area_vectors(triangles)
    area = length(normal)
    over_face = area > 1e-18
    to_edges = np.full(len(points), np.inf)
    for corner in range(3):
        edge = triangles[:, (corner + 1) % 3] - triangles[:, corner]
        offset = points - triangles[:, corner]
        along = np.clip(dot(offset, edge) / np.maximum(dot(edge, edge), 1e-30), 0, 1)
        to_edges = np.minimum(to_edges, length(offset - along[:, None] * edge))
        over_face &= dot(np.cross(edge, offset), normal) >= 0
    to_plane = np.abs(dot(points - triangles[:, 0], normal)) / np.maximum(area, 1e-30)
    return np.where(over_face, to_plane, to_edges)


def solid_angle(points: Floats, triangles: Floats) -> Floats:
    """Signed solid angle of each triangle, seen from the point in the same row."""
    a, b, c = (triangles[:, corner] - points for corner in range(3))
    la, lb, lc = length(a), length(b), length(c)
    below = la * lb * lc + dot(a, b) * lc + dot(b, c) * la + dot(c, a) * lb
    return np.asarray(2 * np.arctan2(dot(a, np.cross(b, c)), below))


def sample_surface(triangles: Floats, count: int, rng: np.random.Generator) -> tuple[Floats, Ints]:
    """Spread points evenly by area; return them and the triangle each lies on."""
    running = np.cumsum(length(area_vectors(triangles)))
    steps = np.arange(count)
    faces = np.searchsorted(running, (steps + rng.random(count)) / count * running[-1])
    faces = np.minimum(faces, len(triangles) - 1)
    # The two steps of the R2 low-discrepancy sequence.
    u, v = (np.outer([0.7548776662, 0.5698402910], steps) + rng.random((2, 1))) % 1
    root = np.sqrt(u)
    weights = np.stack([1 - root, root * (1 - v), root * v], axis=1)
    return np.einsum("nc,nck->nk", weights, triangles[faces]), faces


@dataclass(frozen=True)
class Level:
    """One depth of a Surface's tree. Node i has the children 2i and 2i + 1."""

    low: Floats
    high: Floats
    centre: Floats
    radius: Floats
    dipole: Floats


class Surface:
    """A triangle soup in a balanced box tree, for distance and inside queries."""

    def __init__(self, triangles: Floats) -> None:
        count = len(triangles)
        self.levels: list[Level] = []
        for depth in range(max(0, int(np.ceil(np.log2(count / LEAF_SIZE)))) + 1):
            self.bounds = np.arange(2**depth + 1) * count // 2**depth
            starts = self.bounds[:-1]
            node = np.repeat(np.arange(2**depth), np.diff(self.bounds))
            centroids = triangles.mean(axis=1)
            vectors = area_vectors(triangles)
            areas = length(vectors)[:, None] + 1e-30
            centre = np.add.reduceat(centroids * areas, starts) / np.add.reduceat(areas, starts)
            reach = length(triangles - centre[node, None]).max(axis=1)
            self.levels.append(
                Level(
                    low=np.minimum.reduceat(triangles.min(axis=1), starts),
                    high=np.maximum.reduceat(triangles.max(axis=1), starts),
                    centre=centre,
                    radius=np.maximum.reduceat(reach, starts),
                    dipole=np.add.reduceat(vectors, starts),
                )
            )
            spread = np.maximum.reduceat(centroids, starts) - np.minimum.reduceat(centroids, starts)
            key = centroids[np.arange(count), spread.argmax(axis=1)[node]]
            triangles = triangles[np.lexsort((key, node))]
        self.triangles = triangles
        hints, self.hint_faces = sample_surface(triangles, 8000, np.random.default_rng(0))
        self.hints = cKDTree(hints, balanced_tree=False, compact_nodes=False)

    def _descend(self, count: int, enter: Callable[[Level, Ints, Ints], Bools]) -> tuple[Ints, Ints]:
        """Return the (point, triangle) pairs under the nodes that `enter` lets in."""
        rows, nodes = np.arange(count), np.zeros(count, dtype=np.int64)
        for depth, level in enumerate(self.levels):
            if depth:
                rows, nodes = np.repeat(rows, 2), (2 * nodes[:, None] + [0, 1]).ravel()
            keep = enter(level, rows, nodes)
            rows, nodes = rows[keep], nodes[keep]
        faces = self.bounds[nodes, None] + np.arange(LEAF_SIZE)
        present = faces < self.bounds[nodes + 1, None]
        return np.repeat(rows, present.sum(axis=1)), faces[present]

    def _distance(self, points: Floats) -> Floats:
        guess = self.hint_faces[self.hints.query(points)[1]]
        best = triangle_distance(points, self.triangles[guess])

        def may_be_nearer(level: Level, rows: Ints, nodes: Ints) -> Bools:
            at = points[rows]
            outside = np.maximum(np.maximum(level.low[nodes] - at, at - level.high[nodes]), 0)
            return length(outside) < best[rows] - 1e-9

        rows, faces = self._descend(len(points), may_be_nearer)
        np.minimum.at(best, rows, triangle_distance(points[rows], self.triangles[faces]))
        return best

    def _winding(self, points: Floats) -> Floats:
        total = np.zeros(len(points))

        def add_if_far(level: Level, rows: Ints, nodes: Ints) -> Bools:
            offset = level.centre[nodes] - points[rows]
            span = length(offset)
            far = span > FAR_FIELD * level.radius[nodes]
            angle = dot(offset[far], level.dipole[nodes[far]]) / span[far] ** 3
            total[:] += np.bincount(rows[far], angle, len(points))
            return ~far

        rows, faces = self._descend(len(points), add_if_far)
        total += np.bincount(rows, solid_angle(points[rows], self.triangles[faces]), len(points))
        return total / (4 * np.pi)

    def distance(self, points: Floats) -> Floats:
        result = np.empty(len(points))
        for span in chunks(len(points)):
            result[span] = self._distance(points[span])
        return result

    def contains(self, points: Floats) -> Bools:
        result = np.empty(len(points), dtype=bool)
        for span in chunks(len(points)):
            result[span] = np.abs(self._winding(points[span])) > SOLID_WINDING
        return result


class Part:
    """One collider, its triangles facing outwards whichever way they were written."""

    def __init__(self, triangles: Floats) -> None:
        points = np.unique(triangles.reshape(-1, 3), axis=0)
        try:
            hull = ConvexHull(points)
            self.vertex_count = len(hull.vertices)
        except QhullError:  # flat: give it a hair of thickness
            nudges = ON_SURFACE * np.vstack([np.eye(3), -np.eye(3)])
            hull = ConvexHull((points[:, None] + nudges).reshape(-1, 3), qhull_options="QJ")
            self.vertex_count = len(points)
        self.low, self.high = hull.min_bound - ON_SURFACE, hull.max_bound + ON_SURFACE
        self.planes = np.unique(hull.equations, axis=0)
        self.nonconvex: Surface | None = None
        if self._height(triangles.mean(axis=1)).min() < -CONVEX_SLACK:
            self.nonconvex = Surface(triangles)
            inward = np.full(len(triangles), np.linalg.det(triangles).sum() < 0)
        else:
            triangles = hull.points[hull.simplices]
            inward = dot(area_vectors(triangles), hull.equations[:, :3]) < 0
        self.triangles = np.where(inward[:, None, None], triangles[:, ::-1], triangles)

    def _height(self, points: Floats) -> Floats:
        """How far each point is above the hull's planes; negative inside."""
        result = np.empty(len(points))
        for span in chunks(len(points)):
            result[span] = (points[span] @ self.planes[:, :3].T + self.planes[:, 3]).max(axis=1)
        return result

    def contains(self, points: Floats) -> Bools:
        inside: Bools = ((points >= self.low) & (points <= self.high)).all(axis=1)
        if self.nonconvex:
            inside[inside] = self.nonconvex.contains(points[inside])
        else:
            inside[inside] = self._height(points[inside]) <= ON_SURFACE
        return inside


def covered(parts: list[Part], points: Floats) -> Bools:
    result = np.zeros(len(points), dtype=bool)
    for part in parts:
        result[~result] = part.contains(points[~result])
    return result


def climb(triangles: Floats, measure: Measure, points: Floats, faces: Ints, rng: np.random.Generator) -> float:
    """Walk each point uphill within its triangle; return the largest value met."""
    tries = 16
    rows = np.arange(len(points))
    corners = triangles[faces]
    best = 0.0
    for step in 0.02 * 0.6 ** np.arange(8):
        towards = rng.dirichlet([0.3] * 3, (len(points), tries)) @ corners - points[:, None]
        share = np.minimum(1, step / (length(towards) + 1e-30))
        share[:, 0] = 0  # staying put is one of the tries
        trial = points[:, None] + share[..., None] * towards
        values = np.nan_to_num(measure(trial.reshape(-1, 3), np.repeat(faces, tries)), nan=-1)
        points = trial[rows, values.reshape(-1, tries).argmax(axis=1)]
        best = max(best, float(values.max()))
    return best


def summarize(triangles: Floats, measure: Measure, samples: int, rng: np.random.Generator) -> Spread:
    """The maximum and the area-weighted 99th percentile of `measure` over a surface."""
    points, faces = sample_surface(triangles, samples, rng)
    values = measure(points, faces)
    kept = values[~np.isnan(values)]
    p99 = float(np.percentile(kept, 99)) if len(kept) else 0.0

    # Spikes have little area, so the search for the maximum also starts at corners.
    corners = 0.999 * triangles + 0.001 * triangles.mean(axis=1, keepdims=True)
    picked = np.unique(triangles.reshape(-1, 3), axis=0, return_index=True)[1]
    corners, corner_faces = corners.reshape(-1, 3)[picked], picked // 3
    points, faces = np.vstack([points, corners]), np.concatenate([faces, corner_faces])
    values = np.concatenate([values, measure(corners, corner_faces)])
    worst = np.argsort(-np.nan_to_num(values, nan=-1), kind="stable")[:24]
    peak = climb(triangles, measure, points[worst], faces[worst], rng)
    return {"max": round(peak, 5), "p99": round(p99, 5)}


def score(mesh: Floats, colliders: list[Floats], samples: int = SAMPLES, seed: int = 0) -> Score:
    if not area_vectors(mesh).any():
        raise ValueError("the mesh has no area")
    low, high = mesh.min(axis=(0, 1)), mesh.max(axis=(0, 1))
    centre, size = (low + high) / 2, (high - low).max()
    solid = Surface((mesh - centre) / size)
    parts = [Part((triangles - centre) / size) for triangles in colliders]
    skin = Surface(np.concatenate([part.triangles for part in parts]))
    vectors = area_vectors(skin.triangles)
    normals = vectors / (length(vectors)[:, None] + 1e-30)

    def excess_at(points: Floats, faces: Ints) -> Floats:
        values = np.full(len(points), np.nan)
        outer = ~covered(parts, points + CONTACT_GAP * normals[faces])
        values[outer] = solid.distance(points[outer])
        apart = values > ON_SURFACE
        values[np.flatnonzero(apart)[solid.contains(points[apart])]] = np.nan
        return values

    def missing_at(points: Floats, _faces: Ints) -> Floats:
        values = np.zeros(len(points))
        outside = ~covered(parts, points)
        values[outside] = skin.distance(points[outside])
        return values

    rng = np.random.default_rng(seed)
    excess = summarize(skin.triangles, excess_at, samples, rng)
    missing = summarize(solid.triangles, missing_at, samples, rng)
    return {
        "parts": len(parts),
        "vertices": sum(part.vertex_count for part in parts),
        "nonconvex_parts": sum(part.nonconvex is not None for part in parts),
        "excess": excess,
        "missing": missing,
        "gap": max(excess["p99"], missing["p99"]),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("mesh", type=Path)
    parser.add_argument("colliders", type=Path)
    parser.add_argument("--samples", type=int, default=SAMPLES, help="points on each of the two surfaces")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if args.samples < 1:
        parser.error("--samples must be positive")
    try:
        mesh = np.concatenate(read_obj(args.mesh))
        print(json.dumps(score(mesh, read_obj(args.colliders), args.samples, args.seed)))
    except (OSError, ValueError) as error:
        print(error, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
