"""What a viewer asks for: contacts, measures, a world's speed and step times, and the world as a file."""

import json
import math
import time

import models
from harness import FALLING_BALL, GROUND, TestCase, ball, tumble, wait_until
from sessions import Tcp, batch

CRATE = {"name": "crate", "position": [0, 0.5, 0], "mass": 10, "colliders": [{"box": {"half_extents": [0.5] * 3}}]}
SCENE = {"bodies": [GROUND, CRATE, ball(position=(5, 0.5, 0)) | {"mass": 2}]}


class World(TestCase):
    def setUp(self):
        self.server = self.serve()
        self.server.put("demo", SCENE)

    def ask(self, **command):
        return self.server.commands("demo", command)["results"][0]

    def refusal(self, **command):
        return self.server.request("POST", "/v1/worlds/demo/commands", {"commands": [command]}).json["error"]["message"]

    def info(self):
        return self.server.call("GET", "/v1/worlds")["worlds"][0]

    def session(self):
        session = self.enterContext(Tcp(self.server))
        session.hello()
        return session


class Contacts(World):
    def test_the_corners_of_a_crate_bear_its_weight_awake_and_asleep(self):
        for ticks in (20, 100):
            before = self.server.step("demo", ticks)
            points = self.ask(get_contacts={"body": "crate"})["contacts"]["points"]
            corners = sorted([round(x, 2) for x in each["point"]] for each in points)
            self.assertEqual(corners, [[x, 0, z] for x in (-0.5, 0.5) for z in (-0.5, 0.5)])
            self.assertAlmostEqual(sum(each["impulse"] for each in points), 10 * 9.81 / 60, delta=0.02)
            for each in points:
                self.assertEqual((each["body_a_id"], each["body_b_id"], each["normal"]), (1, 2, [0, 1, 0]))
            self.assertEqual(self.server.state("demo"), before)

    def test_the_whole_worlds_come_by_pair_up_to_a_limit(self):
        self.assertEqual(self.ask(get_contacts={})["contacts"], {"points": [], "truncated": False})
        self.server.step("demo", 5)
        for most, bodies, truncated in (5, [2, 2, 2, 2, 3], False), (3, [2, 2, 2], True):
            found = self.ask(get_contacts={"max_points": most})["contacts"]
            self.assertEqual(([each["body_b_id"] for each in found["points"]], found["truncated"]), (bodies, truncated))
        self.assertIn("max_points is 0", self.refusal(get_contacts={"max_points": 0}))
        self.assertIn('no body named "lost"', self.refusal(get_contacts={"body": "lost"}))


