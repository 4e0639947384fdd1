"""Protobuf sessions, over TCP and WebSocket alike."""

import json
import random

from harness import FALLING_BALL, Server, TestCase, ball
from sessions import CLOSE, PING, PONG, TEXT, Tcp, WebSocket, batch, encode, kind, varint


class EitherTransport:
    @classmethod
    def setUpClass(cls):
        cls.server = cls.enterClassContext(Server())

    def setUp(self):
        self.session = self.enterContext(self.connect(self.server))

    def test_a_session_can_do_what_http_can(self):
        call = self.session.call
        self.assertEqual(self.session.hello().welcome.protocol_version, 1)
        self.assertEqual(self.session.upload("a", FALLING_BALL, paused=True).world_info.body_count, 2)
        self.assertIn("a", [world.name for world in call(list_worlds={}).worlds.worlds])
        self.assertEqual(call(world="a", commands=batch({"create_body": ball("b")})).results.results[0].body_id, 3)
        self.assertEqual(call(world="a", step_world={"ticks": 20}).state.hash, self.server.state("a")["hash"])
        self.assertEqual(call(world="a", get_state={}).state.tick, 20)
        self.assertEqual(len(call(world="a", get_scene={}).scene.bodies), 3)
        self.assertIn("tumble_worlds", call(get_status={}).status.metrics)
        self.assertEqual(kind(call(world="a", delete_world={})), "done")
        self.assertEqual(call(world="a", get_state={}).error.code, "not_found")

    def test_requests_sent_together_take_effect_in_order(self):
        scene = json.dumps(FALLING_BALL).encode() + b" " * 2_000_000
        requests = [{"hello": {"protocol_version": 1}}, {"put_world": {"file": scene, "paused": True}}]
        requests += [{"commands": batch({"create_body": ball(f"b{i}", (i, 9, 0))})} for i in range(300)]
        requests += [{"get_state": {}}]
        frames = [self.session.frame(encode(request_id=i, world="order", **r)) for i, r in enumerate(requests)]
        self.session.write(b"".join(frames))
        replies = [self.session.receive() for _ in requests]
        self.assertEqual([reply.request_id for reply in replies], list(range(len(requests))))
        self.assertEqual([reply.results.results[0].body_id for reply in replies[2:-1]], list(range(3, 303)))
        self.assertEqual(len(replies[-1].state.bodies), 302)

    def test_a_newer_client_is_met_at_the_servers_version(self):
        self.assertEqual(self.session.call(hello={"protocol_version": 7}).welcome.protocol_version, 1)

    def test_a_version_that_is_too_old_is_refused(self):
        self.assertEqual(self.session.call(hello={"protocol_version": 0}).error.code, "unsupported")
        self.assert_closed()

    def test_a_session_must_open_with_hello(self):
        self.assertIn("Hello", self.session.call(list_worlds={}).error.message)
        self.assert_closed()

    def test_a_first_message_must_be_small(self):
        self.session.send(hello={"protocol_version": 1, "token": "x" * 5000})
        self.assertEqual(self.session.receive().error.code, "too_large")
        self.assert_closed()

    def test_a_bad_request_is_answered_under_its_id_and_the_session_goes_on(self):
        self.session.hello()
        self.session.upload("bad", FALLING_BALL, paused=True)
        commands = {"commands": [{"set_gravity": {"gravity": [0, float("nan"), 0]}}]}
        self.assertIn("gravity", self.session.call(world="bad", commands=commands).error.message)
        self.assertEqual(self.session.call().error.code, "unsupported")
        self.assertEqual(self.session.call(get_state={}).error.code, "invalid")
        self.assertEqual(self.session.call(world="a/b", subscribe={}).error.code, "invalid")
        self.assertEqual(kind(self.session.call(world="bad", get_state={})), "state")

    def test_each_garbled_message_gets_one_answer(self):
        generator = random.Random(3)
        self.session.hello()
        message = encode(world="absent", commands=batch({"create_body": ball()}))
        for _ in range(500):
            garbled = bytearray(message[: generator.randrange(1, 2 * len(message))])
            garbled[generator.randrange(len(garbled))] = generator.randrange(256)
            self.session.write(self.session.frame(bytes(garbled)))
            self.assertIsNotNone(kind(self.session.receive()))
        self.assertTrue(self.session.call(get_status={}).status.ready)


class OverTcp(EitherTransport, TestCase):
    connect = Tcp

    def assert_closed(self):
        self.assertTrue(self.session.is_closed())

    def test_http_on_the_game_port_is_told_so(self):
        self.session.write(b"GET / HTTP/1.1\r\n\r\n")
        self.assertIn("HTTP", self.session.receive().error.message)
        self.assert_closed()

    def test_an_oversized_message_is_refused_by_its_length(self):
        self.session.hello()
        self.session.write(varint(1 << 40))
        self.assertEqual(self.session.receive().error.code, "too_large")
        self.assert_closed()


class OverWebSocket(EitherTransport, TestCase):
    connect = WebSocket

    def assert_closed(self):
        self.assertIn(self.session.close_status(), {1008, 1009})
        self.assertTrue(self.session.is_closed())

    def test_a_ping_may_come_between_fragments(self):
        hello, frame = encode(hello={"protocol_version": 1}), self.session.frame
        self.session.write(frame(hello[:1], final=False) + frame(b"here?", PING) + frame(hello[1:], opcode=0))
        frames = dict(self.session.read_frame() for _ in range(2))
        self.assertEqual(frames[PONG], b"here?")
        self.assertEqual(kind(self.session.call(list_worlds={})), "worlds")

    def test_text_messages_are_json(self):
        self.session.write(self.session.frame(b'{"request_id": 9, "hello": {"protocol_version": 1}}', TEXT))
        reply = self.session.receive()
        self.assertEqual((kind(reply), reply.request_id), ("welcome", 9))

    def test_a_close_is_answered(self):
        self.session.write(self.session.frame((1000).to_bytes(2, "big"), CLOSE))
        self.assertEqual(self.session.close_status(), 1000)

    def test_an_unmasked_frame_is_a_protocol_error(self):
        self.session.write(b"\x82\x01x")
        self.assertEqual(self.session.close_status(), 1002)

    def test_an_oversized_message_is_refused_by_its_length(self):
        self.session.hello()
        self.session.write(self.session.frame(b"x", claimed_size=1 << 40))
        self.assertEqual(self.session.receive().error.code, "too_large")
        self.assertEqual(self.session.close_status(), 1009)
