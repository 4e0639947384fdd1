"""Writes playground.json beside this file: a carousel that stirs a bowl of toys for ever."""

import json
import math
import random
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

Json = dict[str, Any]

CORAL, BLUE, YELLOW, TEAL = [1, 0.42, 0.34], [0.29, 0.55, 1], [1, 0.76, 0.27], [0.18, 0.77, 0.65]
VIOLET, PINK, NAVY, CHALK = [0.65, 0.45, 0.95], [1, 0.56, 0.72], [0.2, 0.26, 0.4], [0.95, 0.95, 0.96]
COLOURS = [CORAL, BLUE, YELLOW, TEAL, VIOLET, PINK]

FLOOR = 0.1  # the height of the bowl's floor
TURN_RATE = 0.75  # rad/s: enough to toss the toys, but not out of the bowl
ARM_HEIGHT, ARM_LENGTH, ARM_COUNT = 5.6, 3.4, 6
LINK_LENGTH, LINK_COUNT = 0.6, 4
TOY_COUNT = 280

# Profiles are (radius, height), from the bottom of the outside round to the top.
BOWL = [(7.6, 0), (7.9, 1.9), (7.5, 1.9), (7.1, 1.0), (6.6, 0.4), (5.9, FLOOR), (0, FLOOR)]
PIN = [(0, -0.4), (0.13, -0.4), (0.2, -0.2), (0.18, 0), (0.08, 0.22), (0.11, 0.4), (0.08, 0.48), (0, 0.51)]


def around(angle: float, radius: float, height: float) -> list[float]:
    """A point turned about Y from the X axis."""
    return [radius * math.cos(angle), height, -radius * math.sin(angle)]


def turn(angle: float, roll: float = 0) -> list[float]:
    """The quaternion that rolls about X, then turns about Y."""
    sine, cosine = math.sin(angle / 2), math.cos(angle / 2)
    roll_sine, roll_cosine = math.sin(roll / 2), math.cos(roll / 2)
    return [cosine * roll_sine, sine * roll_cosine, -sine * roll_sine, cosine * roll_cosine]


