"""Concave meshes whose best collision is known, for the fitting benchmark and its tests."""

import math
from collections.abc import Sequence
from itertools import pairwise, product

import numpy as np
from parts import Vec
from wavefront import Floats

Box = tuple[Vec, Vec]  # the lowest and the highest corner


def quad(a: Vec, b: Vec, c: Vec, d: Vec) -> list[list[Vec]]:
    return [[a, b, c], [a, c, d]]


def side(box: Box, axis: int, high: bool) -> list[list[Vec]]:
    def corner(u: int, v: int) -> Vec:
        ends = {axis: int(high), (axis + 1) % 3: u, (axis + 2) % 3: v}
        return (box[ends[0]][0], box[ends[1]][1], box[ends[2]][2])

    return quad(corner(0, 0), corner(high, not high), corner(1, 1), corner(not high, high))


def separate(boxes: Sequence[Box]) -> Floats:
    """Each box as a closed surface of its own."""
    return np.array([t for box in boxes for axis in range(3) for high in (False, True) for t in side(box, axis, high)])


def welded(boxes: Sequence[Box]) -> Floats:
    """The one surface round the union of some boxes."""
    cuts = [sorted({corner[axis] for box in boxes for corner in box}) for axis in range(3)]

    def is_solid(point: Floats) -> bool:
        return any((point > low).all() and (point < high).all() for low, high in boxes)

    triangles = []
    for x, y, z in product(*(pairwise(places) for places in cuts)):
        cell = ((x[0], y[0], z[0]), (x[1], y[1], z[1]))
        for axis, high in product(range(3), (False, True)):
            face = side(cell, axis, high)
            middle, outward = np.mean(face, axis=(0, 1)), np.eye(3)[axis] * (1e-6 if high else -1e-6)
            if is_solid(middle - outward) and not is_solid(middle + outward):
                triangles += face
    return np.array(triangles)


def lathe(profile: Sequence[tuple[float, float]], segments: int = 32) -> Floats:
    """Turns (radius, height) points about Y. The solid is on the left of the profile."""

    def at(point: tuple[float, float], step: int) -> Vec:
        angle = math.tau * (step % segments) / segments
        return (point[0] * math.sin(angle), point[1], point[0] * math.cos(angle))

    quads = (
        quad(at(a, i), at(a, i + 1), at(b, i + 1), at(b, i)) for a, b in pairwise(profile) for i in range(segments)
    )
    return np.array([triangle for pair in quads for triangle in pair])


def ball(radius: float, segments: int = 32) -> Floats:
    angles = np.linspace(0, math.pi, segments // 2 + 1)
    return lathe([(round(radius * math.sin(a), 12), -radius * math.cos(a)) for a in angles], segments)


def torus(radius: float, thickness: float, segments: int = 32) -> Floats:
    angles = [math.tau * (i % (segments // 2)) / (segments // 2) for i in range(segments // 2 + 1)]
    return lathe([(radius + thickness * math.cos(a), thickness * math.sin(a)) for a in angles], segments)


def ell() -> list[Box]:
    return [((0, 0, 0), (2, 0.5, 0.7)), ((0, 0, 0), (0.5, 1.5, 0.7))]


def table(inset: float = 0.1, leg: float = 0.08, sunk: float = 0.03) -> list[Box]:
    """A top of 1.6 by 0.9 m, and four legs that are `inset` from its edges and `sunk` into it."""
    places = product((inset, 1.6 - inset - leg), (inset, 0.9 - inset - leg))
    legs: list[Box] = [((x, 0, z), (x + leg, 0.7 + sunk, z + leg)) for x, z in places]
    return [((0, 0.7, 0), (1.6, 0.76, 0.9)), *legs]


def plate(hole: float = 0.3) -> Floats:
    """A disc 1 m wide, with a round hole of that width."""
    return lathe([(hole / 2, 0), (0.5, 0), (0.5, 0.05), (hole / 2, 0.05), (hole / 2, 0)])


def mug() -> Floats:
    """1 m high, with its floor at 0.08 m, and a ring pushed into its wall for a handle."""
    cup = lathe([(0, 0), (0.4, 0), (0.4, 1), (0.34, 1), (0.34, 0.08), (0, 0.08)])
    ring = torus(0.22, 0.04)[:, :, [2, 0, 1]]
    handle = ring[ring[:, :, 0].min(axis=1) > -0.01] + (0.37, 0.5, 0)
    return np.concatenate([cup, handle])


def samples() -> dict[str, Floats]:
    return {"table": welded(table()), "plate": plate(), "mug": mug(), "torus": torus(0.35, 0.15)}
