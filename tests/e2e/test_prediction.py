"""The C client's player and the server, with a bad network between them."""

import itertools
import json
import math
import os

from games import GameCase
from harness import TUMBLE, wait_until
from relay import Relay, Weather
from watchers import Talker

HOSTILE = Weather(delay=0.05, jitter=0.01, loss=0.05)


class Bot(Talker):
    """Runs bot.c."""

    def __init__(self, url, token):
        super().__init__([TUMBLE.parent / "tests/e2e/tumble_bot", url, token])

    def say(self, line):
        os.write(self.process.stdin.fileno(), f"{json.dumps(line) if isinstance(line, dict) else line}\n".encode())

    def heard(self, kind, count=1):
        return wait_until(lambda: [line[kind] for line in self.lines() if kind in line][count - 1 :])[0]

    def zigzag_until_exact(self, count):
        """Turns and jumps all the while, until that many snapshots in a row have called for no correction."""
        turns, first = itertools.count(), len(self.lines())

        def look():
            assert self.process.poll() is None, self.process.stderr.read()
            angle = next(turns) / 5
            self.say({"drive_character": {"velocity": [-4 - 4 * math.sin(angle), 0, math.cos(angle)], "jump": True}})
            last = [frame for frame in self.lines()[first:] if frame.get("checked")][-count:]
            is_exact = len(last) == count and not any(frame["correction"] for frame in last)
            return is_exact and last[0]["position"] != last[-1]["position"] and last[-1]

        return wait_until(look)


class Playing(GameCase):
    def join(self, scheme, weather):
        self.server.commands("demo", {"remove_body": {"body": "car"}}, {"resume": {}})
        self.relay = self.enterContext(Relay(self.server.game_port, weather))
        return self.enterContext(Bot(f"{scheme}://127.0.0.1:{self.relay.port}", self.token("PLAYER", "ann")))

    def test_it_is_exact_through_delay_and_loss_and_then_without_udp(self):
        bot = self.join("udp", HOSTILE)
        frame = bot.zigzag_until_exact(40)
        self.assertGreater(frame["round_trip"], 0.1)
        self.assertGreater(frame["tick"] - frame["at_tick"], 6)
        wait_until(lambda: self.relay.up.datagram_bytes > 2 * self.relay.up.stream_bytes)

        self.relay.weather = Weather(loss=1)
        goal = self.relay.up.stream_bytes + 500
        wait_until(lambda: self.relay.up.stream_bytes > goal)
        bot.zigzag_until_exact(20)

    def test_it_plays_on_after_a_lost_connection_a_pause_and_a_rewind(self):
        bot = self.join("udp", Weather(delay=0.01))
        bot.zigzag_until_exact(10)
        self.relay.cut()
        bot.heard("stream_start", 2)
        bot.zigzag_until_exact(15)
        self.server.call("POST", "/v1/worlds/demo/rewind?paused=true")
        bot.until(lambda frame: frame.get("tick") == 0 and frame["id"] and frame["position"][0] == 0)
        self.server.commands("demo", {"resume": {}})
        bot.zigzag_until_exact(15)

    def test_it_talks_to_the_rules_and_hears_of_refusals_and_of_its_removal(self):
        rules = self.rules()
        bot = self.join("tcp", Weather())
        bot.heard("stream_start")
        bot.say("ready")
        message = rules.until("message").message
        self.assertEqual((message.sender, message.data), ("ann", b"ready"))
        bot.heard("done")
        rules.ask(send_message={"data": b"go!"})
        self.assertEqual(bot.heard("message"), {"data": "Z28h"})
        bot.say({"drive_vehicle": {"body_id": 3, "throttle": 1}})
        self.assertEqual(bot.heard("refusal")["code"], "forbidden")
        rules.ask(remove_player={"player": "ann", "reason": "cheating"})
        code, complaint = bot.finish()
        self.assertEqual(code, 1)
        self.assertIn("cheating", complaint)