class Measures(World):
    def test_a_scaled_and_turned_body_has_its_mass_and_centre(self):
        body = {"mesh": "cube", "scale": [2, 1, 1], "position": [0, 9, 0], "rotation": [0, 0, 1, 0]}
        self.server.commands("demo", {"add_mesh": models.mesh("cube", models.box())}, {"create_body": body})
        measures = self.ask(get_measures={})["measures"]
        self.assertEqual(
            [(each["body_id"], round(each["mass"])) for each in measures], [(1, 0), (2, 10), (3, 2), (4, 2000)]
        )
        self.assertLess(math.dist(measures[3]["center_of_mass"], [1, 0.5, 0.5]), 1e-3)
        self.assertLess(math.dist(measures[3]["world_center_of_mass"], [-1, 8.5, 0.5]), 1e-3)
        self.assertEqual(self.ask(get_measures={"body_id": 4})["measures"], measures[3:])

    def test_a_level_set_that_a_command_asks_for_has_the_distances_of_its_solid(self):
        corners = [(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]
        faces = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
        indices = [face[i] for face in faces for i in (0, 1, 2, 0, 2, 3)]
        self.ask(add_mesh={"name": "cube", "vertices": [x for corner in corners for x in corner], "indices": indices})
        colliders = [{"sphere": {"radius": 1}}, {"level_set": {"mesh": "cube", "resolution": 8}}]
        self.ask(update_body={"body": "crate", "colliders": colliders})
        (grid,) = self.ask(get_level_sets={"body": "crate"})["level_sets"]
        self.assertEqual((grid["resolution"], len(grid["distances"])), (8, math.prod(grid["counts"])))
        across, up, deep = grid["counts"]
        for x in range(across):
            node = (x, up // 2, deep // 2)
            point = [grid["origin"][i] + node[i] * grid["spacing"][i] for i in range(3)]
            distance = grid["distances"][x + across * (node[1] + up * node[2])]
            self.assertAlmostEqual(distance, max(map(abs, point)) - 1, delta=0.05)
        self.assertNotIn("level_sets", self.ask(get_level_sets={"body": "ground"}))
        self.assertIn("nobody", self.refusal(get_level_sets={"body": "nobody"}))

    def test_complex_collision_is_a_mesh_that_subscribers_hold(self):
        meshes = [models.mesh("fine", models.icosphere(2)) | {"lods": ["coarse"]}]
        meshes += [models.mesh("coarse", models.icosphere(0)), models.mesh("cube", models.box())]
        options = [{}, {"lod": 9}, {"lod": 1, "complex_mesh": "cube"}]
        bodies = [{"mesh": "fine", "collision": {"mode": "aabb"} | each} for each in options]
        self.server.put("demo", {"meshes": meshes, "bodies": bodies})
        session = self.session()
        session.call(world="demo", subscribe={})
        scene = session.until("stream_start").stream_start.scene
        held = {mesh.name: len(mesh.indices) // 3 for mesh in scene.meshes}
        told = [(each["complex_mesh"], each["complex_triangles"]) for each in self.ask(get_measures={})["measures"]]
        self.assertEqual(told, [("fine", 320), ("coarse", 20), ("cube", 12)])
        self.assertEqual(held, dict(told))
        self.assertEqual((scene.bodies[1].collision.lod, scene.bodies[2].collision.complex_mesh), (9, "cube"))
        self.assertEqual(scene.meshes[0].lods, ["coarse"])

    def test_an_uploaded_model_is_cooked_again_for_new_options(self):
        triangles = models.icosphere(2)
        text = "".join(f"v {x} {y} {z}\n" for triangle in triangles for x, y, z in triangle)
        text += "".join(f"f {3 * i + 1} {3 * i + 2} {3 * i + 3}\n" for i in range(len(triangles)))
        self.server.put("demo", text, "dynamic=true&ground=true&mode=aabb")
        self.server.put("copy", self.server.request("GET", "/v1/worlds/demo/scene?format=tumble").body, "")

        # A cylinder's rim is sqrt(2) - 1 radii from the ball inside it, and a cube's corner sqrt(3) - 1.
        for world in "demo", "copy":
            for mode, shape, error in ("sphere", "sphere", 0), ("cylinder", "cylinder", 0.207), ("aabb", "box", 0.366):
                update = {"update_body": {"body_id": 1, "collision": {"mode": mode}}}
                asked = update, {"get_body": {"body_id": 1}}, {"get_measures": {"body_id": 1}}
                _, got, measured = self.server.commands(world, *asked)["results"]
                self.assertIn(shape, got["body"]["colliders"][0])
                self.assertAlmostEqual(measured["measures"][0]["error"], error, delta=0.04)


class Speed(World):
    def test_it_changes_no_tick_and_is_told_to_subscribers(self):
        self.server.put("plain", SCENE)
        session = self.session()
        session.call(world="demo", subscribe={})
        self.assertFalse(session.until("snapshot").snapshot.HasField("speed"))
        self.ask(set_speed={"speed": 0.25})
        self.assertEqual((session.until("snapshot").snapshot.speed, self.info()["speed"]), (0.25, 0.25))
        self.assertEqual(self.server.step("demo", 9), self.server.step("plain", 9))
        for speed in 0, 0.01, 9, -1, "NaN":
            self.assertIn("speed", self.refusal(set_speed={"speed": speed}))

    def test_a_slow_world_is_never_ahead_of_its_clock_and_a_fast_one_overtakes_it(self):
        start = time.monotonic()
        self.server.put("demo", FALLING_BALL | {"tick_hz": 100, "sleep": False})
        self.server.commands("demo", {"set_speed": {"speed": 0.05}}, {"resume": {}})
        wait_until(lambda: self.info()["tick"] >= 1)
        self.assertLessEqual(self.info()["tick"], 5 * (time.monotonic() - start))
        self.ask(set_speed={"speed": 8})

        def overtakes():
            info = self.info()
            return info["tick"] + 800 * info["dropped_seconds"] > 200 * (time.monotonic() - start)

        wait_until(overtakes)

    def test_it_is_kept_by_a_checkpoint_and_across_a_crash(self):
        folder = self.write("unused", "").parent / "data"
        self.ask(set_speed={"speed": 2})
        server = self.serve("--data", folder)
        self.assertEqual(server.put("demo", self.server.request("GET", "/v1/worlds/demo/checkpoint").body)["speed"], 2)
        server.commands("demo", {"set_speed": {"speed": 0.5}})
        server.kill()
        self.server = self.serve("--data", folder)
        self.assertEqual(self.info()["speed"], 0.5)

    def test_a_recording_plays_at_its_viewers_speed(self):
        self.server.commands("demo", {"step": {}}, {"set_speed": {"speed": 4}}, {"step": {"ticks": 5}})
        self.server.put("demo", self.server.request("GET", "/v1/worlds/demo/recording").body)
        self.session().call(world="demo", commands=batch({"set_speed": {"speed": 0.5}}))
        self.server.step("demo", 3)
        self.assertEqual(self.info()["speed"], 0.5)


class Figures(World):
    def test_each_world_has_its_own_step_times_since_its_epoch_began(self):
        self.server.put("idle", SCENE)
        self.server.step("demo", 10)
        busy, idle = self.server.call("GET", "/v1/worlds")["worlds"]
        seconds = {stage["name"]: stage["seconds"] for stage in busy["profile"]["stages"]}
        self.assertEqual((busy["profiled_ticks"], idle["profiled_ticks"]), (10, 0))
        self.assertGreater(seconds["solve"], 0)
        self.assertAlmostEqual(seconds["solve"], self.server.metric('step_stage_seconds_total{stage="solve"}'), 5)
        self.server.call("POST", "/v1/worlds/demo/rewind?tick=5")
        self.server.state("demo")
        self.assertEqual((self.info()["profiled_ticks"], self.info()["profile"]), (0, idle["profile"]))


class Files(World):
    def test_both_formats_load_again_and_come_by_session_too(self):
        self.server.put("demo", FALLING_BALL)
        height = self.server.step("demo", 30)["bodies"][1]["position"][1]
        for name, magic in ("tumble", b""), ("glb", b"glTF"):
            for query, expected in ("&tick=0", 5), ("", height):
                file = self.server.request("GET", f"/v1/worlds/demo/scene?format={name}{query}").body
                self.assertTrue(file.startswith(magic))
                state = json.loads(tumble("run", self.write(f"world.{name}", file), "--ticks", 0, "--json").stdout)
                self.assertEqual(
                    [body["position"][1] for body in state["bodies"] if body["name"] == "ball"], [expected]
                )
            self.assertEqual(
                self.session().call(world="demo", get_scene={"format": name.upper()}).scene_file.file, file
            )
        self.assertEqual(self.server.request("GET", "/v1/worlds/demo/scene?format=fbx").status, 400)
