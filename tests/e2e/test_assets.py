"""Assets for running worlds, the cache of cooks, and progress."""

import itertools
import json
import os
import signal
import struct
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from socket import SO_LINGER, SOL_SOCKET

from faults import SLOW_UPLOAD
from harness import GROUND, TestCase, ball, tumble, wait_until
from sessions import Mirror, Peer, Tcp, batch, kind
from test_uploads import zipped
from workload import TETRAHEDRON

CORNERS = list(itertools.product((0, 1), repeat=3))
FACES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
CUBE_OBJ = "".join(f"v {x} {y} {z}\n" for x, y, z in CORNERS) + "".join(
    f"f {a + 1} {b + 1} {c + 1} {d + 1}\n" for a, b, c, d in FACES
)
CUBE = {
    "name": "cube",
    "vertices": [number for corner in CORNERS for number in corner],
    "indices": [index for a, b, c, d in FACES for index in (a, b, c, a, c, d)],
}
LEVEL = {
    "meshes": [CUBE],
    "bodies": [GROUND, {"name": "wall", "type": "static", "mesh": "cube", "position": [9, 0, 0]}],
}


def spawn(mesh, **fields):
    return {"create_body": {"name": "new", "mesh": mesh, **fields}}


def shapes(body):
    return [next(iter(collider)) for collider in body["colliders"]]


class World(TestCase):
    def setUp(self):
        self.server = self.serve()
        self.server.put("demo", LEVEL)

    def put_asset(self, name, content, query=""):
        return self.server.call("PUT", f"/v1/worlds/demo/assets/{name}?{query}", content)

    def made(self, mesh, **fields):
        commands = spawn(mesh, **fields), {"get_body": {"body": "new"}}, {"remove_body": {"body": "new"}}
        return self.server.commands("demo", *commands)["results"][1]["body"]

    def session(self):
        session = self.enterContext(Tcp(self.server))
        session.hello()
        return session

    def cooks(self):
        return self.server.metric("cooks_total")

    def checkpoint(self, world="demo"):
        return self.server.request("GET", f"/v1/worlds/{world}/checkpoint").body


