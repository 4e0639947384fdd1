import math

from harness import GROUND, TestCase

RISE, RUN, COUNT = 0.25, 0.5, 4


def stairs():
    """A solid flight along +X from the origin, with a landing of 3 m."""
    outline = [(COUNT * RUN + 3, 0), (COUNT * RUN + 3, COUNT * RISE)]
    for step in reversed(range(COUNT)):
        outline += [(step * RUN, (step + 1) * RISE), (step * RUN, step * RISE)]
    size = len(outline)
    indices = []
    for here in range(size):
        after = (here + 1) % size
        indices += [here, after, size + after, here, size + after, size + here]
        if 0 < here < size - 1:
            indices += [0, after, here, size, size + here, size + after]
    vertices = [part for z in (-1, 1) for x, y in outline for part in (x, y, z)]
    return {"name": "stairs", "vertices": vertices, "indices": indices}


class Characters(TestCase):
    def setUp(self):
        self.server = self.serve()

    def walk(self, ticks):
        self.server.commands("world", {"drive_character": {"body": "hero", "velocity": [2, 0, 0]}})
        return self.server.step("world", ticks)["bodies"][0]["position"]

    def test_climbs_stairs_of_any_generated_collision(self):
        hero = {"name": "hero", "position": [-1, 0, 0], "character": {}}
        for kind in ("static", "kinematic", "dynamic"):
            for mode in ("auto", "decompose", "level_set", "mesh"):
                with self.subTest(kind=kind, mode=mode):
                    flight = {"type": kind, "mesh": "stairs", "collision": {"mode": mode, "tolerance": 0.005}}
                    self.server.put("world", {"meshes": [stairs()], "bodies": [hero, GROUND, flight]})
                    self.assertLess(math.dist(self.walk(150), [4, COUNT * RISE, 0]), 0.05)

    def test_keeps_its_capsule_under_a_mesh_and_through_a_download(self):
        hero = {"name": "hero", "type": "kinematic", "mesh": "stairs", "character": {"radius": 0.5, "height": 2}}
        self.server.put("world", {"meshes": [stairs()], "bodies": [hero, GROUND]})
        self.server.put("world", self.server.call("GET", "/v1/worlds/world/scene"))
        [collider] = self.server.call("GET", "/v1/worlds/world/scene")["bodies"][0]["colliders"]
        self.assertEqual(collider["capsule"], {"radius": 0.5, "half_height": 0.5})
        self.assertLess(math.dist(self.walk(60), [2, 0, 0]), 1e-3)
