"""The HTTP routes, and HTTP itself."""

import json
import random
import socket

from harness import FALLING_BALL, Server, TestCase, ball, tumble
from sessions import Peer
from tumble.v1 import scene_pb2


class SharedServer(TestCase):
    @classmethod
    def setUpClass(cls):
        cls.server = cls.enterClassContext(Server())

    def setUp(self):
        self.server.put("demo", FALLING_BALL)

    def assert_error(self, response, status, code, *words):
        self.assertEqual((response.status, response.json["error"]["code"]), (status, code), response.body)
        for word in words:
            self.assertIn(word, response.json["error"]["message"])


class Routes(SharedServer):
    def test_a_world_is_created_listed_replaced_and_deleted(self):
        created = self.server.request("PUT", "/v1/worlds/life?paused=true", FALLING_BALL)
        replaced = self.server.request("PUT", "/v1/worlds/life?paused", {"bodies": [ball()]})
        self.assertEqual((created.status, replaced.status), (201, 200))
        self.assertNotEqual(created.json["epoch"], replaced.json["epoch"])
        self.assertLess(replaced.json["epoch"], 2**53)
        listed = {world["name"]: world for world in self.server.call("GET", "/v1/worlds")["worlds"]}
        self.assertEqual([listed["life"][key] for key in ("tick", "paused", "body_count")], [0, True, 1])
        self.server.call("DELETE", "/v1/worlds/life")
        self.assert_error(self.server.request("GET", "/v1/worlds/life/state"), 404, "not_found", "life")
        self.assert_error(self.server.request("DELETE", "/v1/worlds/life"), 404, "not_found")

    def test_a_stepped_ball_falls_freely(self):
        state = self.server.step("demo", 30)
        self.assertEqual(state["tick"], 30)
        self.assertAlmostEqual(state["bodies"][1]["linear_velocity"][1], -9.81 / 2, places=3)
        self.assertEqual(state, self.server.state("demo"))
        self.assertEqual(self.server.call("POST", "/v1/worlds/demo/step")["tick"], 31)
        self.assertEqual(self.server.step("demo", 0)["tick"], 31)

    def test_the_server_and_run_give_one_hash(self):
        generator = random.Random(1)
        balls = [ball(f"b{i}", (generator.random(), 1 + i, generator.random())) for i in range(30)]
        scene = {"bodies": FALLING_BALL["bodies"][:1] + balls}
        self.server.put("pile", scene)
        for ticks in (1, 99, 200):
            state = self.server.step("pile", ticks)
        alone = json.loads(tumble("run", self.write("pile.json", scene), "--ticks", 300, "--json").stdout)
        self.assertEqual((state["hash"], state["bodies"]), (alone["hash"], alone["bodies"]))

    def test_a_step_applies_the_commands_in_its_body_first(self):
        commands = {"commands": [{"set_gravity": {"gravity": [0, 0, 0]}}]}
        state = self.server.call("POST", "/v1/worlds/demo/step?ticks=10", commands)
        self.assertEqual(state["bodies"][1]["position"], [0, 5, 0])

    def test_a_running_world_cannot_be_stepped(self):
        self.server.commands("demo", {"resume": {}})
        self.assert_error(self.server.request("POST", "/v1/worlds/demo/step"), 409, "conflict", "running")

    def test_a_batch_is_applied_whole_or_not_at_all(self):
        before = self.server.state("demo")
        commands = [{"create_body": ball("new")}, {"remove_body": {"body": "nobody"}}]
        response = self.server.request("POST", "/v1/worlds/demo/commands", {"commands": commands})
        self.assert_error(response, 404, "not_found", "nobody")
        self.assertEqual(self.server.state("demo"), before)
        self.assertEqual(self.server.commands("demo", commands[0]), {"tick": 0, "results": [{"body_id": 3}]})

    def test_commands_take_any_content_type_and_size(self):
        body = {"commands": [{"create_body": ball(f"b{i}", (2 * i, 9, 0))} for i in range(500)]}
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        response = self.server.request("POST", "/v1/worlds/demo/commands", body, headers)
        self.assertEqual(len(response.json["results"]), 500)

    def test_the_scene_uploads_again_and_comes_as_protobuf(self):
        self.server.put("copy", self.server.request("GET", "/v1/worlds/demo/scene").body)
        self.assertEqual(self.server.step("copy", 90)["bodies"], self.server.step("demo", 90)["bodies"])
        response = self.server.request("GET", "/v1/worlds/demo/scene", headers={"Accept": "application/x-protobuf"})
        self.assertEqual([body.name for body in scene_pb2.Scene.FromString(response.body).bodies], ["ground", "ball"])

    def test_names_are_decoded_and_checked(self):
        self.assertEqual(self.server.call("GET", "/v1/worlds/%64em%6F/state")["tick"], 0)
        for name in ("..", "a%2Fb", "a%00", "a%0Ab", "%", "%zz", "%3Cb%3E", "%FF", "x" * 65):
            with self.subTest(name):
                self.assert_error(self.server.request("PUT", f"/v1/worlds/{name}", FALLING_BALL), 400, "invalid")

    def test_wrong_requests_name_their_cause(self):
        for method, path, body, status, word in (
            ("GET", "/v1/nothing", None, 404, "/v1/nothing"),
            ("GET", "/v1/worlds?all=1", None, 400, "all"),
            ("PUT", "/v1/worlds/x?max-part=3", FALLING_BALL, 400, "parts"),
            ("PUT", "/v1/worlds/x?paused=maybe", FALLING_BALL, 400, "maybe"),
            ("POST", "/v1/worlds/demo/step?tick=1", None, 400, "ticks"),
            ("POST", "/v1/worlds/demo/step?ticks=-1", None, 400, "ticks"),
            ("POST", "/v1/worlds/demo/step?ticks=4000000000", None, 413, "limit"),
            ("POST", "/v1/worlds/demo/commands", '{"comands": []}', 400, "commands"),
            ("POST", "/v1/worlds/demo/commands", '{"commands": [', 400, ""),
            ("POST", "/v1/worlds/demo/commands", None, 400, ""),
            ("GET", "/v1/worlds/demo/stream", None, 426, "WebSocket"),
            ("GET", "/v1/worlds/demo/stream?encoding=tiny", None, 400, "tiny"),
        ):
            with self.subTest(path, body=body):
                response = self.server.request(method, path, body)
                self.assertEqual(response.status, status, response.body)
                self.assertIn(word, response.json["error"]["message"])

    def test_a_wrong_method_lists_the_right_ones(self):
        response = self.server.request("POST", "/v1/worlds/demo")
        self.assert_error(response, 405, "method_not_allowed")
        self.assertEqual(response.headers["Allow"], "PUT, DELETE")

    def test_probes_and_metrics_answer(self):
        self.assertEqual([self.server.request("GET", path).status for path in ("/healthz", "/readyz")], [200, 200])
        before = self.server.metric("ticks_total")
        self.server.put("counted", FALLING_BALL)
        self.server.step("counted", 25)
        self.assertGreaterEqual(self.server.metric("ticks_total"), before + 25)
        self.assertGreaterEqual(self.server.metric('step_seconds_bucket{le="+Inf"}'), before + 25)
        solving = self.server.metric('step_stage_seconds_total{stage="solve"}')
        self.assertTrue(0 < solving < self.server.metric("step_seconds_sum"))

    def test_the_viewer_is_served_under_a_strict_policy(self):
        response = self.server.request("GET", "/?world=demo")
        if response.status == 404:
            self.skipTest("built without the viewer")
        self.assertIn("text/html", response.headers["Content-Type"])
        self.assertIn("default-src 'self'", response.headers["Content-Security-Policy"])
        self.assertEqual(response.headers["X-Content-Type-Options"], "nosniff")
        self.assertEqual(self.server.request("GET", "/../etc/passwd").status, 404)


