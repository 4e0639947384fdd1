"""The benchmark's scenes, as Scene JSON.

Colliders within one scene all have the same friction and no restitution, so no result depends on
how an engine combines unequal materials. No two bodies start overlapping, jointed pairs aside.
A hinge's angle is 0 at load and grows as body_b turns right-handedly about the axis against body_a.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from random import Random

from parts import (
    DENSITY,
    IDENTITY,
    Json,
    Vec,
    X,
    Y,
    Z,
    add,
    any_rotation,
    between,
    body,
    box,
    capsule,
    compose,
    cube,
    grid_mesh,
    ground,
    jittered,
    lattice,
    mesh_ground,
    pit,
    rock,
    rotate,
    rounded,
    scaled,
    scene,
    side_for,
    sphere,
    times,
    turn,
    whole,
)

# Speed scenes


def pyramids(rng: Random, scale: float) -> Json:
    """Many islands: triangular walls of 78 unit cubes, each wall facing its own way."""
    count, base, pitch, plot = scaled(32, scale), 12, 1.1, 15.0
    side = side_for(count)
    bodies = [ground(side * plot / 2 + 10)]
    for centre in lattice(count, side, (plot, 0, plot)):
        heading = turn(Y, between(rng, 0, math.pi))
        for level in range(base):
            width = base - level
            for index in range(width):
                offset = ((index - (width - 1) / 2) * pitch, level + 0.5, 0.0)
                bodies.append(body(add(centre, rotate(heading, offset)), [cube(1)], heading))
    return scene(bodies)


def big_pyramid(_: Random, scale: float) -> Json:
    """One island: a square pyramid of unit cubes, each above the lowest layer resting on four."""
    target, pitch = scaled(1496, scale), 1.1
    base = min(range(1, 200), key=lambda n: abs(n * (n + 1) * (2 * n + 1) // 6 - target))
    bodies = [ground(base * pitch / 2 + 30)]
    for level in range(base):
        side = base - level
        bodies += [body(at, [cube(1)]) for at in lattice(side * side, side, (pitch, 0, pitch), level + 0.5)]
    return scene(bodies)


def convex_pile(rng: Random, scale: float) -> Json:
    """Hulls, no two alike, poured into a pit."""
    count, layers, pitch = scaled(1000, scale), 10, 1.2
    side = side_for(count, layers)
    bodies = pit(side * pitch / 2 + 0.5, layers * pitch + 2)
    for at in lattice(count, side, (pitch, pitch, pitch), 1.0):
        bodies.append(body(jittered(rng, at, 0.09), [rock(rng, 0.5)], any_rotation(rng)))
    return scene(bodies)


def terrain_mix(rng: Random, scale: float) -> Json:
    """Four kinds of shape, in equal shares, dropped on bumpy ground of 49,928 triangles."""
    count, cells, cell, widest = scaled(1500, scale), 158, 0.5, 40
    phase = [between(rng, 0, math.tau) for _ in range(4)]

    def height(x: float, z: float) -> float:
        hills = 0.8 * math.sin(0.35 * x + phase[0]) * math.sin(0.3 * z + phase[1])
        bumps = 0.12 * math.sin(1.9 * x + phase[2]) * math.sin(2.3 * z + phase[3])
        rim = 0.12 * max(0.0, max(abs(x), abs(z)) - 32) ** 2  # keeps rolling shapes on the mesh
        return hills + bumps + rim

    shapes: list[Callable[[], Json]] = [
        lambda: sphere(between(rng, 0.25, 0.45)),
        lambda: capsule(between(rng, 0.15, 0.25), between(rng, 0.15, 0.3)),
        lambda: box((between(rng, 0.2, 0.33), between(rng, 0.2, 0.33), between(rng, 0.2, 0.33))),
        lambda: rock(rng, 0.45),
    ]
    bodies = [mesh_ground()]
    for at in lattice(count, min(widest, side_for(count, 2)), (1.5, 1.5, 1.5), 2.0):
        bodies.append(body(jittered(rng, at, 0.15), [shapes[whole(rng, 0, 3)]()], any_rotation(rng)))
    return scene(bodies, meshes=[grid_mesh(cells, cells, cell, height)])


@dataclass(frozen=True)
class Limb:
    """One capsule of a doll that stands with its arms out, faces +Z and has its pelvis at the origin."""

    name: str
    centre: Vec
    along: Vec  # X or Y
    radius: float
    half_height: float
    parent: str | None = None
    anchor: Vec = (0.0, 0.0, 0.0)
    hinge: tuple[Vec, float, float] | None = None  # axis, min, max; none means a ball joint


def doll() -> list[Limb]:
    limbs = [
        Limb("pelvis", (0, 0, 0), X, 0.11, 0.07),
        Limb("chest", (0, 0.33, 0), Y, 0.13, 0.09, "pelvis", (0, 0.11, 0), (X, -0.4, 0.9)),
        Limb("head", (0, 0.69, 0), Y, 0.10, 0.03, "chest", (0, 0.55, 0)),
    ]
    for side, s in (("left", 1.0), ("right", -1.0)):
        arm, thigh = f"{side}_arm", f"{side}_thigh"
        elbow, knee = (times(Y, -s), -0.1, 2.3), (X, -0.1, 2.3)
        limbs += [
            Limb(arm, (s * 0.31, 0.44, 0), X, 0.055, 0.10, "chest", (s * 0.15, 0.44, 0)),
            Limb(f"{side}_forearm", (s * 0.64, 0.44, 0), X, 0.05, 0.12, arm, (s * 0.47, 0.44, 0), elbow),
            Limb(thigh, (s * 0.11, -0.33, 0), Y, 0.075, 0.14, "pelvis", (s * 0.11, -0.11, 0)),
            Limb(f"{side}_shin", (s * 0.11, -0.77, 0), Y, 0.06, 0.16, thigh, (s * 0.11, -0.55, 0), knee),
        ]
    return limbs


def ragdolls(rng: Random, scale: float) -> Json:
    """Dolls of 11 capsules, 5 ball joints and 5 limited hinges, dropped lying flat, ten to a heap."""
    count, per_heap, plot = scaled(200, scale), 10, 5.0
    heaps = math.ceil(count / per_heap)
    side = side_for(heaps)
    centres = list(lattice(heaps, side, (plot, 0, plot)))
    bodies = [ground(side * plot / 2 + 20)]
    joints: list[Json] = []
    for index in range(count):
        heap, level = divmod(index, per_heap)
        origin = jittered(rng, add(centres[heap], (0, 0.4 + 0.45 * level, 0)), 0.25)
        lying = turn(X, math.pi / 2 if rng.random() < 0.5 else -math.pi / 2)
        pose = compose(turn(Y, between(rng, 0, math.tau)), lying)
        for limb in doll():
            name = f"doll{index}_{limb.name}"
            rotation = pose if limb.along == Y else compose(pose, turn(Z, math.pi / 2))
            at = add(origin, rotate(pose, limb.centre))
            bodies.append(body(at, [capsule(limb.radius, limb.half_height)], rotation, name=name))
            if limb.parent is None:
                continue
            joint: Json = {
                "type": "ball",
                "body_a": f"doll{index}_{limb.parent}",
                "body_b": name,
                "anchor": rounded(add(origin, rotate(pose, limb.anchor))),
            }
            if limb.hinge:
                axis, low, high = limb.hinge
                joint.update(type="hinge", axis=rounded(rotate(pose, axis), 7), limits={"min": low, "max": high})
            joints.append(joint)
    return scene(bodies, joints=joints)


def legs(x: float, z: float, half: Vec, y: float) -> list[Json]:
    return [box(half, (sx * x, y, sz * z)) for sx in (-1, 1) for sz in (-1, 1)]


def furniture_kinds() -> list[list[Json]]:
    """A table, a shelved table, a chair and an armchair: 5 to 8 boxes, within 0.75 m of the pivot."""
    table = [box((0.5, 0.04, 0.35), (0, 0.31, 0)), *legs(0.44, 0.29, (0.04, 0.31, 0.04), -0.04)]
    shelves = [box((0.4, 0.03, 0.33), (0, y, 0)) for y in (-0.2, 0.05)]
    chair = [
        box((0.24, 0.03, 0.24), (0, 0, 0)),
        box((0.24, 0.22, 0.03), (0, 0.25, -0.21)),
        *legs(0.205, 0.205, (0.035, 0.21, 0.035), -0.24),
    ]
    arms = [box((0.03, 0.1, 0.21), (x, 0.13, 0.03)) for x in (-0.21, 0.21)]
    return [table, table + shelves, chair, chair + arms]


def furniture(rng: Random, scale: float) -> Json:
    """Compound bodies tipped into a pit, where their legs tangle."""
    count, layers, pitch = scaled(800, scale), 8, 1.55
    side = side_for(count, layers)
    kinds = furniture_kinds()
    bodies = pit(side * pitch / 2 + 0.2, layers * pitch + 2)
    for at in lattice(count, side, (pitch, pitch, pitch), 0.9):
        bodies.append(body(at, kinds[whole(rng, 0, len(kinds) - 1)], any_rotation(rng)))
    return scene(bodies)


def sleepy_city(rng: Random, scale: float) -> Json:
    """Stacks of four cubes that fall asleep, and balls that roll down the streets between them.

    Balls in one street share a speed, so they touch nothing but the ground and wake no stack.
    """
    stacks, balls, plot, radius = scaled(12500, scale), scaled(200, scale), 2.5, 0.3
    side = side_for(stacks)
    half = side * plot / 2
    streets = max(1, side - 1)
    bodies = [ground(half + 100)]
    for centre in lattice(stacks, side, (plot, 0, plot)):
        for level in range(4):
            bodies.append(body(add(centre, (0, level + 0.5, 0)), [cube(1)]))
    speeds = [between(rng, 2, 4) for _ in range(streets)]
    for index in range(balls):
        place, street = divmod(index, streets)
        at = (-half + 4 * place + 2 * rng.random(), radius, (street + 1) * plot - half)
        motion = {
            "linear_velocity": rounded((speeds[street], 0, 0)),
            "angular_velocity": rounded((0, 0, -speeds[street] / radius)),
        }
        bodies.append(body(at, [sphere(radius)], IDENTITY, name=f"ball{index}", **motion))
    return scene(bodies, sleep=True)


# Quality scenes


def tower(_rng: Random, _scale: float) -> Json:
    """Twenty unit cubes, stacked exactly."""
    return scene([ground(30)] + [body((0, i + 0.5, 0), [cube(1)], name=f"cube{i}") for i in range(20)])


def mass_ratio(_rng: Random, _scale: float) -> Json:
    """A unit cube on top of one with a hundredth of its mass."""
    light = body((0, 0.5, 0), [cube(1)], name="light")
    heavy = body((0, 1.5, 0), [cube(1, density=100 * DENSITY)], name="heavy")
    return scene([ground(30), light, heavy])


def chain(_rng: Random, _scale: float) -> Json:
    """Thirty 0.4 m links and a weight of 20 links' mass, hung from the world and released level."""
    links, length, radius, half_height, weight_radius, y = 30, 0.4, 0.05, 0.15, 0.2, 20.0
    link_volume = math.pi * radius**2 * (2 * half_height + 4 / 3 * radius)
    density = round(20 * DENSITY * link_volume / (4 / 3 * math.pi * weight_radius**3), 3)
    bodies = [
        body(((i + 0.5) * length, y, 0), [capsule(radius, half_height)], turn(Z, math.pi / 2), name=f"link{i}")
        for i in range(links)
    ]
    bodies.append(body((links * length + weight_radius, y, 0), [sphere(weight_radius, density=density)], name="weight"))
    joints: list[Json] = [{"type": "ball", "body_a": "link0", "anchor": [0, y, 0]}]
    for i, (a, b) in enumerate(pairwise(bodies), start=1):
        joints.append({"type": "ball", "body_a": a["name"], "body_b": b["name"], "anchor": rounded((i * length, y, 0))})
    return scene(bodies, joints=joints)


