"""The C client and the server, with a bad network between them."""

import itertools
import signal

from harness import ball, tumble, wait_until
from relay import Relay, Weather
from test_checkpoints import opened, save, seal
from watchers import WatchingCase, crates, drifters, mismatch

STORM = Weather(delay=0.02, jitter=0.03, loss=0.2, duplication=0.1)
BLOCKED = Weather(loss=1)


class RelayCase(WatchingCase):
    def relay(self, weather=None):
        return self.enterContext(Relay(self.server.game_port, weather))

    def await_datagrams(self, relay, count=10):
        """Until that many more have been sent down, and something larger than a challenge."""
        relay.down.largest_datagram, goal = 0, relay.down.datagrams + count
        wait_until(lambda: relay.down.datagrams >= goal and relay.down.largest_datagram > 42)

    def assert_on_course(self, lines, scene, first_tick=0):
        """Each line has a scene of drifters where their velocities put them."""
        for line in lines:
            seconds = (line["tick"] - first_tick) / scene.get("tick_hz", 60)
            for held, body in zip(line["bodies"], scene["bodies"], strict=True):
                for got, start, speed in zip(held["position"], body["position"], body["linear_velocity"], strict=True):
                    self.assertAlmostEqual(got, start + speed * seconds, delta=0.001 + 1e-4 * speed * seconds)


class Datagrams(RelayCase):
    def test_each_line_is_a_whole_frame_and_no_datagram_reaches_1200_bytes(self):
        scene = crates(600, tick_hz=30)
        self.server.put("demo", {}, query="")
        relay = self.relay()
        watcher = self.watch("udp", "--velocities", "--position-precision", 1e-4, port=relay.port)
        self.await_datagrams(relay)
        self.server.put("demo", scene)
        watcher.until(lambda line: line["bodies"])
        self.command({"resume": {}})
        watcher.reach(12)
        self.pause()
        self.server.put("truth", scene)
        lines, tick = [line for line in watcher.lines() if line["bodies"] and 0 < line["tick"] <= 12], 0
        for line in lines:
            state, tick = self.server.step("truth", line["tick"] - tick), line["tick"]
            self.assertIsNone(mismatch(line, state, metres=1e-4))
        self.assertTrue(1000 < relay.down.largest_datagram < 1200)
        self.assertTrue(1200 < max(line["bytes"] for line in lines) < relay.down.datagram_bytes)

    def test_in_a_storm_final_poses_and_a_moved_static_body_arrive_within_a_second(self):
        scene = crates(300)
        scene["bodies"].append(ball("post", (-9, 1, 0)) | {"type": "static"})
        self.server.put("demo", scene)
        relay = self.relay(STORM)
        watcher = self.watch("udp", port=relay.port)
        wait_until(lambda: relay.up.datagrams > 2)
        self.command({"resume": {}})
        wait_until(lambda: self.server.call("GET", "/v1/worlds")["worlds"][0].get("awake_count", 0) == 0)
        self.await_datagrams(relay, 1)
        self.command({"set_pose": {"body": "post", "position": [-9, 5, 3]}})
        state = self.server.state("demo")
        self.assertIsNone(mismatch(watcher.reach(state["tick"] + 60), state))
        ticks = [line["tick"] for line in watcher.lines()]
        self.assertEqual(ticks, sorted(ticks))
        self.assertLess(min(line["bytes"] for line in watcher.lines()[-9:]), 50)

    def test_bodies_that_come_and_go_in_a_storm_leave_every_subscriber_alike(self):
        self.server.put("demo", crates(20, tick_hz=120), query="")
        relay = self.relay(STORM)
        region = '{"region": {"min": [-1, 0.9, -1], "max": [20, 9, 9]}}'
        early = [self.watch("udp", *flags, port=relay.port) for flags in ([], ["--interest", region])]
        self.await_datagrams(relay)
        for i in range(25):
            tick = self.command(
                {"create_body": ball(f"b{i}", (1.5 * i, 1.5, 4)) | {"linear_velocity": [0, -9, 0]}},
                {"set_pose": {"body_id": 2 + i % 4, "position": [2 * (i % 4), 0.3 + i % 3, 0]}},
                *([{"remove_body": {"body": f"b{i - 1}"}}] if i % 2 else []),
            )["tick"]
            wait_until(lambda tick=tick: self.server.state("demo")["tick"] > tick + 1)
        early[0].match(self.pause())
        for watcher, flags in zip(early, ([], ["--interest", region]), strict=True):
            late = self.watch("tcp", *flags).reach(0)
            watcher.until(lambda line, late=late: line["bodies"] == late["bodies"])

    def test_poses_go_by_the_session_while_udp_is_blocked_and_come_back_after(self):
        scene = drifters(5)
        self.server.put("demo", scene, query="")
        relay = self.relay(BLOCKED)
        watcher = self.watch("udp", port=relay.port)
        watcher.reach(self.server.state("demo")["tick"] + 10)
        self.assertEqual((relay.up.datagrams > 0, relay.down.datagrams), (True, 0))
        relay.weather = Weather()
        self.await_datagrams(relay)
        relay.weather = BLOCKED
        watcher.reach(self.server.state("demo")["tick"] + 10)
        self.assertGreater(self.server.metric("udp_fallbacks_total"), 0)
        relay.weather = Weather()
        self.await_datagrams(relay)
        self.assert_on_course(watcher.lines(), scene)

    def test_a_new_address_is_proven_and_then_used(self):
        self.server.put("demo", drifters(5), query="")
        relay = self.relay()
        watcher = self.watch("udp", port=relay.port)
        self.await_datagrams(relay)
        relay.move()
        self.await_datagrams(relay)
        watcher.match(self.pause())

    def test_a_path_that_carries_only_challenges_is_tried_less_and_less(self):
        self.server.put("demo", drifters(40), query="")
        watcher = self.watch("udp", port=self.relay(Weather(largest=60)).port)
        wait_until(lambda: self.server.metric("udp_fallbacks_total") == 2)
        watcher.reach(self.server.state("demo")["tick"] + 66)
        self.assertEqual(self.server.metric("udp_fallbacks_total"), 2)