def lathe(name: str, profile: Sequence[tuple[float, float]], sides: int) -> Json:
    """The mesh that a profile sweeps about Y."""
    vertices: list[float] = []
    rings = []
    for radius, height in profile:
        count = sides if radius else 1
        rings.append([len(vertices) // 3 + side % count for side in range(sides + 1)])
        for side in range(count):
            vertices += around(math.tau * side / sides, radius, height)
    triangles = [
        triangle
        for low, high in pairwise(rings)
        for side in range(sides)
        for triangle in ((low[side], low[side + 1], high[side + 1]), (low[side], high[side + 1], high[side]))
    ]
    indices = [index for triangle in triangles if len(set(triangle)) == 3 for index in triangle]
    return {"name": name, "vertices": vertices, "indices": indices}


def capsule(radius: float, half_height: float, **rest: object) -> Json:
    return {"capsule": {"radius": radius, "half_height": half_height}, **rest}


def carousel() -> Json:
    """A mast with arms on top, and sloping blades that scoop up whatever lies on the floor."""
    colliders = [capsule(0.3, ARM_HEIGHT / 2, position=[0, ARM_HEIGHT / 2, 0]), {"sphere": {"radius": 1.1}}]
    colliders.append({"sphere": {"radius": 0.5}, "position": [0, ARM_HEIGHT, 0]})
    for index in range(ARM_COUNT // 2):
        angle = math.tau * index / ARM_COUNT
        colliders.append(
            capsule(0.09, ARM_LENGTH, position=[0, ARM_HEIGHT, 0], rotation=turn(angle + math.pi / 2, math.pi / 2))
        )
    for index in range(3):
        angle = math.tau * (index + 0.25) / 3
        blade = {"box": {"half_extents": [2.8, 0.06, 0.75]}, "friction": 0.1}
        colliders.append({**blade, "position": around(angle, 3.5, 0.4), "rotation": turn(angle, -0.55)})
    spin = [0, TURN_RATE, 0]
    return {"name": "carousel", "type": "kinematic", "color": NAVY, "angular_velocity": spin, "colliders": colliders}


def swing(index: int) -> tuple[list[Json], list[Json]]:
    """The bodies and joints of a ball on a chain, hinged to the end of an arm."""
    angle = math.tau * index / ARM_COUNT
    bodies, joints = [], []
    above = "carousel"
    for link in range(LINK_COUNT + 1):
        name, top = f"swing {index} link {link}", ARM_HEIGHT - link * LINK_LENGTH
        look = {"color": CHALK, "colliders": [capsule(0.07, 0.22, density=4000)]}
        if link == LINK_COUNT:
            name = f"swing {index} ball"
            look = {"color": COLOURS[index], "colliders": [{"sphere": {"radius": 0.45}, "density": 200}]}
        bodies.append({"name": name, "position": around(angle, ARM_LENGTH, top - 0.3), "linear_damping": 0.05, **look})
        kind: Json = {"type": "ball"} if link else {"type": "hinge", "axis": around(angle + math.pi / 2, 1, 0)}
        joints.append({**kind, "body_a": above, "body_b": name, "anchor": around(angle, ARM_LENGTH, top)})
        above = name
    return bodies, joints


def toys() -> list[Json]:
    """Rings of toys in the air, clear of the swings and of each other."""
    gem = [0.36, 0, 0, -0.36, 0, 0, 0, 0.45, 0, 0, -0.45, 0, 0, 0, 0.36, 0, 0, -0.36]
    spokes = [turn(0), turn(0, math.pi / 2), turn(math.pi / 2, math.pi / 2)]
    ball: Json = {"colliders": [{"sphere": {"radius": 0.3}, "restitution": 0.6}]}
    cube: Json = {"colliders": [{"box": {"half_extents": [0.25, 0.25, 0.25]}}]}
    kinds: list[Json] = [
        *(ball, cube) * 3,
        *[{"colliders": [capsule(0.18, 0.24)]}, {"colliders": [{"convex": {"points": gem}}]}] * 2,
        {"colliders": [capsule(0.1, 0.32, rotation=spoke) for spoke in spokes]},
        {"mesh": "pin", "collision": {"tolerance": 0.1}},
    ]
    places = [
        around(math.tau * (index + layer / 2) / count, radius, 1.7 + 1.1 * layer)
        for layer in range(5)
        for radius, count in ((2.1, 11), (4.6, 25), (5.7, 31))
        for index in range(count)
    ]
    chance = random.Random(1)
    return [
        {"position": place, "color": chance.choice(COLOURS), **chance.choice(kinds)} for place in places[:TOY_COUNT]
    ]


def rounded(value: object) -> object:
    if isinstance(value, dict):
        return {key: rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [rounded(item) for item in value]
    if isinstance(value, float):
        return round(value, 3) or 0
    return value


def main() -> None:
    bowl = {"triangle_mesh": {"mesh": "bowl"}}
    scene: dict[str, list[Json]] = {
        "meshes": [lathe("bowl", BOWL, 48), lathe("pin", PIN, 12)],
        "bodies": [
            {"name": "ground", "type": "static", "colliders": [{"plane": {"normal": [0, 1, 0], "offset": 0}}]},
            {"name": "bowl", "type": "static", "color": CHALK, "colliders": [bowl]},
            carousel(),
        ],
        "joints": [],
    }
    for index in range(ARM_COUNT):
        bodies, joints = swing(index)
        scene["bodies"] += bodies
        scene["joints"] += joints
    scene["bodies"] += toys()

    sections = []
    for key, items in scene.items():
        lines = ",\n".join("    " + json.dumps(rounded(item), separators=(",", ":")) for item in items)
        sections.append(f'  "{key}": [\n{lines}\n  ]')
    Path(__file__).with_name("playground.json").write_text("{\n" + ",\n".join(sections) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
