"""Retained ticks, rewinds, forks, idempotency keys and recordings. None of them needs a data folder."""

import json
import random
import struct
import zlib

from harness import FALLING_BALL, GROUND, TestCase, ball, tumble, wait_until
from sessions import Tcp, kind
from tumble.v1 import recording_pb2

TETRAHEDRON = b"v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
PILE = {"sleep": False, "bodies": [GROUND, *(ball(f"b{i}", (0.1 * i, 1 + 1.1 * i, 0.05 * i)) for i in range(4))]}
HEADER = struct.Struct("<8sIIQ")


def kick(chance):
    return {"apply_impulse": {"body": f"b{chance.randrange(4)}", "impulse": [chance.uniform(-300, 300), 900, 0]}}


def unsealed(content, message_type):
    return message_type.FromString(content[HEADER.size :])


def sealed(like, message):
    payload = message.SerializeToString()
    return HEADER.pack(*HEADER.unpack_from(like)[:2], zlib.crc32(payload), len(payload)) + payload


def with_pages_changed(file, change):
    recording = unsealed(file, recording_pb2.Recording)
    for entry in recording.pages:
        page = unsealed(entry.content, recording_pb2.JournalPage)
        change(page)
        entry.content = sealed(entry.content, page)
    return sealed(file, recording)


class HistoryCase(TestCase):
    def live(self, server, ticks, world="w"):
        """Kicks a pile about, and returns the state that each tick left."""
        chance = random.Random(ticks)
        server.put(world, PILE)
        states = [server.state(world)]
        for _ in range(ticks):
            commands = [kick(chance) for _ in range(chance.randrange(3))]
            states.append(server.call("POST", f"/v1/worlds/{world}/step", {"commands": commands}))
        return states

    def assert_refused(self, response, status, words):
        self.assertEqual(response.status, status, response.body)
        self.assertIn(words, response.json["error"]["message"])


