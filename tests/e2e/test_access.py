"""Tokens, Host and Origin."""

from harness import FALLING_BALL, Server, TestCase, tumble
from sessions import Tcp, WebSocket, kind


class WithoutToken(TestCase):
    def test_only_loopback_hosts_and_the_servers_own_origin_pass(self):
        server = self.serve()
        for header, value, status in (
            ("Host", f"localhost:{server.port}", 200),
            ("Host", f"[::1]:{server.port}", 200),
            ("Host", "example.com", 403),
            ("Host", "localhost.example.com", 403),
            ("Host", "127.0.0.1.example.com", 403),
            ("Host", "localhost:80@example.com", 403),
            ("Origin", server.url, 200),
            ("Origin", f"http://localhost:{server.port}", 200),
            ("Origin", "http://localhost:1", 403),
            ("Origin", f"http://example.com:{server.port}", 403),
            ("Origin", "null", 403),
        ):
            with self.subTest(value), WebSocket(server, headers={header: value}) as socket:
                response = server.request("GET", "/v1/worlds", headers={header: value})
                self.assertEqual(response.status, status)
                self.assertNotIn("Access-Control-Allow-Origin", response.headers)
                self.assertEqual(socket.handshake.status, 101 if status == 200 else status)

    def test_another_address_is_refused_before_it_is_bound(self):
        result = tumble("serve", "--host", "0.0.0.0", "--port", 0, "--game-port", 0, env={"TUMBLE_TOKEN": ""})
        self.assertEqual((result.returncode, result.stdout), (1, ""))
        self.assertIn("--token", result.stderr)

    def test_the_token_may_come_from_the_environment(self):
        server = self.serve(env={"TUMBLE_TOKEN": "secret"})
        self.assertEqual(server.request("GET", "/v1/worlds").status, 401)
        self.assertEqual(server.request("GET", "/v1/worlds", headers={"Authorization": "bearer secret"}).status, 200)


class WithToken(TestCase):
    @classmethod
    def setUpClass(cls):
        cls.server = cls.enterClassContext(Server("--log-level", "debug", token="secret"))
        cls.server.put("demo", FALLING_BALL)

    def test_every_route_but_the_probes_needs_it(self):
        routes = ["GET /metrics", "GET /v1/worlds", "PUT /v1/worlds/demo", "DELETE /v1/worlds/demo"]
        routes += [f"GET /v1/worlds/demo/{name}" for name in ("state", "scene", "stream")]
        routes += [f"POST /v1/worlds/demo/{name}" for name in ("step", "commands")]
        for header in ("", "Bearer ", "Bearer secre", "Bearer secrets", "Basic secret"):
            for route in [*routes, "GET /healthz", "GET /readyz"]:
                with self.subTest(route, header=header):
                    response = self.server.request(*route.split(), headers={"Authorization": header})
                    self.assertEqual(response.status, 401 if route in routes else 200)
        self.assertNotIn("secret", self.server.log())

    def test_any_origin_may_use_it(self):
        foreign = {"Origin": "https://example.com", "Host": "example.com"}
        preflight = self.server.request("OPTIONS", "/v1/worlds/demo", headers=foreign | {"Authorization": ""})
        self.assertEqual(preflight.status, 204)
        self.assertIn("Authorization", preflight.headers["Access-Control-Allow-Headers"])
        self.assertIn("PUT", preflight.headers["Access-Control-Allow-Methods"])
        response = self.server.request("GET", "/v1/worlds", headers=foreign)
        self.assertEqual((response.status, response.headers["Access-Control-Allow-Origin"]), (200, "*"))

    def test_a_session_shows_it_in_hello(self):
        for connect in (Tcp, WebSocket):
            with connect(self.server) as right, connect(self.server) as wrong, connect(self.server) as rude:
                self.assertEqual(kind(right.hello("secret")), "welcome")
                self.assertEqual(wrong.hello("guess").error.code, "unauthorized")
                self.assertEqual(rude.call(world="demo", get_state={}).error.code, "unauthorized")

    def test_a_stream_waits_for_it(self):
        path = "/v1/worlds/demo/stream"
        with WebSocket(self.server, path) as socket:
            self.assertEqual(kind(socket.hello("secret")), "welcome")
            self.assertEqual(kind(socket.receive()), "stream_start")
        with WebSocket(self.server, path, {"Authorization": "Bearer secret"}) as socket:
            self.assertEqual([kind(socket.receive()) for _ in range(2)], ["welcome", "stream_start"])
        with WebSocket(self.server, path, {"Authorization": "Bearer guess"}) as socket:
            self.assertEqual(socket.handshake.status, 401)

    def test_a_stranger_cannot_tell_which_worlds_exist(self):
        with WebSocket(self.server, "/v1/worlds/absent/stream") as socket:
            self.assertEqual(kind(socket.hello("secret")), "welcome")
            self.assertEqual(socket.receive().error.code, "not_found")
            self.assertEqual(socket.close_status(), 1008)
