"""Protobuf sessions over raw sockets, for the server's tests. They share no code with the server or its clients."""

import base64
import ctypes
import ctypes.util
import hashlib
import http.client
import json
import os
import socket
import struct

from google.protobuf import json_format
from harness import PATIENCE, Response
from tumble.v1 import datagram_pb2, session_pb2

TEXT, BINARY, CLOSE, PING, PONG = 1, 2, 8, 9, 10
SODIUM = ctypes.CDLL(ctypes.util.find_library("sodium"))


def varint(value):
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + varint(value >> 7)


def kind(message):
    return message.WhichOneof("content")


def encode(**fields):
    return session_pb2.ClientMessage(**fields).SerializeToString()


class Peer:
    """A plain socket on loopback."""

    def __init__(self, port, receive_buffer=None):
        self.socket = socket.socket()
        self.socket.settimeout(PATIENCE)
        if receive_buffer:
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, receive_buffer)
        self.socket.connect(("127.0.0.1", port))
        self.input = self.socket.makefile("rb")
        self.write = self.socket.sendall

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.input.close()
        self.socket.close()

    def is_closed(self):
        return self.input.read(1) == b""

    def response(self, has_body=True):
        status = int(self.input.readline().split()[1])
        headers = http.client.parse_headers(self.input)
        return Response(status, headers, self.input.read(int(headers.get("Content-Length", 0))) if has_body else b"")


class Session(Peer):
    last_id = 0

    def send(self, **fields):
        self.last_id += 1
        self.write(self.frame(encode(request_id=self.last_id, **fields)))
        return self.last_id

    def receive(self):
        return session_pb2.ServerMessage.FromString(self.payload())

    def call(self, **fields):
        """Sends a request, and returns the next message, which must be its reply."""
        request_id = self.send(**fields)
        reply = self.receive()
        assert reply.request_id == request_id, reply
        return reply

    def hello(self, token=""):
        return self.call(hello={"protocol_version": 1, "token": token})

    def upload(self, world, scene, **fields):
        return self.call(world=world, put_world={"file": json.dumps(scene).encode(), **fields})

    def until(self, wanted):
        while kind(message := self.receive()) != wanted:
            pass
        return message


class Tcp(Session):
    def __init__(self, server, **options):
        super().__init__(server.game_port, **options)

    def frame(self, payload):
        return varint(len(payload)) + payload

    def payload(self):
        size = shift = 0
        while (byte := self.input.read(1)[0]) & 0x80:
            size, shift = size | (byte & 0x7F) << shift, shift + 7
        return self.input.read(size | byte << shift)


class WebSocket(Session):
    """By RFC 6455, with the freedom to break it. `handshake` is the server's response."""

    def __init__(self, server, path="/v1/session", headers=None, **options):
        super().__init__(server.port, **options)
        key = base64.b64encode(os.urandom(16)).decode()
        fields = {"Host": f"127.0.0.1:{server.port}", "Connection": "keep-alive, Upgrade", "Upgrade": "websocket"}
        fields |= {"Sec-WebSocket-Key": key, "Sec-WebSocket-Version": "13"} | (headers or {})
        lines = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
        self.write(f"GET {path} HTTP/1.1\r\n{lines}\r\n".encode())
        self.handshake = self.response()
        if self.handshake.status == 101:
            proof = hashlib.sha1(f"{key}258EAFA5-E914-47DA-95CA-C5AB0DC85B11".encode()).digest()
            assert self.handshake.headers["Sec-WebSocket-Accept"] == base64.b64encode(proof).decode()

    def frame(self, payload, opcode=BINARY, final=True, claimed_size=None):
        size = claimed_size or len(payload)
        if size < 126:
            length = bytes([0x80 | size])
        else:
            length = struct.pack(">BH", 0xFE, size) if size < 1 << 16 else struct.pack(">BQ", 0xFF, size)
        return bytes([final << 7 | opcode]) + length + bytes(4) + payload

    def read_frame(self):
        first, size = self.input.read(2)
        if size >= 126:
            size = int.from_bytes(self.input.read(2 if size == 126 else 8), "big")
        return first & 0x0F, self.input.read(size)

    def payload(self):
        opcode, payload = self.read_frame()
        assert opcode == BINARY, (opcode, payload)
        return payload

    def close_status(self):
        opcode, payload = self.read_frame()
        assert opcode == CLOSE, (opcode, payload)
        return int.from_bytes(payload[:2], "big")


