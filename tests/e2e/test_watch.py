"""`tumble watch`, and through it the C client, against a real server."""

import json
import signal
import socket
import struct
import subprocess
import threading

from games import Attendee
from harness import FALLING_BALL, PATIENCE, TUMBLE, TestCase, ball, environment, tumble


def poses(bodies):
    return [{key: body[key] for key in ("id", "position", "rotation")} for body in bodies]


class WatchTest(TestCase):
    def start(self, **options):
        self.server = self.serve(**options)
        self.server.put("demo", FALLING_BALL)
        self.url = f"tcp://127.0.0.1:{self.server.game_port}/demo"

    def launch(self, *arguments):
        command = [TUMBLE, "watch", self.url, *arguments]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        self.watcher = self.enterContext(subprocess.Popen(command, text=True, env=environment(), **pipes))
        self.addCleanup(self.watcher.kill)
        watchdog = threading.Timer(PATIENCE, self.watcher.kill)
        watchdog.start()
        self.addCleanup(watchdog.cancel)
        return self.watcher

    def watch(self, *arguments):
        """Starts a watcher, and returns its first snapshot."""
        self.launch("--json", *arguments)
        return self.snapshot()

    def snapshot(self):
        return json.loads(self.watcher.stdout.readline())

    def catch_up(self, tick):
        while (snapshot := self.snapshot())["tick"] < tick:
            pass
        return snapshot

    def assert_ends_quietly(self):
        self.assertEqual((self.watcher.wait(), self.watcher.stderr.read()), (0, ""))

    def assert_fails(self, result, code, words):
        self.assertEqual((result.returncode, result.stdout, result.stderr.count("\n")), (code, "", 1), result.stderr)
        self.assertIn(words, result.stderr)

    def test_lines_hold_every_body_just_as_the_state_has_it(self):
        self.start()
        self.server.step("demo", 5)
        first = self.watch("--ticks", "10")
        self.assertEqual(list(first), ["tick", "bytes", "bodies"])
        self.assertEqual((first["tick"], first["bodies"]), (5, poses(self.server.state("demo")["bodies"])))
        state = self.server.step("demo", 10)
        last = self.catch_up(15)
        self.assertEqual(last["bodies"], poses(state["bodies"]))
        self.assertTrue(struct.calcsize("7f") < last["bytes"] < first["bytes"])
        self.assert_ends_quietly()

    def test_created_and_removed_bodies_come_and_go(self):
        self.start()
        self.watch()
        self.server.commands("demo", {"create_body": ball("second", (3, 5, 0))}, {"remove_body": {"body": "ball"}})
        state = self.server.step("demo")
        self.assertEqual(self.catch_up(1)["bodies"], poses(state["bodies"]))

    def test_a_replaced_world_starts_afresh(self):
        self.start()
        self.server.step("demo", 20)
        self.watch("--ticks", "3")
        self.server.put("demo", {"bodies": [ball()]})
        fresh = self.snapshot()
        self.assertEqual((fresh["tick"], len(fresh["bodies"])), (0, 1))
        self.server.step("demo", 3)
        self.assert_ends_quietly()

    def test_ticks_are_counted_in_a_running_world_where_nothing_moves(self):
        self.start()
        self.server.put("demo", {}, query="paused=false")
        result = tumble("watch", self.url, "--json", "--ticks", 5)
        ticks = [json.loads(line)["tick"] for line in result.stdout.splitlines()]
        self.assertEqual(result.returncode, 0)
        self.assertGreaterEqual(ticks[-1] - ticks[0], 5)
        self.assertLess(ticks[-2] - ticks[0], 5)

    def test_the_table_names_bodies_in_printable_text(self):
        self.start()
        self.server.put("demo", {"bodies": [ball("é\x1b[2J")]})
        heading, row = tumble("watch", self.url, "--ticks", 0).stdout.splitlines()
        self.assertEqual(heading.split()[:5], ["tick", "id", "x", "y", "z"])
        self.assertEqual(row.split()[:5] + row.split()[-1:], ["0", "1", "0.000", "5.000", "0.000", "é?[2J"])

    def test_the_table_passes_over_a_game_message(self):
        self.start()
        watcher = self.launch("--ticks", "1")
        watcher.stdout.readline()
        token = self.server.call("POST", "/v1/worlds/demo/tokens?role=player&player=ann")["token"]
        with Attendee(self.server, token) as ann:
            self.assertTrue(ann.join().ask(send_message={"data": b"hello"}).HasField("done"))
        self.server.step("demo")
        self.assertEqual([row.split()[0] for row in watcher.stdout], ["0", "0", "1"])
        self.assert_ends_quietly()

    def test_an_interrupt_or_a_closed_pipe_ends_it_quietly(self):
        self.start()
        self.watch()
        self.watcher.send_signal(signal.SIGINT)
        self.assert_ends_quietly()
        self.watch()
        self.watcher.stdout.close()
        self.assert_ends_quietly()

    def test_a_deleted_or_missing_world_is_a_failure(self):
        self.start()
        self.watch("--ticks", "100")
        self.server.request("DELETE", "/v1/worlds/demo")
        self.assertEqual(self.watcher.wait(), 1)
        self.assertIn("the stream ended", self.watcher.stderr.read())
        self.assert_fails(tumble("watch", self.url), 1, "demo")

    def test_the_token_comes_from_the_flag_or_the_environment(self):
        token = "a-token-for-this-test"
        self.start(token=token)
        self.assert_fails(tumble("watch", self.url), 1, "token")
        self.assertEqual(tumble("watch", self.url, "--ticks", 0, "--token", token).returncode, 0)
        self.assertEqual(tumble("watch", self.url, "--ticks", 0, env={"TUMBLE_TOKEN": token}).returncode, 0)

    def test_the_http_port_gets_a_hint(self):
        self.start()
        self.assert_fails(tumble("watch", f"tcp://127.0.0.1:{self.server.port}/demo"), 1, "game port")

    def test_bad_requests_are_told_in_one_line(self):
        reserved = self.enterContext(socket.socket())
        reserved.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{reserved.getsockname()[1]}"
        self.assert_fails(tumble("watch", f"tcp://{place}/demo"), 1, "cannot connect")
        self.assert_fails(tumble("watch", f"udp://{place}/demo"), 1, "cannot connect")
        self.assert_fails(tumble("watch", f"tcp://{place}/demo", "--interest", '{"radios": 1}'), 2, "radius")
        self.assert_fails(tumble("watch", f"tcp://{place}/demo", "--rate", "fast"), 2, "--rate")
        self.assert_fails(tumble("watch", f"ftp://{place}/demo"), 1, "ftp:// is not supported")
        self.assert_fails(tumble("watch", f"tcp://{place}/demo", "--encoding", "tiny"), 2, "plain or compact")
        self.assert_fails(tumble("watch", f"tcp://{place}"), 2, "the world is missing")
