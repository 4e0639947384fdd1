"""What subscribers are sent."""

import asyncio
import json
import random

import websockets
from harness import FALLING_BALL, GROUND, TestCase, ball, wait_until
from sessions import Mirror, Tcp, WebSocket, batch, kind, poses_of


class Stream(TestCase):
    def setUp(self):
        self.server = self.serve()
        self.server.put("demo", FALLING_BALL)

    def subscribe(self, world="demo", **options):
        session = self.enterContext(Tcp(self.server, **options))
        session.hello()
        self.assertEqual(kind(session.call(world=world, subscribe={})), "done")
        mirror = Mirror(session)
        mirror.reach(0)
        return mirror

    def test_a_worlds_websocket_starts_at_once_and_takes_requests(self):
        with WebSocket(self.server, "/v1/worlds/demo/stream") as socket:
            welcome, start, first = (socket.receive() for _ in range(3))
            self.assertEqual(welcome.welcome.protocol_version, 1)
            self.assertEqual([body.name for body in start.stream_start.scene.bodies], ["ground", "ball"])
            self.assertEqual([pose.id for pose in first.snapshot.bodies], [1, 2])
            self.assertEqual(kind(socket.call(get_state={})), "state")
        with WebSocket(self.server, "/v1/worlds/absent/stream") as socket:
            self.assertEqual(socket.handshake.status, 404)

    def test_a_library_client_reads_the_json_encoding(self):
        async def watch():
            url = f"ws://127.0.0.1:{self.server.port}/v1/worlds/demo/stream?encoding=json"
            async with websockets.connect(url) as socket:
                messages = [await socket.recv() for _ in range(3)]
                self.server.step("demo", 5)
                self.server.call("DELETE", "/v1/worlds/demo")
                return messages + [message async for message in socket]

        messages = asyncio.run(watch())
        self.assertTrue(all(isinstance(message, str) for message in messages))
        _, start, _, moved, end = map(json.loads, messages)
        self.assertEqual(start["stream_start"]["world"]["name"], "demo")
        self.assertEqual((moved["snapshot"]["tick"], moved["snapshot"]["bodies"][-1]["id"]), (5, 2))
        self.assertIn("deleted", end["stream_end"]["reason"])

    def test_a_paused_world_tells_subscribers_before_it_answers(self):
        mirror = self.subscribe()
        mirror.session.send(world="demo", step_world={"ticks": 3})
        self.assertEqual([kind(mirror.take()) for _ in range(2)], ["snapshot", "state"])
        mirror.session.send(world="demo", commands=batch({"create_body": ball("new")}, {"remove_body": {"body_id": 2}}))
        self.assertEqual([kind(mirror.take()) for _ in range(2)], ["snapshot", "results"])
        self.assertEqual((mirror.tick, mirror.poses), (3, poses_of(self.server.state("demo"))))

    def test_every_tick_gives_a_snapshot_and_rest_costs_nothing(self):
        self.server.step("demo", 600)
        mirror = self.subscribe()
        self.server.commands("demo", {"resume": {}})
        snapshots = [mirror.take().snapshot for _ in range(15)]
        self.assertEqual([(s.tick, len(s.bodies)) for s in snapshots], [(tick, 0) for tick in range(601, 616)])

    def test_whoever_joins_whenever_holds_the_true_state(self):
        generator = random.Random(4)
        self.server.put("demo", {"tick_hz": 500, "bodies": [GROUND]}, query="")
        mirrors, names = [], []
        for i in range(120):
            names.append(f"b{i}")
            commands = [{"create_body": ball(names[-1], (generator.uniform(-5, 5), 2, generator.uniform(-5, 5)))}]
            if generator.random() < 0.4:
                commands.append({"remove_body": {"body": names.pop(generator.randrange(len(names)))}})
            self.server.commands("demo", *commands)
            if i % 15 == 0:
                mirrors.append(self.subscribe())
        self.server.commands("demo", {"pause": {}})
        state = self.server.step("demo")
        for mirror in mirrors:
            self.assertEqual(mirror.reach(state["tick"]), poses_of(state))

    def test_more_short_lived_bodies_than_are_reported_leave_a_mirror_true(self):
        mirror = self.subscribe()
        commands = []
        for i in range(4500):
            commands.append({"create_body": ball(f"b{i}", (2 * i, 9, 5))})
            commands.append({"create_joint": {"type": "fixed", "body_a": f"b{i}", "body_b": "ground"}})
            commands.append({"update_body": {"body": f"b{i}", "gravity_factor": 0.5}})
            commands += [{"remove_body": {"body": f"b{i}"}}] if i % 50 else []
        self.server.commands("demo", *commands)
        state = self.server.step("demo")
        self.assertEqual((mirror.reach(1), len(mirror.poses)), (poses_of(state), 2 + 90))
        self.assertEqual(list(mirror.joints), [joint["id"] for joint in state["joints"]])

    def test_a_step_command_ends_when_its_client_leaves(self):
        self.server.put(
            "rain", {"sleep": False, "bodies": [GROUND, *(ball(f"b{i}", (2 * i, 1, 0)) for i in range(900))]}
        )
        with Tcp(self.server) as session:
            session.hello()
            session.send(
                world="rain", commands=batch({"set_gravity": {"gravity": [0, -1, 0]}}, {"step": {"ticks": 10**6}})
            )
        self.assertLess(self.server.state("rain")["tick"], 10**6)
        before = self.server.commands("rain", {"step": {"ticks": 5}})["tick"]
        self.assertEqual(self.server.state("rain")["tick"], before + 5)

    def test_a_stalled_subscriber_skips_to_the_present_and_delays_no_one(self):
        balls = [ball(f"b{i}", (2 * (i % 30), 0, 2 * (i // 30))) for i in range(900)]
        self.server.put("rain", {"bodies": balls})
        stalled, lively = self.subscribe("rain", receive_buffer=4096), self.subscribe("rain")
        for tick in range(1, 101):
            state = self.server.step("rain") if tick == 100 else self.server.commands("rain", {"step": {}})
            lively.take()
        self.assertEqual((lively.tick, lively.starts, self.server.metric("stream_skips_total")), (100, 1, 1))
        self.assertEqual(stalled.reach(100), poses_of(state))
        self.assertEqual((stalled.starts, stalled.epoch), (2, lively.epoch))

    def test_a_replaced_world_restarts_its_stream_and_a_deleted_one_ends_it(self):
        mirror = self.subscribe()
        replaced = self.server.put("demo", {"bodies": [ball()]})
        self.assertEqual([kind(mirror.take()) for _ in range(2)], ["stream_start", "snapshot"])
        self.assertEqual((mirror.epoch, list(mirror.poses)), (replaced["epoch"], [1]))
        self.server.call("DELETE", "/v1/worlds/demo")
        self.assertEqual(kind(mirror.take()), "stream_end")
        self.assertEqual(kind(mirror.session.call(list_worlds={})), "worlds")

    def test_unsubscribing_and_leaving_end_a_subscription(self):
        staying, leaving = self.subscribe().session, self.subscribe().session
        staying.call(unsubscribe={})
        self.assertEqual(kind(staying.call(world="demo", step_world={})), "state")
        leaving.close()
        wait_until(lambda: self.server.metric("subscribers") == 0)
