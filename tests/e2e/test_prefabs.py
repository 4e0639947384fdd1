"""Prefabs and holds, through import, cooking and a server's history."""

from harness import GROUND, TestCase, tumble

# Two cubes of 1 m with a gap of 2 m between them, which one hull would fill.
CORNERS = [(x, y, z) for x in (0, 1) for y in (0, 1) for z in (0, 1)]
FACES = [0, 1, 3, 0, 3, 2, 4, 6, 7, 4, 7, 5, 0, 4, 5, 0, 5, 1, 2, 3, 7, 2, 7, 6, 0, 2, 6, 0, 6, 4, 1, 5, 7, 1, 7, 3]
PAIR = {
    "name": "pair",
    "vertices": [value for shift in (0, 3) for x, y, z in CORNERS for value in (x + shift, y, z)],
    "indices": FACES + [8 + index for index in FACES],
}
PREFAB = {"name": "pair", "bodies": [{"mesh": "pair", "position": [0, 0, 1], "collision": {"mode": "decompose"}}]}
SPAWN = [{"spawn": {"prefab": "pair", "name": "it"}}, {"get_body": {"body": "it"}}]


class Prefabs(TestCase):
    def test_a_prefab_is_cooked_scaled_and_stood_up_with_its_scene(self):
        source = self.write("scene.json", {"meshes": [PAIR], "prefabs": [PREFAB]})
        cooked = source.with_suffix(".tumble")
        self.assertEqual(tumble("cook", source, "-o", cooked, "--scale", 2, "--up", "z").returncode, 0)
        server = self.serve(cooked)
        body = server.commands("scene", *SPAWN)["results"][1]["body"]
        self.assertEqual(len(body["colliders"]), 2)
        self.assertEqual(body["scale"], [2, 2, 2])
        self.assertEqual([round(value, 5) for value in body["position"]], [0, 2, 0])

    def test_a_fault_names_the_prefab(self):
        result = tumble("cook", self.write("scene.json", {"prefabs": [PREFAB]}))
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr, r"prefabs\[0\].*bodies\[0\].*pair")

    def test_prefabs_and_holds_that_commands_made_survive_a_crash(self):
        data = self.write("scene.json", {}).parent / "data"
        server = self.serve("--data", data)
        server.put("w", {"meshes": [PAIR], "bodies": [GROUND, {"name": "hero", "type": "static", "hand": {}}]})
        server.commands("w", {"set_prefab": PREFAB})
        self.assertEqual(len(server.commands("w", *SPAWN)["results"][1]["body"]["colliders"]), 2)
        results = server.commands(
            "w",
            {"grab": {"body": "it", "target": [0, 9, 0]}},
            {"step": {"ticks": 20}},
            {"grab": {"body": "it", "holder": "hero"}},
            {"step": {"ticks": 5}},
        )["results"]
        self.assertEqual([result.get("body_id") for result in results], [3, None, None, None])
        before = server.state("w")
        self.assertGreater(before["bodies"][2]["position"][1], 5)
        server.kill()

        server = self.serve("--data", data)
        self.assertEqual(server.state("w")["hash"], before["hash"])
        scene = server.call("GET", "/v1/worlds/w/scene")
        self.assertEqual(scene["bodies"][2]["holder_id"], 0)
        self.assertEqual(server.commands("w", {"spawn": {"prefab": "pair"}})["results"][0]["body_ids"], [4])
