"""Rules that hold each tick until they have answered it."""

from games import GameCase, walk
from harness import wait_until
from sessions import batch


class Hold(GameCase):
    def test_the_rules_act_on_every_tick_before_the_next(self):
        rules = self.connect().join(hold=10)
        self.command({"resume": {}})
        self.assertEqual(rules.until("snapshot").snapshot.tick, 1)
        for tick in range(1, 8):
            rules.ask(answer_tick={"tick": tick - 1})
            self.assertEqual(self.server.state("demo")["tick"], tick)
            commands = batch(walk("bob", 6 * (tick % 2)) if tick < 7 else walk("nobody", 1)).commands
            reply = rules.ask(answer_tick={"tick": tick, "commands": commands})
            self.assertEqual(reply.results.tick if tick < 7 else reply.error.code, tick if tick < 7 else "not_found")
            self.assertEqual((rules.heard.pop() if rules.heard else rules.receive()).snapshot.tick, tick + 1)
        self.assertAlmostEqual(self.server.state("demo")["bodies"][2]["position"][0], 0.3, places=4)
        rules.close()
        wait_until(lambda: self.server.state("demo")["tick"] > 9)
        self.assertEqual(self.server.metric("hold_timeouts_total"), 0)

    def test_a_tick_that_is_not_answered_times_out_and_is_counted(self):
        rules = self.connect().join(hold=0.02)
        self.command({"resume": {}})
        self.assertEqual([rules.until("snapshot").snapshot.tick for _ in range(4)], [1, 2, 3, 4])
        self.assertGreaterEqual(self.server.metric("hold_timeouts_total"), 3)

    def test_a_hold_is_bounded_and_needs_every_snapshot(self):
        for terms in ({"hold": 0}, {"hold": 11}, {"hold": 1, "rate": 30}):
            self.assertRegex(self.connect().ask(subscribe=terms).error.message, "^hold")
