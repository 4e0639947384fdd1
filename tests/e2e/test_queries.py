import math

from harness import GROUND, TestCase, ball

DOWN = [0, -1, 0]

# A square pyramid with no floor. Triangle 0 is on the side of +Z.
TENT = {
    "name": "tent",
    "vertices": [-1, 0, 1, 1, 0, 1, 1, 0, -1, -1, 0, -1, 0, 1, 0],
    "indices": [0, 1, 4, 1, 2, 4, 2, 3, 4, 3, 0, 4],
}
SCENE = {
    "meshes": [TENT],
    "bodies": [
        GROUND,
        ball(position=(0, 2, 0)),
        {"name": "tent", "type": "static", "position": [10, 0, 0], "mesh": "tent", "collision": {"mode": "aabb"}},
    ],
}


class Queries(TestCase):
    def setUp(self):
        self.server = self.serve()
        self.server.put("world", SCENE)

    def ask(self, *commands):
        return self.server.commands("world", *commands)["results"]

    def test_each_query_answers_and_none_changes_the_world(self):
        before = self.server.state("world")
        box = {"box": {"half_extents": [0.5, 0.5, 0.5]}}
        results = self.ask(
            {"raycast": {"origin": [0, 9, 0], "direction": DOWN, "max_distance": 100, "complex": False}},
            {"raycast": {"origin": [0, 9, 0], "direction": DOWN, "max_distance": 6}},
            {"shape_cast": {"shape": box, "position": [0, 9, 0], "direction": DOWN}},
            {"closest_point": {"point": [0, 9, 0]}},
            {"overlap": {"shape": {"capsule": {"radius": 0.5, "half_height": 1}}, "position": [0, 1, 0]}},
        )
        top = {"body_id": 2, "distance": 6.5, "point": [0, 2.5, 0], "normal": [0, 1, 0], "collider": 0}
        self.assertEqual(results[:2], [{"hit": top}, {}])
        self.assertEqual(results[2]["hit"]["distance"], 6)
        self.assertEqual(results[3], {"hit": top})
        touched = [{"body_id": body, "distance": 0, "collider": 0} for body in (1, 2)]
        self.assertEqual(results[4], {"all": {"hits": touched, "truncated": False}})
        self.assertEqual(self.server.state("world"), before)

    def test_complex_ray_names_its_triangle_even_the_first(self):
        ray = {"origin": [10, 5, 0.5], "direction": DOWN}
        simple, detailed = (r["hit"] for r in self.ask({"raycast": ray}, {"raycast": ray | {"complex": True}}))
        self.assertNotIn("triangle", simple)
        self.assertAlmostEqual(simple["distance"], 4, places=5)
        self.assertEqual(detailed["triangle"], 0)
        self.assertAlmostEqual(detailed["distance"], 4.5, places=5)

    def test_thousands_of_rays_in_one_batch_trace_a_ball(self):
        offsets = [i / 10000 for i in range(4900)]
        results = self.ask(*({"raycast": {"origin": [x, 9, 0], "direction": DOWN}} for x in offsets))
        for x, result in zip(offsets, results, strict=True):
            self.assertAlmostEqual(result["hit"]["distance"], 7 - math.sqrt(0.25 - x * x), places=5)

    def test_absurd_query_is_refused_by_name(self):
        batch = {"commands": [{"closest_point": {"point": [1e30, 0, 0]}}]}
        response = self.server.request("POST", "/v1/worlds/world/commands", batch)
        self.assertEqual(response.status, 400)
        self.assertIn("commands[0]: point", response.json["error"]["message"])
