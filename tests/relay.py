"""A bad network on loopback: it relays TCP and UDP from one port to a server's game port.

    with Relay(game_port, Weather(delay=0.05, loss=0.05)) as relay:
        ...  # point clients at relay.port

Set `relay.weather` at any time. TCP is delayed too, but stays whole and in order.
"""

import asyncio
import random
import socket
import threading
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from typing import Any, Self

HOST = "127.0.0.1"


@dataclass(frozen=True)
class Weather:
    """What befalls traffic, in each direction."""

    delay: float = 0  # seconds
    jitter: float = 0  # up to this many more, which reorders datagrams
    loss: float = 0  # the share of datagrams that vanish
    duplication: float = 0  # the share that come twice
    largest: int = 65535  # bytes; a larger datagram vanishes


@dataclass
class Traffic:
    """What has been sent one way, before the weather."""

    stream_bytes: int = 0
    datagram_bytes: int = 0
    datagrams: int = 0
    largest_datagram: int = 0


def bind_both() -> tuple[socket.socket, socket.socket]:
    """A TCP and a UDP socket with the same free port."""
    while True:
        stream, datagrams = socket.socket(), socket.socket(type=socket.SOCK_DGRAM)
        stream.bind((HOST, 0))
        try:
            datagrams.bind(stream.getsockname())
        except OSError:
            stream.close()
            datagrams.close()
        else:
            return stream, datagrams


class Relay:
    """It runs in a thread of its own, within a `with` block."""

    def __init__(self, server_port: int, weather: Weather | None = None, seed: int = 1) -> None:
        self.server_port = server_port
        self.weather = weather or Weather()
        self.up, self.down = Traffic(), Traffic()  # to the server, and from it
        self.connections = 0
        self._random = random.Random(seed)
        self._listener, self._front = bind_both()
        self.port: int = self._listener.getsockname()[1]
        self._backs: dict[tuple[str, int], socket.socket] = {}
        self._clients: list[asyncio.StreamWriter] = []
        self._writers: list[asyncio.StreamWriter] = []
        self._silent: set[asyncio.StreamWriter] = set()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        self._run(self._start())
        return self

    def __exit__(self, *_: object) -> None:
        self._run(self._stop())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def silence(self) -> None:
        """Makes the present TCP connections carry nothing more, not even their closing."""
        self._call(lambda: self._silent.update(self._writers))

    def cut(self) -> None:
        """Closes the clients' ends of the present TCP connections. The server's are left half open."""
        self.silence()
        for client in [client for client in self._clients if not client.is_closing()]:
            self._call(client.transport.abort)

    def move(self) -> None:
        """Gives the clients' datagrams new source ports, as a NAT does when it forgets them."""
        self._call(self._close_backs)

    def _run(self, work: Coroutine[Any, Any, None]) -> None:
        asyncio.run_coroutine_threadsafe(work, self._loop).result()

    def _call(self, action: Callable[[], object]) -> None:
        async def work() -> None:
            action()

        self._run(work())

    async def _start(self) -> None:
        self._server = await asyncio.start_server(self._accept, sock=self._listener)
        self._watch(self._front, self._send_up)

    async def _stop(self) -> None:
        self._server.close()
        self._close_backs()
        self._loop.remove_reader(self._front)
        self._front.close()
        for writer in self._writers:
            writer.transport.abort()
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()}, return_exceptions=True)

    def _latency(self) -> float:
        return self.weather.delay + self._random.uniform(0, self.weather.jitter)

    async def _accept(self, from_client: asyncio.StreamReader, client: asyncio.StreamWriter) -> None:
        self.connections += 1
        self._clients.append(client)
        self._writers.append(client)
        client.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        try:
            from_server, server = await asyncio.open_connection(HOST, self.server_port)
        except OSError:
            client.close()
            return
        self._writers.append(server)
        if client.is_closing():
            server.close()
        await asyncio.gather(self._pump(from_client, server, self.up), self._pump(from_server, client, self.down))

    async def _pump(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, traffic: Traffic) -> None:
        def deliver(data: bytes) -> None:
            if writer not in self._silent and not writer.is_closing():
                writer.write(data) if data else writer.close()

        due, data = 0.0, None
        while data != b"":
            try:
                data = await reader.read(1 << 16)
            except OSError:
                data = b""
            traffic.stream_bytes += len(data)
            due = max(due + 1e-6, self._loop.time() + self._latency())
            self._loop.call_at(due, deliver, data)

    def _watch(self, source: socket.socket, take: Callable[[bytes, tuple[str, int]], None]) -> None:
        source.setblocking(False)
        source.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 22)
        self._loop.add_reader(source, lambda: take(*source.recvfrom(1 << 16)))

    def _close_backs(self) -> None:
        for back in self._backs.values():
            self._loop.remove_reader(back)
            back.close()
        self._backs.clear()

    def _send_up(self, data: bytes, client: tuple[str, int]) -> None:
        if client not in self._backs:
            back = self._backs[client] = socket.socket(type=socket.SOCK_DGRAM)
            back.bind((HOST, 0))
            self._watch(back, lambda answer, _: self._forward(answer, self._front, client, self.down))
        self._forward(data, self._backs[client], (HOST, self.server_port), self.up)

    def _forward(self, data: bytes, way: socket.socket, to: tuple[str, int], traffic: Traffic) -> None:
        def deliver() -> None:
            if way.fileno() >= 0:
                way.sendto(data, to)

        traffic.datagrams += 1
        traffic.datagram_bytes += len(data)
        traffic.largest_datagram = max(traffic.largest_datagram, len(data))
        if len(data) <= self.weather.largest and self._random.random() >= self.weather.loss:
            for _ in range(1 + (self._random.random() < self.weather.duplication)):
                self._loop.call_later(self._latency(), deliver)