def bullets(rng: Random, _scale: float) -> Json:
    """100 spheres and 100 cubes, 0.05 m across, fired at 300 m/s at a 0.05 m wall on x = 0.

    There is no gravity. The distances span one tick's travel, so hits come at every point of a tick.
    """
    bodies = [body((0, 0, 0), [box((0.025, 15, 15))], name="wall", type="static")]
    for index in range(200):
        row, column = divmod(index, 20)
        kind, shape = ("cube", cube(0.05)) if index % 2 else ("sphere", sphere(0.025))
        at = (-between(rng, 6, 11), row - 4.5, column - 9.5)
        bodies.append(body(at, [shape], any_rotation(rng), name=f"{kind}{index}", linear_velocity=[300, 0, 0]))
    return scene(bodies, gravity=[0, 0, 0])


def seams(_rng: Random, _scale: float) -> Json:
    """A 0.5 m cube that slides without friction at 5 m/s, slantwise over a flat mesh of 0.125 m cells."""
    slider = body((-9.6, 0.25, -2.8), [cube(0.5, friction=0)], name="slider", linear_velocity=[4.8, 0, 1.4])
    return scene([mesh_ground(friction=0), slider], meshes=[grid_mesh(176, 64, 0.125, lambda _x, _z: 0.0)])
