"""Meshes as lists of triangles, and what is needed to move and measure them."""

import itertools
import math


def add(a, b):
    return [x + y for x, y in zip(a, b, strict=True)]


def times(a, b):
    return [x * y for x, y in zip(a, b, strict=True)]


def dot(a, b):
    return sum(times(a, b))


def cross(a, b):
    return [a[i - 2] * b[i - 1] - a[i - 1] * b[i - 2] for i in range(3)]


def unit(vector):
    return [x / math.hypot(*vector) for x in vector]


def rotate(quaternion, point):
    *axis, w = quaternion
    twice = [2 * x for x in cross(axis, point)]
    return add(add(point, [w * x for x in twice]), cross(axis, twice))


def random_turn(draw):
    return unit([draw.gauss(0, 1) for _ in range(4)])


def mapped(triangles, move):
    return [[move(corner) for corner in triangle] for triangle in triangles]


def turned(triangles, quaternion, offset=(0, 0, 0)):
    return mapped(triangles, lambda corner: add(rotate(quaternion, corner), offset))


def inside_out(triangles):
    return [triangle[::-1] for triangle in triangles]


def quad(a, b, c, d):
    return [[a, b, c], [a, c, d]]


def box(low=(0, 0, 0), high=(1, 1, 1)):
    corners = [[(low, high)[i >> axis & 1][axis] for axis in range(3)] for i in range(8)]
    faces = [(0, 4, 6, 2), (1, 3, 7, 5), (0, 1, 5, 4), (2, 6, 7, 3), (0, 2, 3, 1), (4, 5, 7, 6)]
    return [triangle for face in faces for triangle in quad(*(corners[i] for i in face))]


def sheet(cells, height):
    """A square of side 1, whose height is a function of x and z."""

    def at(row, column):
        return [column / cells, height(column / cells, row / cells), row / cells]

    places = itertools.product(range(cells), repeat=2)
    return [t for r, c in places for t in quad(at(r, c), at(r + 1, c), at(r + 1, c + 1), at(r, c + 1))]


def lathe(profile, segments):
    """Turns (radius, height) points, from the top down, about Y."""

    def at(point, step):
        angle = math.tau * (step % segments) / segments
        return [round(point[0], 12) * math.sin(angle), point[1], round(point[0], 12) * math.cos(angle)]

    steps = itertools.product(itertools.pairwise(profile), range(segments))
    triangles = (t for (a, b), i in steps for t in quad(at(a, i), at(b, i), at(b, i + 1), at(a, i + 1)))
    return [[a, b, c] for a, b, c in triangles if a != b != c != a]


def cylinder(radius, half_height, segments):
    return lathe([(0, half_height), (radius, half_height), (radius, -half_height), (0, -half_height)], segments)


def capsule(top, bottom, half_height, segments):
    """The hull of two balls, which is a sphere if they are one."""
    waist = math.acos((bottom - top) / (2 * half_height)) if half_height else math.pi / 2
    rings = [i / (segments // 4) for i in range(segments // 4 + 1)]
    arcs = [(top, half_height, waist * i) for i in rings]
    arcs += [(bottom, -half_height, waist + (math.pi - waist) * i) for i in rings]
    return lathe([(r * math.sin(angle), y + r * math.cos(angle)) for r, y, angle in arcs], segments)


def sphere(radius, segments):
    return capsule(radius, radius, 0, segments)


def icosphere(splits):
    golden = (1 + math.sqrt(5)) / 2
    corners = [([0, a, b * golden] * 2)[i : i + 3] for a in (-1, 1) for b in (-1, 1) for i in range(3)]
    faces = [t for t in itertools.combinations(corners, 3) if all(math.dist(t[i], t[i - 1]) < 2.1 for i in range(3))]
    faces = mapped([t if volume([t]) > 0 else t[::-1] for t in faces], unit)
    for _ in range(splits):
        halves = [(a, b, c, unit(add(a, b)), unit(add(b, c)), unit(add(c, a))) for a, b, c in faces]
        faces = [t for a, b, c, x, y, z in halves for t in ([a, x, z], [b, y, x], [c, z, y], [x, y, z])]
    return faces


def volume(triangles):
    return sum(dot(a, cross(b, c)) for a, b, c in triangles) / 6


def mesh(name, triangles):
    """As Scene JSON has it, with no vertex shared and with the six decimals of an exported file."""
    vertices = [round(x, 6) for triangle in triangles for corner in triangle for x in corner]
    return {"name": name, "vertices": vertices, "indices": list(range(len(vertices) // 3))}


def scene_of(meshes, **body):
    """One body for each list of triangles."""
    return {
        "meshes": [mesh(f"m{i}", triangles) for i, triangles in enumerate(meshes)],
        "bodies": [{"mesh": f"m{i}"} | body for i in range(len(meshes))],
    }
