"""Queries with an `at_tick`."""

import json

import models
from harness import GROUND, TestCase, ball, tumble

DOWN = [0, -1, 0]
SCENE = {"bodies": [GROUND, ball(position=(0, 50, 0))]}


def questions(**when):
    shape = {"sphere": {"radius": 1}}
    return [
        {"raycast": {"origin": [0, 60, 0], "direction": DOWN} | when},
        {"shape_cast": {"shape": shape, "position": [0, 60, 0], "direction": DOWN} | when},
        {"overlap": {"shape": shape, "position": [0, 50, 0]} | when},
        {"closest_point": {"point": [0, 60, 0]} | when},
    ]


class Past(TestCase):
    def setUp(self):
        self.server = self.serve()
        self.server.put("demo", SCENE)

    def ask(self, world="demo", **when):
        return self.server.commands(world, *questions(**when))["results"]

    def refusal(self, *commands):
        response = self.server.request("POST", "/v1/worlds/demo/commands", {"commands": commands})
        self.assertEqual(response.status, 400)
        return response.json["error"]["message"]

    def test_all_four_see_a_body_that_has_since_been_changed_and_removed(self):
        changes = [
            {"update_body": {"body": "ball", "colliders": [{"box": {"half_extents": [2, 2, 2]}}]}},
            {"set_pose": {"body": "ball", "position": [0, 30, 0]}},
            {"remove_body": {"body": "ball"}},
        ]
        seen = {}
        for change in changes:
            tick = self.server.step("demo", 15)["tick"]
            seen[tick] = self.ask()
            self.server.commands("demo", change)
        before = self.server.step("demo", 15)
        for tick, answers in seen.items():
            self.assertEqual(answers[0]["hit"]["body_id"], 2)
            self.assertEqual(self.ask(at_tick=tick), answers)
        self.assertEqual(self.ask(at_tick=60), self.ask())
        self.assertEqual(self.server.state("demo"), before)

    def test_every_kind_of_ground_outlives_its_body(self):
        field = {"rows": 2, "columns": 2, "cell_size": 1, "heights": [1] * 4}
        shapes = {"heightfield": field}, {"triangle_mesh": {"mesh": "cube"}}, {"level_set": {"mesh": "cube"}}
        for shape in shapes:
            body = {"type": "static", "position": [-0.4, 49, -0.3], "colliders": [shape]}
            self.server.put("demo", {"meshes": [models.mesh("cube", models.box())], "bodies": [body]})
            then = self.ask()
            self.assertAlmostEqual(then[0]["hit"]["distance"], 10, delta=0.05)
            self.server.commands("demo", {"remove_body": {"body_id": 1}}, {"step": {"ticks": 9}})
            self.assertEqual((self.ask(at_tick=0), self.ask(at_tick=1)[0]), (then, {}))

    def test_a_character_is_met_where_it_was_walking(self):
        self.server.put("demo", {"bodies": [GROUND, {"name": "hero", "character": {"radius": 0.3}}]})
        self.server.commands("demo", {"drive_character": {"body": "hero", "velocity": [2, 0, 0]}})
        first, second = (self.server.step("demo", ticks)["bodies"][1]["position"][0] for ticks in (30, 1))
        self.server.step("demo", 30)
        ray = {"raycast": {"origin": [-1, 1, 0], "direction": [1, 0, 0], "at_tick": 30.5}}
        distance = self.server.commands("demo", ray)["results"][0]["hit"]["distance"]
        self.assertGreater(second, first + 0.01)
        self.assertAlmostEqual(distance, 0.7 + (first + second) / 2, places=4)

    def test_one_batch_steps_and_asks_about_a_fraction_of_what_it_stepped(self):
        rays = [questions(at_tick=tick)[0] for tick in (90, 90.25, 91)]
        results = self.server.commands("demo", {"step": {"ticks": 100}}, *rays)["results"]
        first, between, last = (result["hit"]["distance"] for result in results[1:])
        self.assertAlmostEqual(first, 9.5 + 9.81 * 1.5**2 / 2, delta=0.05)
        self.assertAlmostEqual(between, first + (last - first) / 4, places=4)

    def test_the_range_is_a_second_at_any_rate_and_an_error_names_it(self):
        for rate in 1, 60, 1000:
            self.server.put("demo", SCENE | {"tick_hz": rate})
            self.server.step("demo", rate)
            then = self.ask()
            self.server.step("demo", rate)
            self.assertEqual(self.ask(at_tick=rate), then)
            for tick in rate - 0.01, 2 * rate + 0.01, -1, 1e300:
                self.assertIn(f"from {rate} to the present, {2 * rate}", self.refusal(*questions(at_tick=tick)))
        self.assertIn("at_tick", self.refusal(*questions(at_tick="NaN")))
        self.assertIn("commands[1]: at_tick is 1000", self.refusal({"step": {}}, *questions(at_tick=1000)))
        self.assertEqual(self.server.state("demo")["tick"], 2000)

    def test_a_replay_rebuilds_it_and_a_checkpoint_starts_it_afresh(self):
        self.server = self.serve("--data", folder := self.write("unused", "").parent / "data")
        self.server.put("demo", SCENE)
        self.server.step("demo", 10)
        then = self.ask()
        self.server.commands("demo", {"remove_body": {"body": "ball"}}, {"step": {"ticks": 20}})
        self.server.kill()
        self.server = self.serve("--data", folder)
        self.assertEqual(self.ask(at_tick=10), then)
        self.server.call("POST", "/v1/worlds/demo/fork?name=fork&tick=25")
        self.server.call("POST", "/v1/worlds/demo/rewind?tick=20")
        self.assertEqual([self.ask(world, at_tick=10) for world in ("fork", "demo")], [then] * 2)
        self.server.put("demo", self.server.request("GET", "/v1/worlds/demo/checkpoint").body)
        self.server.step("demo", 5)
        self.assertIn("from 20 to the present, 25", self.refusal(*questions(at_tick=10)))

    def test_a_run_answers_as_a_server_does(self):
        self.server.step("demo", 10)
        script = self.write("script.json", {"tick": 40, "commands": questions(at_tick=10)})
        run = tumble("run", self.write("scene.json", SCENE), "--ticks", 40, "--commands", script, "--json")
        self.assertEqual(json.loads(run.stdout)["results"][0]["results"], self.ask())
