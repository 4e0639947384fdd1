"""The client as a game's rules."""

import unittest

import tumble
from support import FALLING_BALL, PATIENCE
from tumble._messages import build_request
from tumble.v1.event_pb2 import Event


class Rules(unittest.TestCase):
    def setUp(self):
        self.client = self.enterContext(tumble.start(timeout=PATIENCE))
        self.world = self.client.upload(FALLING_BALL)

    def join(self, name):
        token = self.world.mint_token("player", name, seconds=600)
        client = self.enterContext(tumble.connect(port=self.client._connection.endpoint.port, token=token))
        return self.enterContext(client.world(self.world.name).subscribe())

    def test_the_rules_hear_talk_to_and_remove_a_player(self):
        rules = self.enterContext(self.world.subscribe(events=["player_joined", "player_left"]))
        ann = self.join("ann")
        self.assertEqual(self.world.players(), ["ann"])
        ann._connection.ask(build_request(self.world.name, send_message={"data": b"hello"}))
        self.world.send_message(b"for nobody", recipients=[])
        self.world.send_message(b"bye", recipients="ann")
        self.world.remove_player("ann", "idle")
        self.assertEqual([message.data for update in ann for message in update.messages], [b"bye"])
        self.assertEqual(ann.end_reason, "idle")
        joined, spoke, left = (rules.next(PATIENCE) for _ in range(3))
        self.assertEqual([update.events[0].kind for update in (joined, left)], [Event.PLAYER_JOINED, Event.PLAYER_LEFT])
        self.assertEqual((spoke.messages[0].sender, spoke.messages[0].data, spoke.ticked), ("ann", b"hello", False))

    def test_holding_rules_answer_each_tick_and_miss_none(self):
        with self.world.subscribe(hold=10) as mirror:
            self.world.apply({"resume": {}})
            for tick in range(1, 10):
                update = mirror.next(PATIENCE)
                self.assertEqual((update.tick, update.ticked), (tick, True))
                stop = {"set_velocity": {"body": "ball", "linear_velocity": [0, 0, 0]}}
                self.assertEqual(mirror.answer(stop).tick, tick)
