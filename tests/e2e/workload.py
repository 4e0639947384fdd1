"""A day's work for a server, cut into errands that each use one world and leave no connection behind.

Every reply must be a success, so an errand raises if the server refuses, hangs up or falls silent.
"""

import socket
import uuid
from contextlib import ExitStack

import models
from games import ARENA, SECRET, Attendee, crate, inputs, walk
from harness import PATIENCE, ball
from sessions import TEXT, Channel, Peer, Tcp, WebSocket, batch, encode, kind

TETRAHEDRON = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
EVENTS = ["CONTACT_BEGIN", "CONTACT_END", "HIT"]
SCENE = {
    "meshes": [models.mesh("block", models.box())],
    "bodies": [
        *ARENA["bodies"],
        *(ball(f"b{i}", (5 + 0.3 * (i % 3), 1 + 1.1 * i, 5)) for i in range(8)),
        {"name": "block", "mesh": "block", "position": [5, 0.1, 7]},
        {"name": "step", "mesh": "block", "type": "static", "position": [5, -0.9, 5], "collision": {"mode": "mesh"}},
    ],
    "joints": [{"type": "ball", "body_a": "b0", "body_b": "b1", "anchor": [5, 1.5, 5]}],
    "prefabs": [{"name": "box", "bodies": [crate("box", 0, 0)]}],
}
BULKY_SCENE = {"bodies": [{"type": "static", "user_data": "x" * 64000}] * 250}
QUERIES = [
    {"raycast": {"origin": [5, 20, 5], "direction": [0, -1, 0]}},
    {"overlap": {"shape": {"sphere": {"radius": 9}}}},
    {"get_body": {"body": "crate"}},
]


def succeed(reply):
    assert kind(reply) not in {"error", "stream_end"}, reply
    return reply


def ask(session, **fields):
    """The reply, past whatever is streamed before it."""
    request_id = session.send(**fields)
    while (reply := succeed(session.receive())).request_id != request_id:
        pass
    return reply


