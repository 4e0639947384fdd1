"""What the benchmark's scenes are built from: vectors, random draws, colliders and layouts."""

import math
from collections.abc import Callable, Iterable, Iterator
from random import Random
from typing import Any

Vec = tuple[float, float, float]
Quat = tuple[float, float, float, float]
Json = dict[str, Any]

X: Vec = (1.0, 0.0, 0.0)
Y: Vec = (0.0, 1.0, 0.0)
Z: Vec = (0.0, 0.0, 1.0)
IDENTITY: Quat = (0.0, 0.0, 0.0, 1.0)
DENSITY = 1000.0  # a collider's default


# Vectors and rotations


def add(a: Vec, b: Vec) -> Vec:
    return (a[0] + b[0], a[1] + b[1], a[2] + b[2])


def times(v: Vec, k: float) -> Vec:
    return (v[0] * k, v[1] * k, v[2] * k)


def cross(a: Vec, b: Vec) -> Vec:
    return (a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0])


def turn(axis: Vec, angle: float) -> Quat:
    """The rotation by `angle` about the unit vector `axis`."""
    return (*times(axis, math.sin(angle / 2)), math.cos(angle / 2))


def rotate(q: Quat, v: Vec) -> Vec:
    twice = times(cross(q[:3], v), 2.0)
    return add(add(v, times(twice, q[3])), cross(q[:3], twice))


def compose(outer: Quat, inner: Quat) -> Quat:
    """The rotation that applies `inner`, then `outer`."""
    a, b = outer[:3], inner[:3]
    vector = add(add(times(b, outer[3]), times(a, inner[3])), cross(a, b))
    return (*vector, outer[3] * inner[3] - sum(p * q for p, q in zip(a, b, strict=True)))


def rounded(values: Iterable[float], digits: int = 5) -> list[float]:
    """Short numbers, with no negative zero."""
    return [round(value, digits) + 0.0 for value in values]


# Random draws. They all come from Random.random(), whose sequence no Python release changes.


def between(rng: Random, low: float, high: float) -> float:
    return low + (high - low) * rng.random()


def whole(rng: Random, low: int, high: int) -> int:
    """An integer from `low` to `high`, both included."""
    return low + int(rng.random() * (high - low + 1))


def any_direction(rng: Random) -> Vec:
    y, angle = between(rng, -1, 1), between(rng, 0, math.tau)
    ring = math.sqrt(1 - y * y)
    return (ring * math.cos(angle), y, ring * math.sin(angle))


def any_rotation(rng: Random) -> Quat:
    share, a, b = rng.random(), between(rng, 0, math.tau), between(rng, 0, math.tau)
    p, q = math.sqrt(share), math.sqrt(1 - share)
    return (p * math.sin(a), p * math.cos(a), q * math.sin(b), q * math.cos(b))


def jittered(rng: Random, point: Vec, reach: float) -> Vec:
    """`point`, moved by up to `reach` along X and along Z."""
    return add(point, (between(rng, -reach, reach), 0.0, between(rng, -reach, reach)))


# Colliders, bodies and meshes


def sphere(radius: float, **extra: Any) -> Json:
    return {"sphere": {"radius": round(radius, 5)}, **extra}


def capsule(radius: float, half_height: float) -> Json:
    return {"capsule": {"radius": round(radius, 5), "half_height": round(half_height, 5)}}


def box(half_extents: Vec, at: Vec | None = None, **extra: Any) -> Json:
    place = {} if at is None else {"position": rounded(at)}
    return {"box": {"half_extents": rounded(half_extents)}, **place, **extra}


def cube(side: float, **extra: Any) -> Json:
    return box((side / 2, side / 2, side / 2), **extra)


def rock(rng: Random, radius: float) -> Json:
    """A hull of 12 to 32 well-spaced points on a random ellipsoid that fits within `radius`."""
    count = whole(rng, 12, 32)
    axes = [radius * between(rng, 0.65, 1.0) for _ in range(3)]
    spacing = 1.8 / math.sqrt(count)
    directions: list[Vec] = []
    while len(directions) < count:
        candidate = any_direction(rng)
        if all(math.dist(candidate, other) > spacing for other in directions):
            directions.append(candidate)
    return {"convex": {"points": rounded((d[i] * axes[i] for d in directions for i in range(3)), 4)}}


def body(position: Vec, colliders: list[Json], rotation: Quat = IDENTITY, **extra: Any) -> Json:
    turned = {} if rotation == IDENTITY else {"rotation": rounded(rotation, 7)}
    return {**extra, "position": rounded(position), **turned, "colliders": colliders}


def ground(half_side: float) -> Json:
    """A static slab, 2 m thick, whose top is at y = 0."""
    return body((0, -1, 0), [box((half_side, 1, half_side))], name="ground", type="static")


def pit(half_side: float, height: float) -> list[Json]:
    """The ground, and four static walls around a square."""
    middle, up, length = half_side + 0.5, height / 2, half_side + 1
    walls: dict[str, tuple[Vec, Vec]] = {
        "east": ((middle, up, 0), (0.5, up, length)),
        "west": ((-middle, up, 0), (0.5, up, length)),
        "south": ((0, up, middle), (length, up, 0.5)),
        "north": ((0, up, -middle), (length, up, 0.5)),
    }
    return [ground(half_side + 10)] + [
        body(at, [box(half)], name=f"wall_{side}", type="static") for side, (at, half) in walls.items()
    ]


def grid_mesh(columns: int, rows: int, cell: float, height: Callable[[float, float], float]) -> Json:
    """The mesh "ground": upward-facing triangles, two a cell, centred on the origin."""
    vertices: list[float] = []
    for row in range(rows + 1):
        for column in range(columns + 1):
            x, z = (column - columns / 2) * cell, (row - rows / 2) * cell
            vertices += rounded((x, height(x, z), z), 4)
    indices: list[int] = []
    for row in range(rows):
        for column in range(columns):
            near = row * (columns + 1) + column
            far = near + columns + 1
            indices += [near, far, near + 1, near + 1, far, far + 1]
    return {"name": "ground", "vertices": vertices, "indices": indices}


def mesh_ground(**extra: Any) -> Json:
    return body((0, 0, 0), [{"triangle_mesh": {"mesh": "ground"}, **extra}], name="ground", type="static")


# Layout


def scaled(count: int, scale: float) -> int:
    return max(1, round(count * scale))


def side_for(count: int, layers: int = 1) -> int:
    """The side of the smallest square grid that holds `count` items in `layers` layers."""
    return math.ceil(math.sqrt(count / layers))


def lattice(count: int, side: int, pitch: Vec, lowest: float = 0.0) -> Iterator[Vec]:
    """`count` points in square layers centred on the Y axis, filled from y = `lowest` upwards."""
    centre = (side - 1) / 2
    for index in range(count):
        layer, place = divmod(index, side * side)
        row, column = divmod(place, side)
        yield ((column - centre) * pitch[0], lowest + layer * pitch[1], (row - centre) * pitch[2])


def scene(bodies: list[Json], sleep: bool = False, **extra: Any) -> Json:
    return {"sleep": sleep, **extra, "bodies": bodies}