class History(HistoryCase):
    def test_every_retained_tick_is_as_it_was_and_looking_changes_nothing(self):
        server = self.serve("--history-seconds", 8)
        states = self.live(server, 150)
        before = server.call("GET", "/v1/worlds")
        self.assertGreater(server.metric("checkpoints_total"), 0)
        for tick, state in enumerate(states):
            self.assertEqual(server.call("GET", f"/v1/worlds/w/state?tick={tick}"), state)
        scene = server.call("GET", "/v1/worlds/w/scene?tick=70")
        self.assertEqual(scene["bodies"][1]["position"], states[70]["bodies"][1]["position"])
        server.put("copy", server.request("GET", "/v1/worlds/w/checkpoint?tick=70").body)
        self.assertEqual(server.state("copy"), states[70])
        self.assertEqual(server.call("GET", "/v1/worlds")["worlds"][1:], before["worlds"])
        self.assert_refused(server.request("GET", "/v1/worlds/w/state?tick=151"), 404, "ticks 0 to 150")

    def test_rewinds_and_new_futures_leave_one_consistent_past(self):
        server = self.serve("--history-seconds", 8)
        states = self.live(server, 100)
        chance = random.Random(1)
        epochs = set()
        for _ in range(12):
            tick = chance.choice([len(states) - 1, chance.randrange(len(states)), 60 * (len(states) > 60)])
            info = server.call("POST", f"/v1/worlds/w/rewind?tick={tick}")
            epochs.add(info["epoch"])
            self.assertEqual((info["tick"], info["paused"], info["warnings"]), (tick, True, []))
            self.assertEqual(server.state("w"), states[tick])
            del states[tick + 1 :]
            states += [server.call("POST", "/v1/worlds/w/step", {"commands": [kick(chance)]}) for _ in range(25)]
            tick = chance.randrange(len(states))
            self.assertEqual(server.call("GET", f"/v1/worlds/w/state?tick={tick}"), states[tick])
        self.assertEqual(len(epochs), 12)
        file = self.write("w.recording", server.request("GET", "/v1/worlds/w/recording").body)
        self.assertEqual(json.loads(tumble("replay", file, "--json").stdout), states[-1])

    def test_a_tick_inside_a_batch_is_retained(self):
        server = self.serve()
        for world in "ab":
            server.put(world, FALLING_BALL | {"bounds": {"min": [-9, 4, -9]}})
        joint = {"type": "ball", "anchor": [0, 9, 0]}
        server.commands(
            "a",
            {"create_body": ball("other", (3, 900, 0))},
            {"step": {"ticks": 60}},  # in which the ball leaves the bounds
            {"apply_impulse": {"body": "ball", "impulse": [1, 0, 0]}},
            {"create_joint": joint | {"body_a": "ball"}},
            {"create_joint": joint | {"body_a": "other"}},
            {"update_joint": {"joint_id": 2, "break_force": 1e9}},
            {"step": {"ticks": 5}},
        )
        server.commands("b", {"create_body": ball("other", (3, 900, 0))})
        self.assertEqual(server.call("GET", "/v1/worlds/a/state?tick=10"), server.step("b", 10))
        self.assertEqual(server.call("GET", "/v1/worlds/a/state?tick=65"), server.state("a"))

    def test_the_start_outlasts_retention(self):
        server = self.serve("--history-seconds", 2)
        start = self.live(server, 0)[0]

        def has_dropped_some():
            server.step("w", 70)
            return server.call("GET", "/v1/worlds/w/history")["oldest_tick"] > 0

        wait_until(has_dropped_some)
        history = server.call("GET", "/v1/worlds/w/history")
        self.assertGreaterEqual(history["newest_tick"] - history["oldest_tick"], 120)
        self.assert_refused(server.request("POST", "/v1/worlds/w/rewind?tick=1"), 404, "its start, 0, and ticks")
        server.call("POST", "/v1/worlds/w/rewind")
        self.assertEqual(server.state("w"), start)
        after = server.step("w", 5)
        self.assertEqual(server.call("GET", "/v1/worlds/w/state?tick=5"), after)

    def test_a_running_world_is_rewound_and_its_subscribers_start_again(self):
        server = self.serve()
        server.put("w", PILE, "")
        with Tcp(server) as session:
            session.hello()
            session.call(world="w", subscribe={})
            first = session.receive().stream_start.world
            wait_until(lambda: server.state("w")["tick"] > 5)
            then = server.call("GET", "/v1/worlds/w/state?tick=3")
            self.assertTrue(server.call("POST", "/v1/worlds/w/rewind?tick=3&paused=true")["paused"])
            while kind(message := session.receive()) != "stream_start":
                pass
            self.assertEqual(message.stream_start.world.tick, 3)
            self.assertNotEqual(message.stream_start.world.epoch, first.epoch)
        self.assertEqual(server.state("w"), then)
        server.commands("w", {"step": {"ticks": 2}})
        self.assertEqual(server.call("GET", "/v1/worlds/w/state?tick=5"), server.state("w"))

    def test_a_fork_goes_its_own_way_with_the_assets_of_its_time(self):
        server = self.serve()
        states = self.live(server, 20)
        server.call("PUT", "/v1/worlds/w/assets/rock", TETRAHEDRON)
        server.commands("w", {"create_body": {"mesh": "rock", "position": [5, 1, 0], "collision": {"mode": "aabb"}}})
        self.assertEqual(server.request("POST", "/v1/worlds/w/fork?name=now").status, 201)
        present = server.state("w")
        later = server.step("w", 30)
        for name, tick in (("early", 10), ("late", 50)):
            server.call("POST", f"/v1/worlds/w/fork?name={name}&tick={tick}")
        self.assert_refused(server.request("POST", "/v1/worlds/w/fork?name=late"), 409, "already a world")
        self.assert_refused(server.request("POST", "/v1/worlds/w/fork"), 400, "name")
        server.call("DELETE", "/v1/worlds/w")
        self.assertEqual((server.state("early"), server.state("late")), (states[10], later))
        self.assertNotIn("meshes", server.call("GET", "/v1/worlds/early/scene"))
        self.assertEqual(server.step("now", 30), later)
        server.call("POST", "/v1/worlds/now/rewind")
        self.assertEqual(server.state("now"), present)


class Keys(HistoryCase):
    def test_a_request_sent_again_is_applied_once(self):
        server = self.serve()
        server.put("w", FALLING_BALL)
        batch = {"commands": [{"create_body": ball("other")}]}
        first = server.request("POST", "/v1/worlds/w/commands", batch, {"Idempotency-Key": "one"})
        stepped = server.call("POST", "/v1/worlds/w/step?ticks=9", {"idempotency_key": "two"})
        self.assertEqual(server.call("POST", "/v1/worlds/w/commands", batch | {"idempotency_key": "one"}), first.json)
        with Tcp(server) as session:
            session.hello()
            again = session.call(world="w", step_world={"ticks": 9, "idempotency_key": "two"})
        self.assertEqual((again.state.hash, server.state("w")), (stepped["hash"], stepped))
        other = server.request("POST", "/v1/worlds/w/step?ticks=8", headers={"Idempotency-Key": "two"})
        self.assert_refused(other, 409, "another request")
        self.assert_refused(server.request("POST", "/v1/worlds/w/step", {"idempotency_key": "x" * 256}), 413, "255")

    def test_a_rewind_forgets_the_keys_of_what_it_undoes(self):
        server = self.serve()
        server.put("w", FALLING_BALL)

        def step(key):
            return server.call("POST", "/v1/worlds/w/step?ticks=5", {"idempotency_key": key})["tick"]

        self.assertEqual([step("a"), step("b"), step("c")], [5, 10, 15])
        server.call("POST", "/v1/worlds/w/rewind?tick=5")
        self.assertEqual([step("a"), step("c")], [5, 10])

    def test_a_key_outlasts_its_answer(self):
        server = self.serve()
        server.put("w", {"bodies": [ball() | {"user_data": "x" * 65000}]})
        with Tcp(server) as session:
            session.hello()

            def ask(key):
                return session.call(
                    world="w", commands={"commands": [{"get_body": {"body": "ball"}}] * 100, "idempotency_key": key}
                )

            self.assertEqual([kind(ask(key)) for key in "abcb"], ["results"] * 4)
            self.assertIn("no longer kept", ask("a").error.message)

    def test_a_refused_request_does_not_use_its_key(self):
        server = self.serve()
        server.put("w", FALLING_BALL)
        batch = {"commands": [{"remove_body": {"body": "late"}}], "idempotency_key": "k"}
        self.assertEqual(server.request("POST", "/v1/worlds/w/commands", batch).status, 404)
        server.commands("w", {"create_body": ball("late")})
        server.call("POST", "/v1/worlds/w/commands", batch)


