"""The limits in docs/limits.md that no test of a feature reaches, on a server that may not take much memory."""

import io
import resource
import select
import struct
import zipfile
from pathlib import Path

from games import SECRET, GameCase
from harness import FALLING_BALL, GROUND, TestCase, ball, is_sanitized, wait_until
from sessions import Peer, Tcp, WebSocket, batch, kind
from workload import BULKY_SCENE, TETRAHEDRON, ask

SPHERE = {"sphere": {"radius": 1}}


def cap_memory(server, gib):
    """A sanitizer takes terabytes of address space, so it runs with no cap."""
    if not is_sanitized():
        resource.prlimit(server.process.pid, resource.RLIMIT_AS, (gib << 30, gib << 30))


def zip_of(count):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for i in range(count):
            archive.writestr(f"{i}.obj", TETRAHEDRON)
    return content.getvalue()


def zip_claiming(size):
    """The size is 24 bytes into the entry in the central directory, and 22 into its own header."""
    content = bytearray(zip_of(1))
    for place in (content.index(b"PK\1\2") + 24, 22):
        struct.pack_into("<I", content, place, size)
    return bytes(content)


class Contents(TestCase):
    def setUp(self):
        self.server = self.serve("--threads", 2)
        self.server.put("demo", FALLING_BALL)
        cap_memory(self.server, 2)

    def assert_refused(self, method, route, cases):
        before = self.server.state("demo")
        for body, words in cases:
            with self.subTest(words):
                response = self.server.request(method, f"/v1/worlds/demo{route}", body)
                self.assertIn(response.status, {400, 413}, response.body[:200])
                self.assertIn(words, response.json["error"]["message"])
        self.assertEqual(self.server.state("demo"), before)

    def test_uploads(self):
        cases = [
            (zip_of(10001), "the limit is 10000"),
            (zip_claiming(2**30 + 1), "limit of 1024 MiB"),
            ('{"bodies": ' + "[" * 100000, "nested more than 1000"),
            ("Metric {float {1}} GeometryNode {" + "Node {" * 100000, "nested more than 2000"),
            ({"bodies": [{"colliders": [SPHERE] * 65537}]}, "65536 colliders"),
            ({"prefabs": [{"name": "big", "bodies": [{}] * 4097}]}, "4096 bodies"),
        ]
        self.assert_refused("PUT", "", cases)

    def test_an_import_that_runs_out_of_memory(self):
        """Each node has the next twice. The importer inherits the server's cap, which makes it quick."""
        if is_sanitized():
            self.skipTest("a sanitizer's memory has no cap")
        nodes = "".join(f'<node id="n{i}">' + f'<instance_node url="#n{i + 1}"/>' * 2 + "</node>" for i in range(30))
        bomb = f"""<COLLADA version="1.4.1"><library_nodes>{nodes}<node id="n30"/></library_nodes>
            <library_visual_scenes><visual_scene id="s"><node><instance_node url="#n0"/></node></visual_scene>
            </library_visual_scenes><scene><instance_visual_scene url="#s"/></scene></COLLADA>"""
        cap_memory(self.server, 1)
        self.assert_refused("PUT", "", [(bomb, "out of memory: an import may take at most 4096 MiB")])

    def test_batches(self):
        prefab = {"set_prefab": {"name": "many", "bodies": [{"type": "static"}] * 4000}}
        cases = [
            ([{"pause": {}}] * 100001, "100000 commands"),
            ([{"create_body": {"tags": ["tag"] * 65}}], "64 tags"),
            ([{"create_body": {"tags": ["x" * 1025]}}], "1024 bytes"),
            ([{"create_body": {"user_data": "x" * 87384}}], "65536 bytes"),
            ([prefab, *[{"spawn": {"prefab": "many"}}] * 26], "spawn at most 100000"),
            ([{"create_body": BULKY_SCENE["bodies"][0]}, *[{"get_body": {"body_id": 3}}] * 5000], "bytes of bodies"),
        ]
        self.assert_refused("POST", "/commands", [({"commands": commands}, words) for commands, words in cases])

    def test_hits(self):
        self.server.put("demo", {"bodies": [ball(f"b{i}", (2 * i, 0, 0)) for i in range(1000)]})
        everything = {"overlap": {"shape": {"sphere": {"radius": 5000}}, "max_hits": 5000}}
        with Tcp(self.server) as session:
            session.hello()
            reply = session.call(world="demo", commands=batch(*[everything] * 501))
        lists = [(len(result.all.hits), result.all.truncated) for result in getattr(reply, kind(reply)).results]
        self.assertEqual(lists, [(1000, False)] * 500 + [(0, True)])

    def test_removals(self):
        with Tcp(self.server) as session:
            session.hello()
            for first in range(0, 65536, 64):
                sent = [session.send(world="demo", remove_player={"player": f"{first + i:05}"}) for i in range(64)]
                self.assertEqual({kind(session.receive()) for _ in sent}, {"done"})
            self.assertIn("65536 players", session.call(world="demo", remove_player={"player": "new"}).error.message)
            self.assertEqual(kind(session.call(world="demo", remove_player={"player": "00001"})), "done")

    def test_an_interest(self):
        with Tcp(self.server) as session:
            session.hello()
            reply = session.call(world="demo", subscribe={"interest": {"body_ids": range(1, 100002)}})
            self.assertIn("limit of 100000", reply.error.message)


