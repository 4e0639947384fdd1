"""One session over TCP: messages behind their lengths, and replies matched to requests."""

import collections
import socket
import threading
import time
import urllib.parse
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from google.protobuf.message import DecodeError

from tumble.v1.fleet_pb2 import Node
from tumble.v1.session_pb2 import ClientMessage, Hello, ServerMessage

PROTOCOL_VERSION = 1
LARGEST_MESSAGE = 2**31 - 1  # protobuf's own limit
CONNECT_SECONDS = 30.0
REQUESTS_IN_FLIGHT = 32  # the server stops reading at 64
MOST_MOVES = 16  # a longer trail of nodes, each pointing to the next, is taken for a loop

Progress = Callable[[float], object]


class TumbleError(Exception):
    """`code` is one of the protocol's, such as "not_found", or "disconnected" if the server is out of reach."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


class _MovedError(TumbleError):
    """The request was not applied."""

    node: Node


@dataclass(frozen=True)
class Endpoint:
    host: str
    port: int
    token: str = field(repr=False)
    timeout: float | None

    def at(self, node: Node) -> "Endpoint":
        address = urllib.parse.urlsplit(node.game_url)
        return replace(self, host=address.hostname or "", port=address.port or 0)


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _varint(number >> 7)


class Connection:
    """Threads may share one, and take turns. A timeout or Ctrl+C while it waits for a reply leaves it usable.

    A world that has moved to another node gets a connection of its own, which this one uses for it and closes.
    """

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self._unread = bytearray()
        self._stream: collections.deque[ServerMessage] = collections.deque()  # what came while a reply was awaited
        self._last_id = 0
        self._elsewhere: dict[str, Connection] = {}
        self._turn = threading.RLock()
        patience = CONNECT_SECONDS if endpoint.timeout is None else endpoint.timeout
        try:
            self._socket = socket.create_connection((endpoint.host, endpoint.port), patience)
        except OSError as error:
            raise self._fault(error.strerror or str(error)) from None
        try:
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            hello = self._send(ClientMessage(hello=Hello(protocol_version=PROTOCOL_VERSION, token=endpoint.token)))
            self.server_version: str = self._reply_to(hello, patience).welcome.server_version
        except BaseException as error:
            self.close()
            if isinstance(error, TumbleError) and error.code == "disconnected":
                raise self._fault("there was no welcome; is this the server's game port?") from None
            raise

    def close(self) -> None:
        self._socket.close()
        for connection in list(self._elsewhere.values()):
            connection.close()

    def to_owner(self, world: str) -> "Connection":
        return self._elsewhere.get(world, self)

    def follow(self, world: str, endpoint: Endpoint) -> None:
        with self._turn:
            before = self._elsewhere.get(world)
            self._elsewhere[world] = Connection(endpoint)
            if before:
                before.close()

    def ask(self, request: ClientMessage, progress: Progress | None = None) -> ServerMessage:
        request.progress = progress is not None
        with self._turn:
            self.to_owner(request.world)._send(request)
            return self._answer_oldest(collections.deque([request]), progress)

    def ask_each(self, requests: Iterable[ClientMessage], take: Callable[[ServerMessage], object]) -> None:
        """Sends small requests about one world ahead of their replies, so that the round trips overlap."""
        waiting: collections.deque[ClientMessage] = collections.deque()
        with self._turn:
            for request in requests:
                self.to_owner(request.world)._send(request)
                waiting.append(request)
                if len(waiting) == REQUESTS_IN_FLIGHT:
                    take(self._answer_oldest(waiting))
            while waiting:
                take(self._answer_oldest(waiting))

    def _answer_oldest(
        self, waiting: collections.deque[ClientMessage], progress: Progress | None = None
    ) -> ServerMessage:
        """If the world has moved, it applied none of the requests that are waiting, and all go after it."""
        world = waiting[0].world
        for _ in range(MOST_MOVES):
            try:
                reply = self.to_owner(world)._reply_to(waiting[0].request_id, self.endpoint.timeout, progress)
            except _MovedError as moved:
                self.follow(world, self.endpoint.at(moved.node))
                for request in waiting:
                    self.to_owner(world)._send(request)
            else:
                waiting.popleft()
                return reply
        raise TumbleError(
            "moved", f'world "{world}" was not at any of the {MOST_MOVES} nodes that it was said to be at'
        )

    def receive(self, timeout: float | None) -> ServerMessage:
        return self._stream.popleft() if self._stream else self._read(timeout)

    def _read(self, timeout: float | None) -> ServerMessage:
        deadline = None if timeout is None else time.monotonic() + timeout
        while (message := self._take_message()) is None:
            try:
                self._socket.settimeout(None if deadline is None else max(deadline - time.monotonic(), 0))
                piece = self._socket.recv(1 << 16)
            except (TimeoutError, BlockingIOError):
                raise TimeoutError(f"the server sent no message within {timeout} s") from None
            except OSError as error:
                raise self._lost(error.strerror) from None
            if not piece:
                raise self._lost("the server closed the connection")
            self._unread += piece
        return message

    def _fault(self, cause: str | None) -> TumbleError:
        return TumbleError("disconnected", f"{self.endpoint.host}:{self.endpoint.port}: {cause}")

    def _lost(self, cause: str | None) -> TumbleError:
        cause = "the connection is closed" if self._socket.fileno() < 0 else cause
        self._socket.close()  # the worlds that have moved are none the worse
        return self._fault(cause)

    def _send(self, request: ClientMessage) -> int:
        request.request_id = self._last_id = self._last_id % 0xFFFFFFFF + 1
        content = request.SerializeToString()
        try:
            self._socket.settimeout(self.endpoint.timeout)
            self._socket.sendall(_varint(len(content)) + content)
        except ConnectionError:
            pass  # the server may have said why it hung up, as it does of a message that is too large
        except OSError as error:
            raise self._lost(error.strerror or str(error)) from None
        except BaseException:
            self.close()  # nothing can follow half a message
            raise
        return self._last_id

    def _reply_to(self, request_id: int, timeout: float | None, progress: Progress | None = None) -> ServerMessage:
        """Passes over the replies to earlier requests, for which nobody waits any more."""
        while True:
            message = self._read(timeout)
            if message.error.HasField("moved_to") and message.request_id == request_id:
                moved = _MovedError(message.error.code, message.error.message)
                moved.node = message.error.moved_to
                raise moved
            if message.HasField("error") and message.request_id in (0, request_id):
                raise TumbleError(message.error.code, message.error.message)
            if message.request_id == request_id and not message.HasField("progress"):
                return message
            if message.request_id == request_id and progress:
                progress(message.progress.share)
            elif message.request_id == 0:
                self._stream.append(message)

    def _take_message(self) -> ServerMessage | None:
        size = 0
        for index, byte in enumerate(self._unread[:6]):
            size |= (byte & 0x7F) << 7 * index
            if size > LARGEST_MESSAGE or index == 5:
                raise self._lost("the server sent something that is not a message")
            if byte < 0x80:
                return self._cut_message(index + 1, index + 1 + size)
        return None

    def _cut_message(self, start: int, end: int) -> ServerMessage | None:
        if len(self._unread) < end:
            return None
        try:
            message: ServerMessage = ServerMessage.FromString(bytes(self._unread[start:end]))
        except DecodeError:
            raise self._lost("the server sent something that is not a message") from None
        del self._unread[:end]
        return message