class Visit:
    """One world's share of the work. Every errand but `upload` needs the world to be there, and paused."""

    def __init__(self, server, world):
        self.server, self.world, self.path = server, world, f"/v1/worlds/{world}"

    def call(self, method, route, body=None):
        return self.server.call(method, self.path + route, body)

    def download(self, route):
        response = self.server.request("GET", self.path + route)
        assert response.status == 200, response.body
        return response.body

    def command(self, *commands):
        return self.server.commands(self.world, *commands)

    def join(self, session, token=SECRET, **terms):
        succeed(session.hello(token))
        ask(session, world=self.world, subscribe=terms)
        return session

    def upload(self):
        self.server.put(self.world, SCENE)

    def cook(self):
        """The comment makes it a file that the cache has not seen."""
        self.call("PUT", "/assets/rock?mode=hull", f"# {uuid.uuid4()}\n{TETRAHEDRON}")
        self.command({"create_body": {"mesh": "rock", "position": [9, 1, 0]}})
        self.command({"create_body": {"mesh": "block", "position": [9, 1, 3], "collision": {"mode": "sphere"}}})

    def change(self):
        self.command(
            {"create_body": ball("new", (2, 3, 2))},
            {"spawn": {"prefab": "box", "name": "spawned", "position": [2, 1, 2]}},
            {"create_joint": {"type": "hinge", "body_a": "new", "body_b": "spawned", "axis": [0, 0, 1]}},
            {"update_body": {"body": "new", "tags": ["loose"], "colliders": [{"box": {"half_extents": [0.3] * 3}}]}},
            {"apply_radial_impulse": {"point": [5, 0, 5], "radius": 4, "impulse": 300}},
            {"step": {"ticks": 3}},
            *QUERIES,
            {"remove_body": {"body": "new"}},
            {"remove_body": {"body": "spawned"}},
        )

    def step(self):
        keyed = {"commands": QUERIES, "idempotency_key": str(uuid.uuid4())}
        first, again = (self.call("POST", "/step?ticks=30&events=hit", keyed) for _ in range(2))
        assert first == again
        self.command({"raycast": QUERIES[0]["raycast"] | {"at_tick": first["tick"] - 5}})

    def subscribe(self):
        with ExitStack() as stack:
            plain = self.join(stack.enter_context(Tcp(self.server)), events=EVENTS)
            near = {"around_body_id": 2, "radius": 9}
            compact = self.join(stack.enter_context(WebSocket(self.server)), encoding="COMPACT", interest=near)
            authorization = {"Authorization": f"Bearer {SECRET}"}
            text = stack.enter_context(WebSocket(self.server, f"{self.path}/stream?encoding=json", authorization))
            self.command({"spawn": {"prefab": "box", "position": [1, 1, 3]}})
            tick = self.server.step(self.world, 5)["tick"]
            for session in (plain, compact):
                while succeed(session.receive()).snapshot.tick < tick:
                    pass
            assert text.read_frame()[0] == TEXT

    def recall(self):
        tick = self.server.step(self.world, 10)["tick"] - 5
        self.call("GET", "/history")
        then = self.call("GET", f"/state?tick={tick}")
        copy = Visit(self.server, f"{self.world}-copy")
        self.call("POST", f"/fork?name={copy.world}&tick={tick}")
        assert copy.call("GET", "/state")["hash"] == then["hash"]
        copy.delete()
        self.call("POST", f"/rewind?tick={tick}")

    def export(self):
        for route in ("/scene", "/scene?format=tumble", "/scene?format=glb"):
            self.download(route)
        copy = Visit(self.server, f"{self.world}-copy")
        for route in ("/checkpoint", "/recording"):
            copy.call("PUT", "?paused=true", self.download(route))
            self.server.step(copy.world)
        copy.delete()

    def play(self, ticks=6):
        """A player by UDP, a spectator and the rules, on a running world."""
        with ExitStack() as stack:
            rules = self.join(stack.enter_context(Tcp(self.server)), self.token("role=rules"), events=["PLAYER_JOINED"])
            watcher = self.join(stack.enter_context(WebSocket(self.server)), self.token("role=spectator"), budget=9000)
            name = uuid.uuid4().hex
            self.command({"update_body": {"body": "ann", "owner": name}}, {"resume": {}})
            player = stack.enter_context(Attendee(self.server, self.token(f"role=player&player={name}&radius=30")))
            channel = Channel(ask(player, open_udp={}).udp_channel)
            ask(player, subscribe={"encoding": "COMPACT"})
            self.walk(player, stack.enter_context(socket.socket(type=socket.SOCK_DGRAM)), channel, ticks)
            player.write(player.frame(encode(inputs=inputs({2**20: [], 0: [{"pause": {}}]}))))
            ask(player, send_message={"data": b"hello"})
            ask(rules, send_message={"data": b"welcome"})
            ask(watcher, commands=batch(*QUERIES))
            ask(rules, remove_player={"player": name})
            ask(rules, commands=batch({"pause": {}}))

    def walk(self, player, way, channel, ticks):
        """Knocks again whenever the server is silent, as a client must."""
        way.connect(("127.0.0.1", self.server.game_port))
        way.settimeout(0.25)
        fields = {"challenge": bytes(8)}
        for _ in range(4 * PATIENCE + ticks):
            way.send(channel.seal(**fields))
            try:
                datagram = channel.open(way.recv(2000))
            except TimeoutError:
                ask(player, ping={})
                fields.setdefault("challenge", bytes(8))
                continue
            if datagram.challenge:
                fields = {"challenge": datagram.challenge}
            elif (ticks := ticks - 1) == 0:
                return
            else:
                commands = [walk("ann", 2, jump=True), {"drive_vehicle": {"body": "car", "throttle": 1}}]
                stamped = inputs({datagram.snapshot.tick + 1: commands})
                fields = {"receipt": {"newest": datagram.sequence}, "inputs": stamped}
        raise TimeoutError("no snapshots came by UDP")

    def token(self, terms):
        return self.call("POST", f"/tokens?{terms}")["token"]

    def blunder(self):
        """Clients that are refused, and clients that leave in the middle."""
        assert self.server.request("PUT", self.path, TETRAHEDRON + "f 1 2 9\n").status == 400
        assert self.server.request("POST", f"{self.path}/commands", {"commands": [{"get_body": {}}]}).status == 400
        assert self.server.request("GET", self.path + "/state", headers={"Authorization": "Bearer ?"}).status == 401
        with Peer(self.server.port) as peer:
            peer.write(f"PUT {self.path} HTTP/1.0\r\nAuthorization: Bearer {SECRET}\r\n".encode())
            peer.write(b"Content-Length: 99999\r\n\r\n" + bytes(50000))
        with Tcp(self.server) as session:
            succeed(self.join(session).receive())
            session.send(world=self.world, get_recording={})
            session.write(session.frame(bytes(50000))[:-1])

    def survey(self):
        self.server.call("GET", "/v1/worlds")
        assert self.server.request("GET", "/metrics").status == 200

    def delete(self):
        self.call("DELETE", "")


# In an order in which they may follow one another.
ERRANDS = [
    Visit.upload,
    Visit.cook,
    Visit.change,
    Visit.step,
    Visit.subscribe,
    Visit.recall,
    Visit.export,
    Visit.play,
    Visit.blunder,
    Visit.survey,
    Visit.delete,
]
