"""The client against real servers."""

import json
import os
import pickle
import re
import subprocess
import sys
import unittest
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir

import numpy as np
import tumble
from numpy.testing import assert_allclose, assert_array_equal
from support import FALLING_BALL, GRAVITY, GROUND, PATIENCE, ROOT, TETRAHEDRON, ball, new_folder, wait_for_the_end_of
from tumble.v1.command_pb2 import Command, RemoveBody
from tumble.v1.event_pb2 import Event

PROGRAM = os.environ["TUMBLE_BIN"]
PUSH = {"apply_impulse": {"body": "ball", "impulse": [900, 0, 100]}}


class Case(unittest.TestCase):
    def assert_refused(self, code, pattern, call, *arguments, **options):
        with self.assertRaisesRegex(tumble.TumbleError, pattern) as caught:
            call(*arguments, **options)
        self.assertEqual(pickle.loads(pickle.dumps(caught.exception)).code, code)


class Worlds(Case):
    @classmethod
    def setUpClass(cls):
        cls.client = cls.enterClassContext(tumble.start(timeout=PATIENCE))

    def setUp(self):
        self.world = self.enterContext(self.client.upload(FALLING_BALL))

    def test_a_request_repeated_with_its_key_is_applied_once(self):
        for _ in range(2):
            self.world.apply({"create_body": {}}, idempotency_key="create")
            self.world.step(5, idempotency_key="step")
        state = self.world.state()
        self.assertEqual((state.tick, len(state.ids)), (5, 3))

    def test_a_step_gives_the_arrays_that_the_command_line_does(self):
        folder = new_folder(self)
        (folder / "scene.json").write_text(json.dumps(FALLING_BALL))
        (folder / "script.jsonl").write_text(json.dumps({"commands": [PUSH]}))
        command = [PROGRAM, "run", "scene.json", "--ticks=90", "--commands=script.jsonl", "--json"]
        expected = json.loads(subprocess.check_output(command, cwd=folder))
        state = pickle.loads(pickle.dumps(self.world.step(90, [PUSH], events=["hit"])))
        self.assertEqual((state.tick, state.hash, state.names), (90, expected["hash"], ["ground", "ball"]))
        for field in ("position", "rotation", "linear_velocity", "angular_velocity", "sleeping"):
            assert_array_equal(getattr(state, field), np.float32([body[field] for body in expected["bodies"]]))
        assert_array_equal(state["ball"].position, state.position[state.row(state.ids[1])])
        self.assertEqual([event.kind for event in state.events], [Event.HIT])
        self.assertRaisesRegex(KeyError, "nobody", lambda: state["nobody"])

    def test_joints_have_arrays_even_when_there_are_none(self):
        self.assertEqual(self.world.state().joint_force.shape, (0, 3))
        hang = {
            "create_joint": {"name": "hook", "type": "hinge", "body_b": "ball", "anchor": [0, 6, 0], "axis": [1, 0, 0]}
        }
        state = self.world.step(20, [{"update_body": {"body": "ball", "mass": 2}}, hang])
        self.assertEqual(state.joint_names, ["hook"])
        assert_allclose(state.joint_force, [[0, 2 * GRAVITY, 0]], atol=0.1)

    def test_a_record_follows_the_fall_and_has_nan_for_a_body_that_is_gone(self):
        commands = [{"create_body": ball("lost", (0, -8, 0)) | {"mask": 0}}, {"set_bounds": {"min": [-9, -9, -9]}}]
        path = self.world.record(201, commands, every=2, bodies=["lost", "ball"])
        self.assertEqual((path.names, path.position.shape), (["lost", "ball"], (102, 2, 3)))
        self.assertEqual(path.ticks.tolist(), [*range(0, 201, 2), 201])
        assert_allclose(path.position[:25, 1, 1], 5 - GRAVITY / 2 * (path.ticks[:25] / 60) ** 2, atol=0.02)
        self.assertEqual(np.isnan(path.position[[0, 10, 20], 0, 1]).tolist(), [False, False, True])
        self.assertEqual(path.final.hash, self.world.state().hash)

    def test_commands_take_numpy_values_messages_and_either_spelling(self):
        body = {"name": np.str_("made"), "type": "Kinematic", "linearVelocity": np.arange(3), "mass": np.float32(2)}
        body |= {"colliders": [{"convex": {"points": np.vstack([np.eye(3), np.zeros(3)])}}], "mesh": None}
        result = self.world.apply({"create_body": body}, Command(remove_body=RemoveBody(body="ball")))
        self.assertEqual(result.results[0].body_id, 3)
        state = self.world.step(60)
        self.assertNotIn("ball", state)
        assert_allclose(state["made"].position, [0, 1, 2], atol=1e-4)

    def test_a_wrong_command_names_its_place_and_changes_nothing(self):
        before = self.world.state().hash
        for command, code, pattern in (
            ({"apply_impuls": {}}, "invalid", r'^commands\[1\].apply_impuls: .*did you mean "apply_impulse"'),
            ({"create_body": {"type": "statik"}}, "invalid", r'create_body.type: .*did you mean "static"'),
            ({"set_gravity": {"gravity": 9.8}}, "invalid", "gravity: expected a list"),
            ({"set_gravity": {"gravity": [0, np.nan, 0]}}, "invalid", "gravity"),
            ({"create_body": {"mass": "heavy"}}, "invalid", "create_body.mass"),
            ({"pause": {}, "resume": {}}, "invalid", 'cannot stand beside "pause"'),
            ({"remove_body": {"body": "x"}}, "not_found", r'commands\[1\].*no body named "x"'),
        ):
            with self.subTest(command):
                self.assert_refused(code, pattern, self.world.step, 1, [PUSH, command])
        self.assertEqual(self.world.state().hash, before)
        self.assert_refused("not_found", "nowhere", self.client.world("nowhere").state)

    def test_queries(self):
        self.assertAlmostEqual(self.world.raycast([0, 9, 0], [0, -1, 0]).distance, 3.5, places=5)
        self.assertIsNone(self.world.raycast([0, 9, 0], [0, -1, 0], max_distance=3))
        hits = self.world.query({"overlap": {"shape": {"sphere": {"radius": 6}}}})
        self.assertEqual([hit.body_id for hit in hits], [1, 2])

    def test_rewind_fork_and_checkpoint_are_exact(self):
        start = self.world.state().hash
        middle = self.world.step(70, [PUSH]).hash
        with self.world.fork() as twin, self.client.upload(self.world.checkpoint()) as restored:
            end = self.world.step(30).hash
            self.assertEqual(twin.state().hash, middle)
            self.assertEqual([twin.step(30).hash, restored.step(30).hash], [end, end])
            twin.rewind()
            self.assertEqual(twin.state().hash, middle)
        self.assertEqual([world.name for world in self.client.worlds()], [self.world.name])
        self.world.rewind()
        self.assertEqual(self.world.state().hash, start)
        self.assertEqual(self.world.step(100, [PUSH]).hash, end)

    def test_an_upload_brings_the_files_that_its_scene_names(self):
        folder = new_folder(self)
        (folder / "scenes").mkdir()
        (folder / "a mesh.obj").write_text(TETRAHEDRON)
        scene = {"meshes": [{"name": "m", "file": "../a mesh.obj"}], "bodies": [{"mesh": "m"}]}
        (folder / "scenes" / "scene.json").write_text(json.dumps(scene), encoding="utf-16")
        with chdir(folder / "scenes"):
            for source in ("scene.json", scene, TETRAHEDRON.encode()):
                with self.client.upload(source, ground=True, mode="hull") as world:
                    self.assertEqual([len(mesh.indices) for mesh in world.scene().meshes], [12])
        shares = []
        self.assertEqual(self.world.put_asset("m", folder / "a mesh.obj", progress=shares.append).triangle_count, 4)
        self.assertEqual(shares[-1], 1)
        self.assert_refused("invalid", "tolerance", self.client.upload, scene, tolerence=1)

    def test_a_mirror_follows_the_world(self):
        with self.world.subscribe(events=["contact_begin"], velocities=True) as mirror:
            self.assertEqual(set(mirror.bodies), {1, 2})
            self.assertRaises(TimeoutError, mirror.next, 0)
            link = {"create_joint": {"type": "distance", "body_a": "ball", "body_b": "new"}}
            state = self.world.step(70, [{"create_body": ball("new", (2, 5, 0))}, link, PUSH])
            update = mirror.next(PATIENCE)
            self.assertEqual((update.tick, update.created, update.moved, len(mirror.joints)), (70, {3}, {2, 3}, 1))
            self.assertEqual({event.body_b_id for event in update.events}, {2, 3})
            for field in ("position", "rotation", "linear_velocity", "angular_velocity"):
                assert_array_equal([getattr(body, field) for body in mirror.bodies.values()], getattr(state, field))

            self.world.apply({"remove_body": {"body": "new"}})
            self.assertEqual((mirror.next(PATIENCE).removed, mirror.joints), ({3}, {}))
            self.client.upload({"bodies": [GROUND]}, self.world.name).delete()
            self.assertEqual([(update.reset, update.created) for update in mirror], [(True, {1})])
            self.assertEqual(mirror["ground"].definition.id, 1)
            self.assertTrue(mirror.end_reason)

    def test_threads_share_a_client(self):
        with ThreadPoolExecutor(4) as pool:
            self.assertEqual(sorted(pool.map(lambda _: self.world.step().tick, range(100))), list(range(1, 101)))

    def test_an_interrupted_call_leaves_the_session_in_step(self):
        def interrupt(_):
            raise KeyboardInterrupt

        mesh = TETRAHEDRON.replace("v 1 0 0", "v 2 0 0").encode()
        self.assertRaises(KeyboardInterrupt, self.world.put_asset, "m", mesh, progress=interrupt)
        self.assertEqual(self.world.step(3).tick, 3)

    def test_the_manual_s_first_example_runs(self):
        example = re.search(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.DOTALL)[1]
        subprocess.run([sys.executable, "-c", example], cwd=ROOT, check=True, stdout=subprocess.DEVNULL)


