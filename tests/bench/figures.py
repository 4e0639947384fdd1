"""How well an engine simulated a scene, read from its States in the same way for every engine.

A figure takes the scene and the States in order of ticks, and gives numbers under labels that carry their units.
"""

import math
from collections.abc import Callable, Iterator, Sequence

from parts import IDENTITY, Json, Vec, add, rotate, times

Readings = dict[str, float]
Figure = Callable[[Json, Sequence[Json]], Readings]

STANDING_REACH = 0.25  # metres: a quarter of a cube


def movers(scene: Json, state: Json) -> Iterator[tuple[Json, Json]]:
    """Each body that is not static, as the scene gave it and as it is in `state`."""
    pairs = zip(scene["bodies"], state["bodies"], strict=True)
    return ((start, now) for start, now in pairs if start.get("type") != "static")


def last_body_offsets(scene: Json, states: Sequence[Json]) -> list[Vec]:
    """How far the scene's last body is from its start, in each state."""
    back = times(scene["bodies"][-1]["position"], -1)
    return [add(state["bodies"][-1]["position"], back) for state in states]


def carried(point: Vec, start: Json, now: Json) -> Vec:
    """Where a point that was fixed to a body at its start is now."""
    x, y, z, w = start.get("rotation", IDENTITY)
    local = rotate((-x, -y, -z, w), add(point, times(start["position"], -1)))
    return add(now["position"], rotate(now["rotation"], local))


def standing(scene: Json, states: Sequence[Json]) -> Readings:
    """The share of cubes that moved less than 0.25 m, and the height of the highest."""
    cubes = list(movers(scene, states[-1]))
    still = sum(math.dist(start["position"], now["position"]) < STANDING_REACH for start, now in cubes)
    return {"standing (%)": 100 * still / len(cubes), "top (m)": max(now["position"][1] for _, now in cubes)}


def lost(scene: Json, states: Sequence[Json]) -> Readings:
    """Bodies that end below the lowest point of the ground's surface."""
    floor = min((min(mesh["vertices"][1::3]) for mesh in scene.get("meshes", [])), default=0.0)
    return {"lost": sum(now["position"][1] < floor for _, now in movers(scene, states[-1]))}


def joint_gap(scene: Json, states: Sequence[Json]) -> Readings:
    """The widest gap at any joint on any tick."""
    places = {body.get("name"): place for place, body in enumerate(scene["bodies"])}

    def end(joint: Json, side: str, state: Json) -> Vec:
        anchor: Vec = joint["anchor"]
        if side not in joint:
            return anchor
        place = places[joint[side]]
        return carried(anchor, scene["bodies"][place], state["bodies"][place])

    gaps = (
        math.dist(end(joint, "body_a", state), end(joint, "body_b", state))
        for state in states
        for joint in scene["joints"]
    )
    return {"joint gap (mm)": 1000 * max(gaps)}


def lost_and_joint_gap(scene: Json, states: Sequence[Json]) -> Readings:
    """Bodies that end under the ground, and the widest gap at a joint at the end."""
    return lost(scene, states) | joint_gap(scene, states[-1:])


def awake(scene: Json, states: Sequence[Json]) -> Readings:
    """Bodies awake at the end, which should be the balls alone."""
    return {"awake": sum(not now["sleeping"] for _, now in movers(scene, states[-1]))}


def drift(scene: Json, states: Sequence[Json]) -> Readings:
    """How far the top cube strays sideways at worst, and how far down it ends."""
    offsets = last_body_offsets(scene, states)
    return {
        "worst sideways (mm)": 1000 * max(math.hypot(x, z) for x, _, z in offsets),
        "down (mm)": -1000 * offsets[-1][1],
    }


def sink(scene: Json, states: Sequence[Json]) -> Readings:
    """How far the heavy cube sinks, at the end and at worst."""
    depths = [-1000 * y for _, y, _ in last_body_offsets(scene, states)]
    return {"sink (mm)": depths[-1], "worst sink (mm)": max(depths)}


def tunnelled(scene: Json, states: Sequence[Json]) -> Readings:
    """Bodies that end behind the wall, at x > 0."""
    return {"tunnelled": sum(now["position"][0] > 0 for _, now in movers(scene, states[-1]))}


def glide(scene: Json, states: Sequence[Json]) -> Readings:
    """The share of its speed that the slider keeps, and the range of its height, start included."""
    before, after = (math.hypot(*source["bodies"][-1]["linear_velocity"]) for source in (scene, states[-1]))
    heights = [0.0] + [y for _, y, _ in last_body_offsets(scene, states)]
    return {"speed kept (%)": 100 * after / before, "height range (mm)": 1000 * (max(heights) - min(heights))}