def head(line, *headers):
    return "\r\n".join([f"{line} HTTP/1.1", "Host: localhost", *headers, "", ""]).encode()


class Wire(SharedServer):
    def setUp(self):
        super().setUp()
        self.peer = self.enterContext(Peer(self.server.port))

    def test_pipelined_requests_are_answered_in_order(self):
        self.peer.write((head("POST /v1/worlds/demo/step") + head("GET /nothing")) * 50)
        for tick in range(1, 51):
            self.assertEqual((self.peer.response().json["tick"], self.peer.response().status), (tick, 404))

    def test_a_request_may_arrive_a_byte_at_a_time(self):
        self.peer.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for byte in head("POST /v1/worlds/demo/step?ticks=2", "Empty:", "Content-Length: 2 ") + b"{}":
            self.peer.write(bytes([byte]))
        self.assertEqual(self.peer.response().json["tick"], 2)

    def test_an_empty_header_hides_no_other(self):
        self.peer.write(head("GET /v1/worlds", "Empty:", "Blank:  ", "Origin: http://example.com"))
        self.assertEqual(self.peer.response().status, 403)

    def test_head_gives_the_length_and_no_body(self):
        self.peer.write(head("HEAD /v1/worlds/demo/state") + head("HEAD /nothing") + head("GET /v1/worlds/demo/state"))
        length = int(self.peer.response(has_body=False).headers["Content-Length"])
        self.assertEqual(self.peer.response(has_body=False).status, 404)
        self.assertEqual(len(self.peer.response().body), length)

    def test_a_chunked_upload_follows_100_continue(self):
        self.peer.write(head("PUT /v1/worlds/chunked", "Transfer-Encoding: chunked", "Expect: 100-continue"))
        self.assertEqual(self.peer.response().status, 100)
        scene = json.dumps(FALLING_BALL).encode()
        for piece in (scene[:7], scene[7:]):
            self.peer.write(b"%x\r\n%s\r\n" % (len(piece), piece))
        self.peer.write(b"0\r\nTrailer-Name: ignored\r\n\r\n")
        self.assertEqual(self.peer.response().json["body_count"], 2)

    def test_an_offer_of_http2_is_an_ordinary_request(self):
        self.peer.write(head("GET /healthz", "Connection: Upgrade", "Upgrade: h2c") + head("GET /healthz"))
        self.assertEqual([self.peer.response().status for _ in range(2)], [200, 200])

    def test_a_client_that_has_closed_its_side_gets_its_answer(self):
        self.peer.write(head("POST /v1/worlds/demo/step"))
        self.peer.socket.shutdown(socket.SHUT_WR)
        self.assertEqual(self.peer.response().json["tick"], 1)
        self.assertTrue(self.peer.is_closed())

    def test_bad_http_gets_an_error_and_a_close(self):
        for request, status in (
            (b"\x16\x03\x01 not http\r\n\r\n", 400),
            (head("GET /", "Long: " + "x" * 20000), 431),
            (head("PUT /v1/worlds/demo", "Content-Length: 999999999999"), 413),
            (head("PUT /v1/worlds/demo", "Content-Length: 1", "Transfer-Encoding: chunked"), 400),
            (head("POST /v1/worlds/demo/commands", "Content-Length: 9000000") + bytes(9000000), 413),
            (
                head("POST /v1/worlds/demo/commands", "Transfer-Encoding: chunked") + b"900000\r\n" + bytes(0x900000),
                413,
            ),
            (head("PUT /v1/worlds/.bad", "Content-Length: 5", "Expect: 100-continue"), 400),
            (b"GET /healthz HTTP/1.1\r\nConnection: close\r\n\r\n", 400),
        ):
            with self.subTest(request[:60]), Peer(self.server.port) as peer:
                peer.write(request)
                response = peer.response()
                self.assertEqual((response.status, list(response.json)), (status, ["error"]))
                self.assertTrue(peer.is_closed())

    def test_garbled_requests_leave_the_server_well(self):
        generator = random.Random(2)
        before = self.server.state("demo")
        request = head("POST /v1/worlds/absent/step?ticks=1", "Transfer-Encoding: chunked") + b"2\r\n{}\r\n0\r\n\r\n"
        for _ in range(300):
            garbled = bytearray(request[: generator.randrange(len(request) // 2, 2 * len(request))])
            garbled[generator.randrange(len(garbled))] = generator.randrange(256)
            with Peer(self.server.port) as peer:
                peer.write(garbled)
                peer.socket.shutdown(socket.SHUT_WR)
                self.assertEqual(peer.response().status // 100, 4)
        self.assertEqual(self.server.state("demo"), before)