class Servers(Case):
    def test_connecting_needs_the_game_port_and_the_token_and_a_lost_server_is_an_error(self):
        command = [PROGRAM, "serve", "--port=0", "--game-port=0", "--token=secret", "--log-level=error"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
            try:
                listening = json.loads(server.stdout.readline())
                port, http_port = listening["game_port"], int(listening["url"].rpartition(":")[2])
                self.assert_refused("disconnected", "game port", tumble.connect, port=http_port)
                self.assert_refused("unauthorized", "token", tumble.connect, port=port, token="wrong")
                client = self.enterContext(tumble.connect(port=port, token="secret"))
                self.assertEqual(client.worlds(), [])
            finally:
                server.terminate()
        self.assert_refused("disconnected", str(port), client.worlds)
        self.assert_refused("disconnected", "closed", client.worlds)

    def test_a_program_that_does_not_start_says_why(self):
        self.assert_refused("not_found", "TUMBLE_BIN", tumble.start, new_folder(self) / "tumble")
        self.assert_refused("unavailable", "--threads", tumble.start, threads=0)

    def test_a_private_server_outlives_its_thread_but_not_its_block(self):
        with ThreadPoolExecutor(1) as pool:
            client = pool.submit(tumble.start).result()
        with client:
            self.assertEqual(client.worlds(), [])
        self.assertEqual(client._server.process.returncode, 0)

    def test_a_private_server_ends_with_a_killed_parent_whose_fork_lives_on(self):
        script = """if True:
            import os, sys, tumble
            client = tumble.start()
            if os.fork():
                print(client._server.process.pid, flush=True)
            sys.stdin.read()
        """
        with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
            server = int(parent.stdout.readline())
            parent.kill()
            wait_for_the_end_of(server)
