"""Starting and stopping, and sharing time among worlds."""

import signal
import time

from harness import FALLING_BALL, GROUND, TestCase, ball, tumble, wait_until
from sessions import Mirror, Tcp, WebSocket, batch, kind

# Never sleeps, so a million ticks of it take many minutes.
RESTLESS = {"sleep": False, "bodies": [GROUND] + [ball(f"b{i}", (i % 20, 0.5, i // 20)) for i in range(400)]}
FREE_PORTS = ("--port", 0, "--game-port", 0)


class Starting(TestCase):
    def test_each_scene_is_a_world_named_after_its_file(self):
        server = self.serve(self.write("one.json", FALLING_BALL), self.write("my café.v2.json", FALLING_BALL))
        worlds = server.call("GET", "/v1/worlds")["worlds"]
        self.assertEqual([(w["name"], w["paused"]) for w in worlds], [("my_caf_.v2", False), ("one", False)])

    def test_a_failure_to_start_is_one_line_and_exit_1(self):
        good, taken = self.write("good.json", FALLING_BALL), self.serve().port
        for arguments, word in (
            ((*FREE_PORTS, good, self.write("bad.json", "{")), "bad.json"),
            ((*FREE_PORTS, self.write("twins.json", {"bodies": [ball(), ball()]})), "twins.json"),
            ((*FREE_PORTS, good, good), "already"),
            (("--port", taken, "--game-port", 0), str(taken)),
        ):
            with self.subTest(word):
                result = tumble("serve", *arguments)
                self.assertEqual((result.returncode, result.stdout, result.stderr.count("\n")), (1, "", 1))
                self.assertIn(word, result.stderr)

    def test_wrong_usage_is_exit_2(self):
        for arguments in (("--port", 70000), ("--log-level", "loud")):
            self.assertEqual(tumble("serve", *arguments).returncode, 2)

    def test_the_log_has_levels_and_no_control_characters(self):
        quiet, chatty = self.serve("--log-level", "warning"), self.serve("--log-level", "debug")
        for server in (quiet, chatty):
            server.put("demo", FALLING_BALL)
            server.request("GET", "/v1/worlds/a%0Aforged%1B/state")
        self.assertEqual(quiet.log(), "")
        self.assertIn('info world "demo" created', chatty.log())
        self.assertIn("a?forged?", chatty.log())

    def test_stopping_tells_subscribers(self):
        for how in (signal.SIGTERM, signal.SIGINT):
            server = self.serve(self.write("demo.json", FALLING_BALL))
            with WebSocket(server, "/v1/worlds/demo/stream") as socket:
                socket.until("snapshot")
                server.stop(how)
                self.assertIn("stopping", socket.until("stream_end").stream_end.reason)
                self.assertEqual(socket.close_status(), 1001)


class Time(TestCase):
    def test_ticks_follow_the_clock_whether_awake_or_asleep(self):
        """The bounds come from the clock on each side of a request, so a slow machine only widens them."""
        server = self.serve()
        server.put("awake", {"tick_hz": 144, "bodies": [ball()]})
        server.put("asleep", {"tick_hz": 144, "bodies": [GROUND]})
        earliest = time.monotonic()
        for world in ("awake", "asleep"):
            server.commands(world, {"resume": {}})
        latest = time.monotonic()
        wait_until(lambda: time.monotonic() > latest + 1.5)
        least = time.monotonic() - latest
        for world in ("awake", "asleep"):
            server.commands(world, {"pause": {}})
        most = time.monotonic() - earliest
        for world in server.call("GET", "/v1/worlds")["worlds"]:
            seconds = world["tick"] / 144 + world["dropped_seconds"]
            backlog = 0.25 if world["name"] == "awake" else 0
            self.assertTrue(least - backlog - 1 / 144 <= seconds <= most, (world, least, most))

    def test_a_world_that_cannot_keep_pace_drops_time_and_still_answers(self):
        server = self.serve()
        server.put("heavy", RESTLESS | {"tick_hz": 10000}, query="")
        wait_until(lambda: server.call("GET", "/v1/worlds")["worlds"][0]["dropped_seconds"] > 0.05)
        self.assertGreater(server.state("heavy")["tick"], 0)
        self.assertGreater(server.metric("dropped_seconds_total"), 0)
        self.assertEqual(server.log().count("cannot keep pace"), 1)


class LongSteps(TestCase):
    """With one worker, and for both ways to ask for a step."""

    def setUp(self):
        self.server = self.serve("--threads", 1)
        self.steppers = {}
        requests = {"a": {"step_world": {"ticks": 1000000}}, "b": {"commands": batch({"step": {"ticks": 1000000}})}}
        for world, request in requests.items():
            self.server.put(world, RESTLESS)
            self.steppers[world] = session = self.enterContext(Tcp(self.server))
            session.hello()
            session.send(world=world, **request)
        wait_until(lambda: self.server.metric("ticks_total") > 0)

    def test_other_worlds_run_on(self):
        self.server.put("live", FALLING_BALL, query="")
        with WebSocket(self.server, "/v1/worlds/live/stream") as socket:
            self.assertEqual(len(Mirror(socket).reach(10)), 2)

    def test_deleting_cuts_them_short(self):
        for world, session in self.steppers.items():
            self.server.call("DELETE", f"/v1/worlds/{world}")
            self.assertEqual(kind(session.receive()), "error")

    def test_replacing_cuts_them_short(self):
        for world, session in self.steppers.items():
            self.server.put(world, FALLING_BALL)
            self.assertEqual(kind(session.receive()), "error")
            self.assertEqual(self.server.state(world)["tick"], 0)

    def test_stopping_cuts_them_short(self):
        self.server.stop()
        self.assertEqual([kind(session.receive()) for session in self.steppers.values()], ["error", "error"])

    def test_a_step_ends_when_its_client_leaves(self):
        self.steppers["a"].close()
        self.assertLess(self.server.state("a")["tick"], 1000000)
