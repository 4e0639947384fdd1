"""Peers that never finish opening. They all wait out one deadline together."""

from harness import TestCase
from sessions import Peer, Tcp, WebSocket


class Deadlines(TestCase):
    def test_peers_that_never_open_are_closed_and_a_quiet_session_is_not(self):
        server = self.serve()
        with Tcp(server) as quiet, Tcp(server) as mute, WebSocket(server) as socket, Peer(server.port) as slow:
            quiet.hello()
            slow.write(b"GET /healthz HTTP/1.1\r\nHost: local")
            self.assertEqual(slow.response().status, 408)
            self.assertIn("Hello", mute.receive().error.message)
            self.assertIn("Hello", socket.receive().error.message)
            self.assertTrue(slow.is_closed() and mute.is_closed())
            self.assertTrue(quiet.call(get_status={}).status.ready)