class Channel:
    """Seals and opens the datagrams of a UdpChannel."""

    def __init__(self, offer):
        self.offer, self.sent = offer, 0

    def seal(self, **fields):
        self.sent += 1
        head = self.offer.id + self.sent.to_bytes(8, "little")
        text = datagram_pb2.ClientDatagram(**fields).SerializeToString()
        sealed = ctypes.create_string_buffer(len(text) + 16)
        size, head_size, nonce = ctypes.c_uint64(len(text)), ctypes.c_uint64(16), bytes(4) + head[8:]
        encrypt = SODIUM.crypto_aead_chacha20poly1305_ietf_encrypt
        encrypt(sealed, None, text, size, head, head_size, None, nonce, self.offer.key)
        return head + sealed.raw

    def open(self, data):
        text = ctypes.create_string_buffer(len(data) - 32)
        size, head_size, nonce = ctypes.c_uint64(len(data) - 16), ctypes.c_uint64(16), b"\1\0\0\0" + data[8:16]
        decrypt = SODIUM.crypto_aead_chacha20poly1305_ietf_decrypt
        assert decrypt(text, None, None, data[16:], size, data, head_size, nonce, self.offer.key) == 0
        return datagram_pb2.ServerDatagram.FromString(text.raw)


def batch(*commands):
    """A CommandBatch from its JSON form."""
    return json_format.ParseDict({"commands": list(commands)}, session_pb2.ClientMessage().commands)


class Mirror:
    """What a subscriber holds: each body's position and rotation, and each joint, by id."""

    def __init__(self, session):
        self.session = session
        self.poses, self.tick, self.epoch, self.starts = {}, None, None, 0
        self.joints = {}

    def take(self):
        message = self.session.receive()
        if kind(message) == "stream_start":
            self.poses = {body.id: None for body in message.stream_start.scene.bodies}
            self.joints = {joint.id: joint for joint in message.stream_start.scene.joints}
            self.tick, self.epoch, self.starts = None, message.stream_start.world.epoch, self.starts + 1
        elif kind(message) == "snapshot":
            self._apply(message.snapshot)
        return message

    def _apply(self, snapshot):
        for change in snapshot.changes:
            what = change.WhichOneof("kind")
            value = getattr(change, what)
            if what in ("body_created", "body_entered", "body_updated"):
                assert (value.id in self.poses) == (what == "body_updated")
                self.poses[value.id] = (*(value.position or (0, 0, 0)), *(value.rotation or (0, 0, 0, 1)))
            elif what in ("joint_created", "joint_updated"):
                assert (value.id in self.joints) == (what == "joint_updated")
                assert {value.body_a_id, value.body_b_id} - {0} <= self.poses.keys()
                self.joints[value.id] = value
            elif what != "mesh_added":
                del (self.poses if what in ("body_removed", "body_left") else self.joints)[value]
        for pose in snapshot.bodies:
            assert pose.id in self.poses
            self.poses[pose.id] = (*pose.position, *pose.rotation)
        self.tick = snapshot.tick

    def reach(self, tick):
        while self.tick is None or self.tick < tick:
            self.take()
        return self.poses


def poses_of(state):
    """The same form as a Mirror's, from State as JSON."""
    return {
        body["id"]: struct.unpack("7f", struct.pack("7f", *body["position"], *body["rotation"]))
        for body in state["bodies"]
    }