class Assets(World):
    def test_a_body_made_from_an_asset_rests_on_its_face(self):
        info = self.put_asset("big%20crate%2F1", CUBE_OBJ, "scale=2")
        self.assertEqual((info["name"], info["triangle_count"], info["collider_count"]), ("big crate/1", 12, 1))
        self.server.commands("demo", spawn("big crate/1", position=[0, 1, 0]))
        self.assertAlmostEqual(self.server.step("demo", 120)["bodies"][-1]["position"][1], 0, delta=0.01)
        ray = {"raycast": {"origin": [1, 9, 1], "direction": [0, -1, 0], "complex": True}}
        self.assertAlmostEqual(self.server.commands("demo", ray)["results"][0]["hit"]["distance"], 7, delta=0.01)
        self.assertEqual(self.cooks(), 2)

    def test_the_uploads_options_are_what_a_body_gets_that_states_none(self):
        self.put_asset("boxed", TETRAHEDRON, "mode=aabb")
        self.assertEqual([shapes(self.made("boxed", type=each)) for each in ("dynamic", "static")], [["box"]] * 2)
        self.assertEqual(self.cooks(), 2)

    def test_a_scene_becomes_one_mesh_as_its_bodies_place_it(self):
        bodies = [{"mesh": "m", "position": [0, 3, 0]}, {"mesh": "m", "scale": [-2, 1, 1]}]
        scene = json.dumps({"meshes": [{"name": "m", "file": "m.obj"}], "bodies": bodies})
        self.put_asset("pair", zipped({"scene.json": scene, "m.obj": CUBE_OBJ}), "mode=mesh")
        self.server.commands("demo", spawn("pair"))
        path = self.write("saved", self.checkpoint())
        report = json.loads(tumble("cook", path, "--json").stdout)["bodies"][-1]
        self.assertEqual(report["aabb"], {"min": [-2, 0, 0], "max": [1, 4, 1]})
        self.assertAlmostEqual(report["mass"], 3000, delta=1)

    def test_a_files_own_colliders_are_kept_and_so_is_a_cooked_files_collision(self):
        parts = [GROUND, ball(position=(0, 2, 0)), {"mesh": "cube", "collision": {"mode": "mesh"}}]
        info = self.put_asset("toy", {"meshes": [CUBE], "bodies": parts})
        self.assertIn("planes", info["warnings"][0])
        body = self.made("toy")
        self.assertEqual((shapes(body), body["colliders"][0]["position"]), (["sphere", "triangle_mesh"], [0, 2, 0]))

        self.assertGreater(self.put_asset("bare", {"bodies": [ball()]})["triangle_count"], 100)
        self.assertEqual(shapes(self.made("bare")), ["sphere"])

        cooked = self.write("m.tumble", b"")
        tumble("cook", self.write("m.obj", TETRAHEDRON), "--mode", "aabb", "-o", cooked)
        self.put_asset("cooked", cooked.read_bytes())
        body = self.made("cooked")
        expected = json.loads(tumble("cook", cooked, "--json").stdout)["bodies"][0]["colliders"][0]["box"]
        self.assertEqual([collider["box"] for collider in body["colliders"]], [expected])

    def test_a_subscriber_of_a_running_world_gets_the_mesh_before_its_first_body(self):
        self.server.commands("demo", {"resume": {}})
        watcher, uploader = self.session(), self.session()
        watcher.call(world="demo", subscribe={})
        watcher.until("stream_start")
        uploader.send(world="demo", put_asset={"name": "crate", "file": CUBE_OBJ.encode()})
        uploader.send(world="demo", commands=batch(spawn("crate")))
        self.assertEqual([kind(uploader.receive()) for _ in range(2)], ["asset_info", "results"])
        changes = []
        while len(changes) < 2:
            changes += watcher.receive().snapshot.changes
        self.assertEqual((len(changes[0].mesh_added.indices), changes[1].body_created.mesh), (36, "crate"))

    def test_a_checkpoint_holds_assets_and_late_cooks(self):
        self.put_asset("rock", TETRAHEDRON)
        self.server.commands("demo", spawn("rock", position=[0, 1, 0], collision={"mode": "hull"}))
        self.server.step("demo", 20)
        self.server.put("copy", self.checkpoint())
        for world in ("demo", "copy"):
            self.server.commands(world, spawn("rock", name="second", position=[0, 2, 0]))
            self.server.step(world, 60)
        self.assertEqual(self.checkpoint("copy"), self.checkpoint())

    def test_a_bad_asset_is_refused_and_the_same_one_again_changes_nothing(self):
        self.put_asset("crate", CUBE_OBJ)
        before = self.checkpoint()
        self.put_asset("crate", CUBE_OBJ)
        for path, content, status, words in (
            ("demo/assets/crate", TETRAHEDRON, 409, '^mesh "crate": .*other triangles; choose another name'),
            ("demo/assets/crate?mode=hull", CUBE_OBJ, 409, "other collision"),
            ("moon/assets/a", CUBE_OBJ, 404, "no world"),
            ("demo/assets/", CUBE_OBJ, 404, "nothing at"),
            ("demo/assets/" + "a" * 1025, CUBE_OBJ, 413, "name is longer"),
            ("demo/assets/%ff", CUBE_OBJ, 400, "UTF-8"),
            ("demo/assets/a", "", 400, "empty"),
            ("demo/assets/a", TETRAHEDRON + "f 1 2 9\n", 400, "9"),
            ("demo/assets/a", {"bodies": [GROUND]}, 400, "solid collider"),
            ("demo/assets/a", {"bodies": [{"mesh": "lost"}]}, 400, "lost"),
            ("demo/assets/a", before, 400, "checkpoint"),
            ("demo/assets/a?ground", CUBE_OBJ, 400, "ground"),
            ("demo/assets/a?mod=box", CUBE_OBJ, 400, "mode"),
        ):
            with self.subTest(path[:40]):
                response = self.server.request("PUT", f"/v1/worlds/{path}", content)
                self.assertEqual(response.status, status)
                self.assertRegex(response.json["error"]["message"], words)
        self.assertEqual(self.checkpoint(), before)
        wait_until(lambda: self.server.metric("buffered_bytes") == 0)


