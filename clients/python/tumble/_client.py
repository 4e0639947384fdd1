"""A session with a server, and the two ways to get one."""

import os
import warnings

from tumble import _files
from tumble._connection import Connection, Endpoint, Progress
from tumble._messages import build
from tumble._server import PrivateServer, Program
from tumble._world import World, unused_name
from tumble.v1.session_pb2 import ClientMessage, ServerMessage, WorldInfo


class Client:
    """Comes from `connect` or `start`. Leaving a `with` block closes it."""

    def __init__(self, endpoint: Endpoint, server: PrivateServer | None = None) -> None:
        self._server = server
        self._connection = Connection(endpoint)
        self.server_version = self._connection.server_version

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Also stops a private server."""
        self._connection.close()
        if self._server:
            self._server.stop()

    def request(self, **fields: object) -> ServerMessage:
        """Sends any ClientMessage, such as `request(world="demo", get_history={})`, and gives the reply."""
        return self._connection.ask(build(ClientMessage, **fields))

    def upload(
        self,
        source: _files.Source,
        name: str | None = None,
        *,
        paused: bool = True,
        progress: Progress | None = None,
        **options: object,
    ) -> World:
        """Creates or replaces a world from a path, a file's content or Scene JSON as a dictionary.

        `options` are import options. `progress` hears what share of the cooking is done.
        """
        file, file_name = _files.pack(source)
        upload = {"file": file, "file_name": file_name, "paused": paused, "options": options}
        request = build(ClientMessage, world=name or unused_name(), put_world=upload)
        for warning in self._connection.ask(request, progress).world_info.warnings:
            warnings.warn(warning, stacklevel=2)
        return self.world(request.world)

    def world(self, name: str) -> World:
        """A handle to a world that the server has."""
        return World(self._connection, name)

    def worlds(self) -> list[WorldInfo]:
        return list(self.request(list_worlds={}).worlds.worlds)


def connect(
    host: str = "127.0.0.1", port: int = 7401, *, token: str | None = None, timeout: float | None = None
) -> Client:
    """Connects to a server's game port. The token defaults to TUMBLE_TOKEN, and `timeout` is for each reply."""
    return Client(Endpoint(host, port, os.environ.get("TUMBLE_TOKEN", "") if token is None else token, timeout))


def start(program: Program = None, *, threads: int | None = None, timeout: float | None = None) -> Client:
    """Starts a private server, which ends with the client or with this process.

    The program defaults to TUMBLE_BIN, or else to `tumble` on PATH.
    """
    server = PrivateServer(program, threads)
    try:
        return Client(Endpoint("127.0.0.1", server.port, server.token, timeout), server)
    except BaseException:
        server.stop()
        raise
