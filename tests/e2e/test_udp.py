"""The server's UDP channel, from a client that is written from docs/streaming.md alone."""

import select
import socket

from harness import PATIENCE, TestCase, wait_until
from sessions import Channel, Mirror, Tcp
from watchers import drifters


class Udp(TestCase):
    def setUp(self):
        self.server = self.serve()
        self.server.put("demo", drifters(30), query="")
        self.session, self.channel = self.open_channel()
        self.session.call(world="demo", subscribe={"encoding": "COMPACT"})

    def open_channel(self):
        session = self.enterContext(Tcp(self.server))
        session.hello()
        return session, Channel(session.call(open_udp={}).udp_channel)

    def new_socket(self):
        made = self.enterContext(socket.socket(type=socket.SOCK_DGRAM))
        made.settimeout(PATIENCE)
        made.connect(("127.0.0.1", self.server.game_port))
        return made

    def knock(self, way, challenge=bytes(8)):
        """Returns the challenge that comes back, which must be all that does."""
        size = way.send(self.channel.seal(challenge=challenge))
        data = way.recv(2000)
        reply = self.channel.open(data)
        self.assertLessEqual(len(data), size)
        self.assertEqual([field.name for field, _ in reply.ListFields()], ["challenge"])
        return reply.challenge

    def assert_silent(self, *ways):
        Mirror(self.session).reach(self.server.state("demo")["tick"] + 3)
        self.assertEqual(select.select(ways, [], [], 0)[0], [])

    def test_datagrams_tell_the_worlds_speed(self):
        self.server.commands("demo", {"set_speed": {"speed": 2}})
        way = self.new_socket()
        way.send(self.channel.seal(challenge=self.knock(way)))
        while not (datagram := self.channel.open(way.recv(2000))).HasField("snapshot"):
            pass
        self.assertEqual(datagram.snapshot.speed, 2)

    def test_an_unproven_address_gets_only_challenges_that_are_no_larger_than_their_cause(self):
        first, second = self.new_socket(), self.new_socket()
        first.send(self.channel.seal())
        first.send(self.channel.seal(receipt={"newest": 1}))
        self.knock(first, b"8 wrong!")
        self.knock(second, self.knock(first))
        self.assert_silent(first, second)
        first.send(self.channel.seal(challenge=self.knock(first)))
        self.assertTrue(self.channel.open(first.recv(2000)).snapshot.compact)

    def test_replayed_altered_and_foreign_datagrams_are_ignored(self):
        way, other_way = self.new_socket(), self.new_socket()
        genuine = self.channel.seal(challenge=bytes(8))
        way.send(genuine)
        challenge = way.recv(2000)
        unsent = self.channel.seal(challenge=bytes(8))
        altered = [unsent[:i] + bytes([unsent[i] ^ 1]) + unsent[i + 1 :] for i in range(len(unsent))]
        other_session, stranger = self.open_channel()
        of_a_closed_session = stranger.seal(challenge=bytes(8))
        stranger.offer.id, stranger.sent = self.channel.offer.id, 50
        other_session.close()
        wait_until(lambda: self.server.metric("connections") <= 2)
        refused = [genuine, challenge, *altered, unsent[:-1], unsent + bytes(1300), b"?", of_a_closed_session]
        refused.append(stranger.seal(challenge=bytes(8)))
        for data in refused:
            other_way.send(data)
        wait_until(lambda: self.server.metric("refused_datagrams_total") == len(refused))
        self.assert_silent(way, other_way)
        way.send(unsent)
        self.assertTrue(self.channel.open(way.recv(2000)).challenge)

    def test_only_the_whole_key_replaces_a_session(self):
        old, new = self.enterContext(Tcp(self.server)), self.enterContext(Tcp(self.server))
        key = old.hello().welcome.session_key
        new.call(hello={"protocol_version": 1, "replaces": key[:-1] + bytes([key[-1] ^ 1])})
        self.assertTrue(old.call(ping={}).HasField("done"))
        new.call(hello={"protocol_version": 1, "replaces": key})
        self.assertTrue(old.is_closed())
