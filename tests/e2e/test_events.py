"""Events, through every way of asking for them."""

import json
import math
import subprocess

from google.protobuf import json_format
from harness import FALLING_BALL, GROUND, PATIENCE, TUMBLE, TestCase, ball, environment, tumble
from sessions import Mirror, Tcp, WebSocket, batch, kind, poses_of

KINDS = [
    "contact_begin",
    "contact_end",
    "hit",
    "sensor_enter",
    "sensor_leave",
    "sleep",
    "wake",
    "joint_broken",
    "out_of_bounds",
]

# One of each kind happens within three seconds.
BUSY = {
    "bounds": {"min": [-20, -20, -20], "max": [20, 20, 20]},
    "bodies": [
        GROUND,
        ball("sleeper", (0, 0.5, 0)),
        ball("dropped", (0.3, 9, 0)) | {"restitution": 0.8},
        ball("gate", (0, 5, 0)) | {"type": "static", "sensor": True},
        ball("hung", (6, 3, 0)),
        ball("rocket", (-6, 3, 0)) | {"linear_velocity": [0, 30, 0]},
    ],
    "joints": [{"type": "ball", "body_a": "hung", "anchor": [6, 4, 0], "break_force": 100}],
}


def summary(event):
    """The same tuple from an event as JSON or as a message."""
    if not isinstance(event, dict):
        event = json_format.MessageToDict(event, preserving_proto_field_name=True)
    return int(event.get("tick", 0)), event["kind"].lower(), event.get("body_a_id", 0), event.get("body_b_id", 0)


class Listener(Mirror):
    def __init__(self, session):
        super().__init__(session)
        self.events, self.dropped = [], 0

    def take(self):
        message = super().take()
        self.events += map(summary, message.snapshot.events)
        self.dropped += message.snapshot.events_dropped
        return message

    def drain(self):
        """Takes all that a paused world has sent."""
        self.session.send(list_worlds={})
        while kind(self.take()) != "worlds":
            pass
        return self.events