class Lifetimes(RelayCase):
    def test_ticks_past_16_and_32_bits_change_nothing(self):
        scene = drifters(9, tick_hz=120)
        self.server.put("demo", scene)
        checkpoint = opened(save(self.server))
        for edge in (2**16, 2**32):
            checkpoint.tick = edge - 15
            self.server.put("demo", seal(checkpoint.SerializeToString()))
            relay = self.relay()
            watchers = [self.watch("udp", port=relay.port), self.watch("tcp", "--rate", 40)]
            wait_until(lambda relay=relay: relay.up.datagrams >= 2)
            self.command({"resume": {}})
            self.await_datagrams(relay)
            for watcher in watchers:
                watcher.reach(edge + 15)
                self.assert_on_course(watcher.lines(), scene, checkpoint.tick)

    def test_a_replaced_world_resets_the_mirror_and_a_deleted_one_ends_the_watch(self):
        relay = self.relay(Weather(jitter=0.03, duplication=0.3))
        self.server.put("demo", drifters(3), query="")
        watcher = self.watch("udp", port=relay.port)
        for count in (4, 2, 5):
            self.await_datagrams(relay, 5)
            self.server.put("demo", drifters(count), query="")
            watcher.until(lambda line, count=count: len(line["bodies"]) == count)
        watcher.match(self.pause())
        self.command({"resume": {}})
        self.server.call("DELETE", "/v1/worlds/demo")
        code, words = watcher.finish()
        self.assertEqual((code, "deleted" in words), (1, True))
        for line in watcher.lines():
            self.assert_on_course([line], drifters(len(line["bodies"])))

    def test_a_reconnect_replaces_the_half_open_session_and_resubscribes(self):
        scene = drifters(5)
        self.server.put("demo", scene, query="")
        relay = self.relay()
        watcher = self.watch("udp", "--reconnect", 60, port=relay.port)
        for connections in (2, 3):
            self.await_datagrams(relay)
            relay.cut()
            wait_until(lambda connections=connections: relay.connections == connections)
            watcher.reach(self.server.state("demo")["tick"] + 5)
            wait_until(lambda: self.server.metric("subscribers") == 1)
        self.await_datagrams(relay)
        self.assert_on_course(watcher.lines(), scene)

    def test_a_world_that_went_while_the_client_was_away_ends_its_stream(self):
        self.server.put("demo", drifters(1))
        relay = self.relay()
        watcher = self.watch("tcp", "--reconnect", 60, port=relay.port)
        relay.silence()
        self.server.call("DELETE", "/v1/worlds/demo")
        relay.cut()
        code, words = watcher.finish()
        self.assertEqual((code, "the stream ended" in words and "demo" in words), (1, True), words)

    def test_a_watch_fails_when_its_server_is_gone(self):
        self.server.put("demo", drifters(1), query="")
        watcher = self.watch("udp", "--reconnect", 1)
        self.server.process.kill()
        code, words = watcher.finish()
        self.assertEqual((code, words.count("\n")), (1, 1), words)
        self.assertRaises(AssertionError, self.server.stop)

    def test_a_stopped_udp_client_resumes_at_the_present(self):
        scene = drifters(5)
        self.server.put("demo", scene, query="")
        relay = self.relay()
        watcher = self.watch("udp", port=relay.port)
        self.await_datagrams(relay)
        watcher.process.send_signal(signal.SIGSTOP)
        wait_until(lambda: self.server.metric("udp_fallbacks_total") > 0)
        watcher.process.send_signal(signal.SIGCONT)
        self.await_datagrams(relay)
        watcher.match(self.pause())
        self.assert_on_course(watcher.lines(), scene)

    def test_a_stalled_client_is_owed_nothing_resumes_at_the_present_and_is_told_what_it_missed(self):
        self.server.put("demo", crates(30))
        stalled, lively = (self.watch("tcp", "--events", "all") for _ in range(2))
        stalled.process.send_signal(signal.SIGSTOP)
        hill = {"heightfield": {"rows": 200, "columns": 200, "cell_size": 1, "heights": [0] * 200**2}}
        bulk = {"name": "hill", "type": "static", "position": [0, -50, 0], "colliders": [hill]}
        for megabytes in itertools.count(step=0.16):
            self.assertLess(megabytes, 20)  # most of which is in the system's buffers
            if self.server.metric("stream_skips_total"):
                break
            self.command({"create_body": bulk})
            lively.until(lambda line: len(line["bodies"]) == 32)
            self.command({"remove_body": {"body": "hill"}})
            lively.until(lambda line: len(line["bodies"]) == 31)
        state = self.server.step("demo", 60)
        lively.match(state)
        stalled.process.send_signal(signal.SIGCONT)
        stalled.match(state)
        last = self.server.step("demo")["tick"]
        self.assertEqual(stalled.reach(last)["bodies"], lively.reach(last)["bodies"])
        told, missed, all_told = (
            sum(len(line["events"]) for line in stalled.lines()),
            sum(line.get("events_dropped", 0) for line in stalled.lines()),
            sum(len(line["events"]) for line in lively.lines()),
        )
        self.assertEqual((told + missed, missed > 0), (all_told, True))

    def test_plain_poses_from_a_udp_address_come_by_the_session(self):
        self.server.put("demo", drifters(1))
        result = tumble("watch", f"udp://127.0.0.1:{self.server.game_port}/demo", "--encoding", "plain", "--ticks", 0)
        self.assertEqual((result.returncode, "by TCP" in result.stderr), (0, True))