class LateCooks(World):
    def test_a_command_gets_the_collision_that_a_scene_would_and_each_is_cooked_once(self):
        modes = ({"collision": {"mode": mode}} for mode in ("cylinder", "aabb", "level_set"))
        for fields in (*modes, {"collision": {"tolerance": 0.1}}, {"type": "static", "scale": [1, 2, 3]}):
            body = {"mesh": "cube", **fields}
            self.server.put("loaded", {"meshes": [CUBE], "bodies": [body]})
            expected = self.server.commands("loaded", {"get_body": {"body_id": 1}})["results"][0]["body"]["colliders"]
            cooks = self.cooks()
            self.server.put("demo", LEVEL)
            self.assertEqual([self.made(**body)["colliders"] for _ in range(2)], [expected] * 2)
            self.server.put("demo", LEVEL)
            self.assertEqual((self.made(**body)["colliders"], self.cooks()), (expected, cooks + 1))

    def test_an_update_a_step_and_a_mesh_of_the_same_batch_are_cooked_for_too(self):
        commands = [
            {"update_body": {"body": "wall", "collision": {"mode": "sphere"}}},
            {"add_mesh": CUBE | {"name": "own"}},
            spawn("own", collision={"mode": "hull"}),
        ]
        self.assertEqual(self.server.call("POST", "/v1/worlds/demo/step?ticks=3", {"commands": commands})["tick"], 3)
        bodies = self.server.call("GET", "/v1/worlds/demo/scene")["bodies"]
        self.assertEqual([shapes(body) for body in bodies[1:]], [["sphere"], ["convex"]])
        self.assertEqual(self.cooks(), 2)

    def test_a_wrong_batch_cooks_nothing(self):
        commands = [spawn("cube", collision={"mode": "hull"}), {"remove_body": {"body": "lost"}}]
        before = self.checkpoint()
        self.assertEqual(self.server.request("POST", "/v1/worlds/demo/commands", {"commands": commands}).status, 404)
        self.assertEqual((self.checkpoint(), self.cooks()), (before, 1))

    def test_a_sessions_later_batches_wait_for_the_cook(self):
        session, mirror = self.session(), Mirror(self.session())
        mirror.session.call(world="demo", subscribe={})
        session.send(world="demo", commands=batch(spawn("cube", collision={"mode": "HULL"})))
        session.send(world="demo", commands=batch({"set_pose": {"body": "new", "position": [0, 7, 0]}}))
        self.assertEqual([kind(session.receive()) for _ in range(2)], ["results"] * 2)
        self.server.step("demo")
        self.assertAlmostEqual(mirror.reach(1)[3][1], 7, delta=0.01)