class Crowds(TestCase):
    def test_a_worlds_queue_is_bounded_and_holds_up_no_other(self):
        server = self.serve()
        server.put("busy", {"sleep": False, "bodies": [GROUND] + [ball(f"b{i}", (i, 0.5, 0)) for i in range(400)]})
        sessions = [self.enterContext(Tcp(server)) for _ in range(17)]
        sessions[0].hello()
        sessions[0].send(world="busy", step_world={"ticks": 1000000})
        wait_until(lambda: server.metric("ticks_total"))
        for session in sessions[1:]:
            session.hello()
            for _ in range(64):
                session.send(world="busy", commands=batch({"pause": {}}))
        server.put("other", FALLING_BALL)
        latecomers = {}

        def knock():
            """One that overtakes the others joins the queue, and hears nothing."""
            session = self.enterContext(Tcp(server))
            session.hello()
            session.send(world="busy", get_state={})
            latecomers[session.socket] = session
            return select.select(latecomers, [], [], 0.1)[0]

        self.assertIn("1024 requests waiting", latecomers[wait_until(knock)[0]].receive().error.message)

    def test_clients_that_read_nothing_cannot_fill_memory(self):
        server = self.serve("--threads", 2)
        server.put("bulky", BULKY_SCENE)
        cap_memory(server, 3)
        request = b"GET /v1/worlds/bulky/scene HTTP/1.0\r\nAccept: application/x-protobuf\r\n\r\n"
        peers = []
        while "the slowest is disconnected" not in server.log():
            peers.append(self.enterContext(Peer(server.port, receive_buffer=4096)))
            peers[-1].write(request)
            self.assertIn(b" 200 ", peers[-1].input.peek(20))
        first, last = peers[0].response(), peers[-1].response()
        self.assertAlmostEqual(len(peers) * len(last.body) / 2**30, 1, delta=0.05)
        self.assertLess(len(first.body), len(last.body))


class Guests(GameCase):
    def test_a_player_has_only_so_many_sessions(self):
        token = self.token("PLAYER", "ann")
        sessions = [self.connect(token) for _ in range(16)]
        self.assertIn("already has 16 sessions", self.connect(self.token("PLAYER", "ann")).greeting.error.message)
        with WebSocket(self.server, "/v1/worlds/demo/stream", {"Authorization": f"Bearer {token}"}) as socket:
            self.assertEqual(socket.receive().error.code, "rate_limited")
        self.player("bob")
        sessions[0].close()
        wait_until(lambda: kind(self.connect(token).greeting) == "welcome")


class Descriptors(TestCase):
    def start(self, **options):
        self.server = self.serve("--data", self.write("unused", "").parent / "data", token=SECRET, **options)
        self.first = self.enterContext(Tcp(self.server))
        self.first.hello(SECRET)

    def test_connections_leave_enough_for_uploads_and_the_store(self):
        self.start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (200, 200)))
        crowd = [self.enterContext(Tcp(self.server)) for _ in range(135)]
        self.assertEqual({kind(session.hello(SECRET)) for session in crowd}, {"welcome"})
        with Tcp(self.server) as late, Peer(self.server.port) as browser:
            self.assertIn("already has 136 connections", late.receive().error.message)
            self.assertEqual(browser.response().status, 503)
        self.assertEqual(self.first.upload("demo", FALLING_BALL).world_info.body_count, 2)

    def test_having_none_costs_only_what_needs_one(self):
        self.start()
        self.first.upload("demo", FALLING_BALL, paused=True)
        pid = self.server.process.pid
        usual = resource.prlimit(pid, resource.RLIMIT_NOFILE)
        for spare in range(9):
            open_count = len(list(Path(f"/proc/{pid}/fd").iterdir()))
            resource.prlimit(pid, resource.RLIMIT_NOFILE, (open_count + spare, usual[1]))
            with Tcp(self.server):
                reply = self.first.upload("new", {"bodies": [ball(f"spare{spare}")]})
            self.assertTrue(reply.world_info.body_count or "cannot start an importer" in reply.error.message, reply)
            self.assertTrue(spare or kind(reply) == "error")
            ask(self.first, world="demo", step_world={"ticks": 2})
            ask(self.first, world="demo", rewind_world={"tick": 1})
        resource.prlimit(pid, resource.RLIMIT_NOFILE, usual)
        self.server.put("new", FALLING_BALL)
