"""Each time-out in docs/limits.md, on a server whose clock the test moves on."""

import os

from faults import FaultyServer, stop_importer
from harness import FALLING_BALL, TestCase, wait_until
from sessions import Peer, Tcp, WebSocket
from workload import BULKY_SCENE


class Deadlines(TestCase):
    """Throughout each test, a session stays quiet and must come to no harm."""

    def setUp(self):
        self.server = self.enterContext(FaultyServer())
        self.quiet = self.enterContext(Tcp(self.server))
        self.quiet.hello()

    def tearDown(self):
        self.assertEqual(self.quiet.upload("after", FALLING_BALL).world_info.body_count, 2)

    def connect(self, first_words, **options):
        peer = self.enterContext(Peer(self.server.port, **options))
        peer.write(first_words)
        return peer

    def pass_time(self, seconds):
        """The ping follows whatever was sent before it through the server's loop."""
        self.server.request("GET", "/healthz")
        self.quiet.call(ping={})
        self.server.skip(seconds)

    def test_peers_that_never_open_are_closed(self):
        slow = self.connect(b"GET /healthz HTTP/1.1\r\nHost: local")
        with Tcp(self.server) as mute, WebSocket(self.server) as socket:
            self.pass_time(10)
            self.assertEqual(slow.response().status, 408)
            self.assertIn("Hello", mute.receive().error.message)
            self.assertIn("Hello", socket.receive().error.message)
            self.assertTrue(slow.is_closed() and mute.is_closed())

    def test_a_trickle_is_cut_off_and_a_slow_line_is_not(self):
        head = b"POST /v1/worlds/absent/commands HTTP/1.0\r\nContent-Length: 120002\r\n\r\n{"
        trickle, steady = self.connect(head), self.connect(head)
        with Tcp(self.server) as session:
            session.hello()
            session.write(session.frame(bytes(1000))[:9])
            for _ in range(3):
                self.pass_time(9)
                trickle.write(b" ")
                session.write(b"\0")
                steady.write(b" " * 40000)
            self.pass_time(4)
            self.assertEqual(trickle.response().status, 408)
            self.assertIn("too slowly", session.receive().error.message)
        steady.write(b"}")
        self.assertEqual(steady.response().status, 404)
        wait_until(lambda: self.server.metric("buffered_bytes") == 0)

    def test_an_idle_connection_is_closed(self):
        peer = self.connect(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
        self.assertEqual(peer.response().status, 200)
        self.pass_time(120)
        self.assertTrue(peer.is_closed())

    def test_a_client_that_reads_nothing_is_dropped(self):
        self.server.put("bulky", BULKY_SCENE)
        peer = self.connect(b"GET /v1/worlds/bulky/scene HTTP/1.0\r\n\r\n", receive_buffer=4096)
        peer.input.peek(1)
        wait_until(lambda: self.pass_time(300) or self.server.metric("connections") == 2)
        response = peer.response()
        self.assertLess(len(response.body), int(response.headers["Content-Length"]))

    def test_an_importer_that_hangs_costs_one_request(self):
        uploader = self.enterContext(Peer(self.server.port))
        child = stop_importer(self.server, uploader)
        self.server.put("meanwhile", FALLING_BALL)
        self.pass_time(120)
        self.assertIn("more than the limit of 120 s", uploader.response().json["error"]["message"])
        self.assertRaises(ProcessLookupError, os.kill, child, 0)