class Events(TestCase):
    def run_scene(self, scene, ticks, *arguments):
        result = tumble("run", self.write("scene.json", scene), "--ticks", ticks, "--json", *arguments)
        self.assertEqual(result.returncode, 0, result.stderr)
        return json.loads(result.stdout)

    def expected(self, scene, ticks):
        return [summary(event) for event in self.run_scene(scene, ticks, "--events", "all")["events"]]

    def start(self, scene):
        self.server = self.serve()
        self.server.put("demo", scene)

    def listen(self, *kinds, **options):
        session = self.enterContext(Tcp(self.server, **options))
        session.hello()
        session.call(world="demo", subscribe={"events": [name.upper() for name in kinds]})
        listener = Listener(session)
        listener.reach(0)
        return listener

    def test_a_dropped_ball_hits_when_and_as_hard_as_free_fall_says(self):
        (hit,) = self.run_scene(FALLING_BALL, 120, "--events", "hit")["events"]
        speed, mass = math.sqrt(2 * 9.81 * 4.5), 1000 * 4 / 3 * math.pi * 0.5**3
        self.assertEqual((hit["kind"], hit["body_a_id"], hit["body_b_id"]), ("hit", 1, 2))
        self.assertAlmostEqual(hit["tick"], 60 * speed / 9.81, delta=1.5)
        self.assertAlmostEqual(hit["speed"], speed, delta=0.3)
        self.assertAlmostEqual(hit["impulse"] / (mass * speed), 1, delta=0.1)
        self.assertLess(math.dist(hit["normal"], (0, 1, 0)), 1e-4)
        self.assertLess(math.dist(hit["point"], (0, 0, 0)), 0.1)

    def test_asking_adds_events_to_the_state_and_changes_nothing_else(self):
        plain, asked = (self.run_scene(BUSY, 180, *flags) for flags in ([], ["--events=all", "--threads=1"]))
        events = asked.pop("events")
        self.assertEqual(plain | {"step_seconds": 0}, asked | {"step_seconds": 0})
        self.assertEqual({event["kind"] for event in events}, set(KINDS))
        self.assertEqual(next(e["joint_id"] for e in events if e["kind"] == "joint_broken"), 1)
        self.assertEqual(self.run_scene(BUSY, 0, "--events", "all")["events"], [])
        late = self.run_scene(BUSY, 120, "--warmup", 60, "--events", "hit,wake")["events"]
        self.assertEqual(late, [e for e in events if e["tick"] > 60 and e["kind"] in ("hit", "wake")])

    def test_steps_of_any_length_tell_everyone_each_event_once(self):
        self.start(BUSY)
        everything, hits, nothing = self.listen("all"), self.listen("hit", "sleep"), self.listen()
        replies = []
        for ticks in (1, 0, 7, 52, 3000):
            replies += self.server.call("POST", f"/v1/worlds/demo/step?ticks={ticks}&events=all")["events"]
        expected = self.expected(BUSY, 3060)
        self.assertEqual([summary(event) for event in replies], expected)
        self.assertEqual(everything.drain(), expected)
        self.assertEqual(hits.drain(), [event for event in expected if event[1] in ("hit", "sleep")])
        self.assertEqual(nothing.drain(), [])
        self.assertEqual(everything.poses, poses_of(self.server.state("demo")))
        self.assertNotIn("events", self.server.step("demo"))

    def test_a_running_world_tells_those_who_join_all_that_follows(self):
        scene = BUSY | {"tick_hz": 1000}
        self.start(scene)
        first = self.listen("all")
        self.server.commands("demo", {"resume": {}})
        first.reach(500)
        second = self.listen("all")
        joined = second.tick
        first.reach(1500)
        self.server.commands("demo", {"pause": {}})
        expected = self.expected(scene, self.server.state("demo")["tick"])
        self.assertEqual(first.drain(), expected)
        self.assertEqual(second.drain(), [event for event in expected if event[0] > joined])

    def test_commands_on_a_paused_world_tell_their_events_at_once(self):
        self.start(FALLING_BALL)
        self.server.step("demo", 300)
        with WebSocket(self.server, "/v1/worlds/demo/stream?events=wake,contact_end") as socket:
            listener = Listener(socket)
            listener.reach(300)
            self.server.commands("demo", {"apply_impulse": {"body": "ball", "impulse": [1, 0, 0]}})
            self.assertEqual(listener.drain(), [(300, "wake", 2, 0)])
            step = {"ticks": 0, "events": ["CONTACT_END"], "commands": batch({"remove_body": {"body_id": 2}}).commands}
            socket.send(step_world=step)
            listener.take()
            self.assertEqual([summary(event) for event in socket.receive().state.events], [(300, "contact_end", 1, 2)])
            self.assertEqual(listener.drain()[1:], [(300, "contact_end", 1, 2)])

    def test_a_flood_is_cut_and_counted_and_costs_other_kinds_nothing(self):
        gates = [ball(f"g{i}", (0, 0, 0)) | {"type": "static", "sensor": True} for i in range(260)]
        ghosts = [ball(f"b{i}", (0, 0, 0)) | {"layers": 2, "mask": 1} for i in range(260)]
        self.start({"gravity": [0, 0, 0], "bodies": gates + ghosts})
        with Tcp(self.server) as session:
            session.hello()
            state = session.call(world="demo", step_world={"ticks": 60, "events": ["SENSOR_ENTER", "SLEEP"]}).state
        self.assertEqual((len(state.events), state.events_dropped), (65536 + 260, 260 * 260 - 65536))

    def test_a_stalled_subscriber_is_told_how_many_it_missed(self):
        scene = {"bodies": [GROUND, *(ball(f"b{i}", (2 * (i % 30), 1 + i / 70, 2 * (i // 30))) for i in range(900))]}
        self.start(scene)
        stalled = self.listen("contact_begin", receive_buffer=4096)
        for _ in range(150):
            self.server.commands("demo", {"step": {}})
        stalled.reach(150)
        stalled.drain()
        self.assertEqual(stalled.starts, 2)
        self.assertGreater(stalled.dropped, 0)
        begun = [event for event in self.expected(scene, 150) if event[1] == "contact_begin"]
        self.assertEqual(stalled.events, begun[: len(begun) - stalled.dropped])

    def test_watch_prints_the_events_that_it_is_asked_for(self):
        self.start(FALLING_BALL)
        url = f"tcp://127.0.0.1:{self.server.game_port}/demo"
        command = [TUMBLE, "watch", url, "--json", "--ticks", "120", "--events", "hit"]
        with subprocess.Popen(command, text=True, env=environment(), stdout=subprocess.PIPE) as watcher:
            self.addCleanup(watcher.kill)
            self.assertEqual(json.loads(watcher.stdout.readline())["events"], [])
            state = self.server.call("POST", "/v1/worlds/demo/step?ticks=120&events=hit")
            watcher.wait(PATIENCE)
            self.assertEqual(json.loads(watcher.stdout.readline())["events"], state["events"])
            self.assertEqual(len(state["events"]), 1)

    def test_an_unknown_kind_is_refused_by_name(self):
        self.start(FALLING_BALL)
        for kinds in ("hit,bang", "", "hit,"):
            self.assertEqual(self.server.request("POST", f"/v1/worlds/demo/step?events={kinds}").status, 400)
        with WebSocket(self.server, "/v1/worlds/demo/stream?events=bang") as socket:
            self.assertIn("bang", socket.handshake.json["error"]["message"])
        result = tumble("run", "absent.json", "--ticks", 1, "--events", "bang")
        self.assertEqual(result.returncode, 2)
        self.assertIn("bang", result.stderr)
        self.assertEqual(self.server.state("demo")["tick"], 0)