class Recordings(HistoryCase):
    def setUp(self):
        self.server = self.serve("--history-seconds", 8)
        self.states = self.live(self.server, 130)
        self.file = self.server.request("GET", "/v1/worlds/w/recording").body

    def test_replay_verifies_a_whole_recording_and_a_stretch(self):
        stretch = self.server.request("GET", "/v1/worlds/w/recording?from_tick=100&to_tick=111").body
        self.assertLess(len(stretch), len(self.file))
        for file, tick in ((self.file, 130), (stretch, 111)):
            result = tumble("replay", self.write("file", file), "--json", env={"TUMBLE_SIMD": "scalar"})
            self.assertEqual((result.returncode, result.stderr), (0, ""))
            self.assertEqual(json.loads(result.stdout), self.states[tick])

    def test_replay_names_the_first_tick_that_diverges(self):
        changed = []

        def nudge(page):
            page.engine_version = "0.0.1"
            for entry in page.entries:
                if entry.tick >= 77 and not changed:
                    entry.commands[0].apply_impulse.impulse[0] += 0.01
                    changed.append(entry.tick)

        result = tumble("replay", self.write("file", with_pages_changed(self.file, nudge)))
        self.assertEqual(result.returncode, 1)
        self.assertIn(f"diverges at tick {changed[0] + 1}:", result.stderr)
        self.assertIn("Tumble 0.0.1 recorded", result.stderr)

    def test_replay_notices_a_difference_that_moves_nothing(self):
        def add_bounds(page):
            if page.HasField("hash"):
                page.entries.add(tick=130).commands.add(set_bounds={"min": [-99, -99, -99]})

        result = tumble("replay", self.write("file", with_pages_changed(self.file, add_bounds)))
        self.assertIn("diverges at tick 130: the state's hash", result.stderr)

    def test_a_damaged_recording_is_refused(self):
        recording = unsealed(self.file, recording_pb2.Recording)
        recording.mesh_parts.add(key=bytes(32), content=b"another world's")
        stepping = with_pages_changed(self.file, lambda page: page.entries.add(tick=10**6))
        for broken, words in (
            (self.file[:-1], "cut short"),
            (sealed(self.file, recording), "mesh_parts[0]"),
            (sealed(self.file, recording_pb2.Recording()), "keyframe"),
            (stepping, "out of order"),
        ):
            self.assertIn(words, tumble("replay", self.write("broken", broken)).stderr)
            self.assert_refused(self.server.request("PUT", "/v1/worlds/w", broken), 400, words)
        self.assertEqual(self.server.state("w"), self.states[-1])

    def test_a_served_recording_plays_and_seeks_both_ways(self):
        server = self.serve(self.write("film.recording", self.file))
        for tick in (120, 7, 64):
            server.call("POST", f"/v1/worlds/film/rewind?tick={tick}&paused=true")
            self.assertEqual(server.state("film"), self.states[tick])
            self.assertEqual(server.step("film", 3), self.states[tick + 3])
        change = server.request("POST", "/v1/worlds/film/commands", {"commands": [{"create_body": ball()}]})
        self.assert_refused(change, 409, "fork it")
        server.call("POST", "/v1/worlds/film/fork?name=mine")
        server.commands("mine", {"create_body": ball()})

        server.call("POST", "/v1/worlds/film/rewind?tick=120&paused=false")
        wait_until(lambda: server.call("GET", "/v1/worlds")["worlds"][0]["paused"])
        self.assertEqual(server.state("film"), self.states[-1])
        history = server.call("GET", "/v1/worlds/film/history")
        self.assertEqual((history["newest_tick"], history["playback"]), (130, True))
