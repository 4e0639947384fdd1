"""A small game for the tests of players: its world, and sessions that are written from docs/players.md alone."""

from google.protobuf import json_format
from harness import GROUND, TestCase
from sessions import Tcp, encode, kind
from tumble.v1 import player_pb2

SECRET = "the admin's token, which is long enough to sign with"


def avatar(name, z):
    return {"name": name, "owner": name, "position": [0, 0, z], "character": {"max_speed": 6}, "hand": {}}


def crate(name, x, z, **more):
    box = {"box": {"half_extents": [0.2] * 3}, "density": 100, **more}
    return {"name": name, "position": [x, 0.2, z], "colliders": [box]}


def car(owner):
    wheels = [{"position": [x, -0.3, z], "drive_torque": 300} for x in (-0.8, 0.8) for z in (-1.2, 1.2)]
    chassis = {"colliders": [{"box": {"half_extents": [0.8, 0.2, 1.6]}}], "mass": 800}
    return {"name": "car", "owner": owner, "position": [-20, 0.65, 0], "vehicle": {"wheels": wheels}, **chassis}


ARENA = {"bodies": [GROUND, avatar("ann", 0), avatar("bob", 10), crate("crate", 0, 1.5), car("ann")]}


def walk(body, speed, **more):
    return {"drive_character": {"body": body, "velocity": [speed, 0, 0], **more}}


def inputs(stamped, epoch=0):
    """Inputs from a list of commands for each stamp."""
    listed = [{"tick": tick, "commands": commands} for tick, commands in stamped.items()]
    return json_format.ParseDict({"epoch": epoch, "inputs": listed}, player_pb2.Inputs())


class Attendee(Tcp):
    """A session that keeps its stream's messages in `heard` while it waits for replies."""

    def __init__(self, server, token, replaces=b"", **options):
        super().__init__(server, **options)
        self.heard = []
        self.greeting = self.call(hello={"protocol_version": 1, "token": token, "replaces": replaces})

    def ask(self, **fields):
        request_id = self.send(world="demo", **fields)
        while (message := self.receive()).request_id != request_id:
            self.heard.append(message)
        return message

    def join(self, **terms):
        reply = self.ask(subscribe=terms)
        assert kind(reply) == "done", reply
        self.epoch = self.until("stream_start").stream_start.world.epoch
        self.opening = self.until("snapshot").snapshot
        return self

    def play(self, stamped, epoch=None):
        """Returns once the server has them."""
        self.write(self.frame(encode(inputs=inputs(stamped, self.epoch if epoch is None else epoch))))
        self.ask(ping={})

    def take(self, wanted=None):
        """All that the server has sent so far, or only the content of one kind."""
        self.ask(ping={})
        heard, self.heard = self.heard, []
        return [getattr(message, wanted) for message in heard if kind(message) == wanted] if wanted else heard

    def status(self):
        return self.take("snapshot")[-1].player

    def last_words(self):
        """The reason in its StreamEnd, and the error that closes the session."""
        reason, error = self.until("stream_end").stream_end.reason, self.receive().error
        assert self.is_closed()
        return reason, error


class GameCase(TestCase):
    def setUp(self):
        self.start()

    def start(self, *flags):
        self.server = self.serve(*flags, token=SECRET)
        self.server.put("demo", ARENA)

    def connect(self, token=SECRET, **options):
        return self.enterContext(Attendee(self.server, token, **options))

    def token(self, role, player="", **more):
        with Attendee(self.server, SECRET) as admin:
            return admin.ask(mint_token={"role": role, "player": player, **more}).token.token

    def player(self, name, **terms):
        return self.connect(self.token("PLAYER", name)).join(**terms)

    def rules(self, **terms):
        return self.connect(self.token("RULES")).join(**terms)

    def command(self, *commands):
        return self.server.commands("demo", *commands)

    def step(self, ticks=1):
        """The bodies by name."""
        return {body["name"]: body for body in self.server.step("demo", ticks)["bodies"]}

    def holder_of(self, body):
        return self.command({"get_body": {"body": body}})["results"][0]["body"].get("holder_id")

    def present(self):
        return [player["name"] for player in self.server.call("GET", "/v1/worlds/demo/players")["players"]]