class Cache(World):
    def test_equal_content_and_options_are_cooked_once_for_all_worlds_and_names(self):
        with ThreadPoolExecutor(8) as uploaders:
            list(uploaders.map(lambda i: self.server.put(f"w{i}", TETRAHEDRON, "paused&dynamic&ground"), range(16)))
        self.assertEqual((self.cooks(), self.server.metric("cook_cache_hits_total")), (2, 15))
        self.assertEqual(len({self.server.step(f"w{i}", 9)["hash"] for i in range(16)}), 1)
        self.assertFalse(self.server.put("running", TETRAHEDRON, "ground&dynamic")["paused"])
        for name in "ab":
            self.assertEqual(self.put_asset(name, TETRAHEDRON, "mode=mesh")["name"], name)
            self.assertEqual(self.made(name)["colliders"][0]["triangle_mesh"]["mesh"], name)
        self.assertEqual(self.cooks(), 3)
        self.server.put("options", TETRAHEDRON, "dynamic&ground&scale=2")
        self.server.put("content", TETRAHEDRON + "\n", "dynamic&ground")
        self.assertEqual(self.cooks(), 5)

    def test_warnings_are_kept_and_failures_are_not(self):
        scene = {"bodies": [GROUND, ball()]}
        self.assertEqual([len(self.put_asset(name, scene)["warnings"]) for name in "ab"], [1, 1])
        self.assertEqual([self.server.request("PUT", "/v1/worlds/bad", "{").status // 100 for _ in range(2)], [4, 4])
        self.assertEqual(self.cooks(), 4)


@unittest.skipUnless(Path(f"/proc/self/task/{os.getpid()}/children").exists(), "needs Linux's list of children")
class SharedCook(World):
    """Two equal uploads, with their one importer held still."""

    def setUp(self):
        super().setUp()
        self.first = self.upload("first")
        children = Path(f"/proc/{self.server.process.pid}/task/{self.server.process.pid}/children")
        self.child = int(wait_until(children.read_text))
        wait_until(lambda: b"import-upload" in Path(f"/proc/{self.child}/cmdline").read_bytes() and self.cooks() == 2)
        os.kill(self.child, signal.SIGSTOP)
        self.second = self.upload("second")
        wait_until(lambda: self.server.metric("uploads") == 2)

    def upload(self, name):
        peer = self.enterContext(Peer(self.server.port))
        head = f"PUT /v1/worlds/demo/assets/{name}?progress HTTP/1.0\r\nContent-Length: {len(SLOW_UPLOAD)}\r\n\r\n"
        peer.write(head.encode() + SLOW_UPLOAD)
        return peer

    def test_it_outlives_the_uploader_that_began_it_and_holds_up_no_world(self):
        connections = self.server.metric("connections")
        self.first.socket.setsockopt(SOL_SOCKET, SO_LINGER, struct.pack("ii", 1, 0))
        self.first.close()
        wait_until(lambda: self.server.metric("connections") < connections)
        self.assertEqual(self.server.step("demo")["tick"], 1)
        os.kill(self.child, signal.SIGCONT)
        self.assertEqual((self.second.response().json["tick"], self.cooks()), (1, 2))
        meshes = self.server.call("GET", "/v1/worlds/demo/scene")["meshes"]
        self.assertEqual([mesh["name"] for mesh in meshes], ["cube", "second"])

    def test_a_world_that_goes_meanwhile_refuses_both(self):
        self.server.call("DELETE", "/v1/worlds/demo")
        os.kill(self.child, signal.SIGCONT)
        self.assertEqual((self.first.response().status, self.second.response().status), (404, 404))

    def test_a_shutdown_refuses_both(self):
        self.server.stop()
        self.assertEqual((self.first.response().status, self.second.response().status), (503, 503))


class Progress(World):
    def assert_rises_to_one(self, shares):
        self.assertEqual((shares, shares[-1]), (sorted(set(shares)), 1))

    def test_a_session_that_asks_hears_progress_before_the_reply(self):
        session = self.session()
        for reply, request in (
            ("asset_info", {"put_asset": {"name": "rock", "file": TETRAHEDRON.encode()}}),
            ("results", {"commands": batch(spawn("rock", collision={"mode": "HULL"}))}),
            ("world_info", {"put_world": {"file": TETRAHEDRON.encode()}}),
        ):
            request_id, shares = session.send(world="demo", progress=True, **request), []
            while kind(message := session.receive()) == "progress":
                self.assertEqual(message.request_id, request_id)
                shares.append(message.progress.share)
            self.assertEqual(kind(message), reply)
            self.assert_rises_to_one(shares)

    def test_over_http_it_comes_as_lines_of_which_the_last_is_the_answer(self):
        response = self.server.request("PUT", "/v1/worlds/other?progress=true", TETRAHEDRON)
        *early, last = map(json.loads, response.body.splitlines())
        self.assertEqual((response.headers["Content-Type"], last["name"]), ("application/x-ndjson", "other"))
        self.assert_rises_to_one([line["progress"]["share"] for line in early])

        late_failure = self.server.request("PUT", "/v1/worlds/demo/assets/cube?progress", TETRAHEDRON)
        self.assertEqual(json.loads(late_failure.body.splitlines()[-1])["error"]["code"], "conflict")
        self.assertEqual(self.server.request("PUT", "/v1/worlds/other?progress", "").status, 400)
