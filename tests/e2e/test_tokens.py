"""Signed tokens, and what each role may do. The tokens made here follow RFC 7519 and share no code with the server."""

import base64
import hmac
import json
import time

from games import ARENA, SECRET, Attendee, GameCase, walk
from harness import TestCase, tumble
from sessions import WebSocket, batch, encode, kind
from tumble.v1 import session_pb2

RAY = {"raycast": {"origin": [0, 9, 1.5], "direction": [0, -1, 0]}}


def part(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=").decode()


def signature(text, key=SECRET):
    return part(hmac.digest(key.encode(), text.encode(), "sha256"))


def jwt(key=SECRET, alg="HS256", **claims):
    claims = {"world": "demo", "role": "player", "player": "ann", "exp": int(time.time()) + 600} | claims
    given = {name: value for name, value in claims.items() if value is not None}
    text = f"{part(json.dumps({'typ': 'JWT', 'alg': alg}).encode())}.{part(json.dumps(given).encode())}"
    return f"{text}.{signature(text, key)}"


def claims_of(token):
    text, given = token.rsplit(".", 1)
    assert given == signature(text)
    return json.loads(base64.urlsafe_b64decode(text.split(".")[1] + "=="))


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


class Tokens(GameCase):
    def status(self, token, route="GET /v1/worlds/demo/state", body=None):
        return self.server.request(*route.split(), body, bearer(token)).status

    def test_every_way_of_minting_gives_a_standard_token(self):
        flags = ["--role", "player", "--player", 'a"ñ', "--seconds", 90, "--layers", 5, "--radius", 2.5]
        query = "role=player&player=a%22%C3%B1&seconds=90&layers=5&radius=2.5"
        for token in (
            tumble("token", "demo", *flags, env={"TUMBLE_TOKEN": SECRET}).stdout.strip(),
            self.server.call("POST", f"/v1/worlds/demo/tokens?{query}")["token"],
            self.token("PLAYER", 'a"ñ', seconds=90, layers=5, radius=2.5),
        ):
            claims = claims_of(token)
            self.assertAlmostEqual(claims.pop("exp") - claims.pop("iat"), 90.5, delta=0.51)
            self.assertEqual(claims, {"world": "demo", "role": "player", "player": 'a"ñ', "layers": 5, "radius": 2.5})
            welcome = self.connect(token).greeting.welcome
            self.assertEqual((welcome.world, welcome.grant.player, welcome.grant.radius), ("demo", 'a"ñ', 2.5))

    def test_terms_that_make_no_sense_are_refused(self):
        for query in ("role=player", "player=ann", "radius=3", "role=rules&layers=1", "seconds=0", "role=admin"):
            self.assertEqual(self.status(SECRET, f"POST /v1/worlds/demo/tokens?{query}"), 400, query)

    def test_expired_altered_and_foreign_tokens_fail_on_every_transport(self):
        good = jwt(iss="a back end", sub="7")
        header, payload, mark = good.split(".")
        raised = jwt(role="rules", player=None).split(".")[1]
        bad = [jwt(exp=int(time.time()) - 1), jwt(exp=None), jwt(nbf=time.time() + 300), jwt(key=SECRET + "!")]
        bad += [f"{header}.{raised}.{mark}", jwt(alg="none"), f"{jwt(alg='none').rsplit('.', 1)[0]}.", good + "A"]
        bad += [jwt(raduis=3), jwt(role="admin"), jwt(player=None), jwt(world=None), f"{header}.{payload}", ".."]
        self.assertEqual(self.status(good), 200)
        for token in bad:
            with self.subTest(token), WebSocket(self.server, "/v1/worlds/demo/stream") as socket:
                self.assertEqual(self.status(token), 401)
                self.assertEqual(self.connect(token).greeting.error.code, "unauthorized")
                self.assertEqual(socket.hello(token).error.code, "unauthorized")
        for i, character in enumerate(good):
            self.assertEqual(self.status(good[:i] + ("B" if character == "A" else "A") + good[i + 1 :]), 401, i)

    def test_a_token_is_for_one_world(self):
        self.server.put("other", ARENA)
        for token in (jwt(), self.token("RULES"), self.token("SPECTATOR")):
            session = self.connect(token)
            self.assertEqual([world.name for world in session.call(list_worlds={}).worlds.worlds], ["demo"])
            self.assertEqual(kind(session.call(get_state={})), "state")
            for world in ("other", "absent"):
                self.assertEqual(self.status(token, f"GET /v1/worlds/{world}/state"), 403)
                self.assertEqual(self.status(token, f"PUT /v1/worlds/{world}", ARENA), 403)
                self.assertEqual(session.call(world=world, subscribe={}).error.code, "forbidden")
                with WebSocket(self.server, f"/v1/worlds/{world}/stream", bearer(token)) as socket:
                    self.assertEqual(socket.handshake.status, 403)
                with WebSocket(self.server, f"/v1/worlds/{world}/stream") as socket:
                    self.assertEqual(socket.hello(token).error.code, "forbidden")

    def test_each_role_has_its_requests_and_no_others(self):
        watching = {"hello", "ping", "open_udp", "list_worlds", "subscribe", "unsubscribe", "get_state", "get_scene"}
        watching |= {"commands"}
        ruling = {"send_message", "put_world", "put_asset", "delete_world", "step_world", "answer_tick", "rewind_world"}
        ruling |= {"get_checkpoint", "get_history", "get_recording", "list_players", "remove_player"}
        requests = [field.name for field in session_pb2.ClientMessage.DESCRIPTOR.oneofs_by_name["request"].fields]
        for token, allowed in (
            (self.token("SPECTATOR"), watching),
            (jwt(), watching | {"inputs", "send_message"}),
            (self.token("RULES"), watching | ruling),
        ):
            session = self.connect(token)
            passed = {name for name in requests if session.ask(**{name: {}}).error.code != "forbidden"}
            self.assertEqual(passed, allowed)

    def test_a_guest_only_looks_at_the_present(self):
        before = self.server.state("demo")["hash"]
        for token in (jwt(), self.token("SPECTATOR")):
            session = self.connect(token)
            self.assertEqual(session.ask(commands=batch(RAY)).results.results[0].hit.body_id, 4)
            for command in (walk("ann", 1), {"resume": {}}, {"step": {}}, {"remove_body": {"body": "bob"}}):
                self.assertEqual(session.ask(commands=batch(RAY, command)).error.code, "forbidden")
                self.assertEqual(self.status(token, "POST /v1/worlds/demo/commands", {"commands": [command]}), 403)
            for path in ("state?tick=0", "scene?tick=0", "scene?format=glb", "checkpoint", "recording"):
                self.assertEqual(self.status(token, f"GET /v1/worlds/demo/{path}"), 403)
            self.assertEqual(session.ask(subscribe={"hold": 1}).error.code, "forbidden")
            with WebSocket(self.server, "/v1/worlds/demo/stream?hold=1", bearer(token)) as socket:
                self.assertEqual(socket.until("error").error.code, "forbidden")
            self.assertEqual(session.hello(SECRET).welcome.world, "demo")
        self.assertEqual(self.server.state("demo")["hash"], before)

    def test_a_guest_cannot_take_or_read_an_idempotency_key(self):
        keyed = {"Idempotency-Key": "one"}
        for token, commands in ((jwt(), [RAY]), (SECRET, [RAY, RAY]), (jwt(), [RAY] * 3)):
            reply = self.server.request(
                "POST", "/v1/worlds/demo/commands", {"commands": commands}, keyed | bearer(token)
            )
            self.assertEqual(len(reply.json["results"]), len(commands))

    def test_a_players_allowance_spans_its_tokens_and_transports(self):
        start, session = time.monotonic(), self.connect(jwt())
        answered = 0
        for _ in range(5):
            for _ in range(20):
                session.send(commands=batch(*[RAY] * 64))
            answered += sum(kind(session.receive()) == "results" for _ in range(20))
            answered += (
                self.status(jwt(jti=str(answered)), "POST /v1/worlds/demo/commands", {"commands": [RAY] * 64}) == 200
            )
        self.assertTrue(600 // 65 <= answered <= (600 + 300 * (time.monotonic() - start)) / 65, answered)
        self.assertIn(429, (self.status(jwt()) for _ in range(200)))
        self.assertEqual(self.status(jwt(player="bob")), 200)
        self.assertEqual(self.connect(jwt(player="bob")).ask(commands=batch(*[RAY] * 65)).error.code, "too_large")

    def test_a_flood_or_a_huge_message_ends_a_guests_session(self):
        flooder, sender = self.connect(jwt()), self.connect(jwt())
        flooder.write(flooder.frame(encode(inputs={})) * 15000)
        self.assertEqual(flooder.receive().error.code, "rate_limited")
        sender.send(send_message={"data": bytes(129 * 1024)})
        self.assertEqual(sender.receive().error.code, "too_large")


class OtherKeys(TestCase):
    def test_a_short_secret_signs_nothing(self):
        server = self.serve(token="secret")
        self.assertIn("32 bytes", server.request("POST", "/v1/worlds/demo/tokens").json["error"]["message"])
        self.assertEqual(server.request("GET", "/v1/worlds", headers=bearer(jwt(key="secret"))).status, 401)

    def test_a_server_with_no_token_still_holds_a_player_to_its_role(self):
        server = self.serve()
        server.put("demo", ARENA)
        token = server.call("POST", "/v1/worlds/demo/tokens?role=player&player=ann")["token"]
        with Attendee(server, token) as player, Attendee(server, jwt(key="")) as forger:
            self.assertEqual(player.ask(delete_world={}).error.code, "forbidden")
            self.assertEqual(forger.greeting.error.code, "unauthorized")
