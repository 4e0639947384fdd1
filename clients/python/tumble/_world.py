"""One world of a server."""

import uuid
from collections.abc import Iterable, Mapping
from typing import Any

from numpy.typing import ArrayLike

from tumble import _files
from tumble._connection import Connection, Progress, TumbleError
from tumble._messages import Command, build, build_request
from tumble._mirror import Subscription
from tumble._state import State, Trajectory
from tumble.v1 import command_pb2
from tumble.v1.query_pb2 import Hit
from tumble.v1.scene_pb2 import Scene
from tumble.v1.session_pb2 import AssetInfo, ClientMessage, ServerMessage, StepWorld


def unused_name() -> str:
    return f"python-{uuid.uuid4().hex}"


class World:
    """A handle, which holds none of the world's state. Leaving a `with` block deletes the world."""

    def __init__(self, connection: Connection, name: str) -> None:
        self._connection = connection
        self.name = name

    def __repr__(self) -> str:
        return f"World({self.name!r})"

    def __enter__(self) -> "World":
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self.delete()
        except TumbleError as error:
            if error.code not in ("not_found", "disconnected"):
                raise

    def _ask(self, progress: Progress | None = None, **request: object) -> ServerMessage:
        return self._connection.ask(build_request(self.name, **request), progress)

    def apply(self, *commands: Command, idempotency_key: str = "") -> command_pb2.BatchResult:
        """Applies the commands between two ticks, all or none, and gives a result for each."""
        return self._ask(commands={"commands": commands, "idempotency_key": idempotency_key}).results

    def query(self, command: Command) -> list[Hit]:
        """What a raycast, shape_cast, overlap or closest_point finds, nearest first."""
        result = self.apply(command).results[0]
        return [result.hit] if result.HasField("hit") else list(result.all.hits)

    def raycast(self, origin: ArrayLike, direction: ArrayLike, **fields: object) -> Hit | None:
        """The nearest hit, if there is any."""
        hits = self.query({"raycast": {"origin": origin, "direction": direction, **fields}})
        return hits[0] if hits else None

    def step(
        self, ticks: int = 1, commands: Iterable[Command] = (), *, events: Iterable[str] = (), idempotency_key: str = ""
    ) -> State:
        """Applies the commands and advances a paused world, in one round trip. `events` are the kinds to report."""
        request = {"ticks": ticks, "commands": commands, "events": events, "idempotency_key": idempotency_key}
        return State(self._ask(step_world=request).state)

    def record(
        self, ticks: int, commands: Iterable[Command] = (), *, every: int = 1, bodies: Iterable[str | int] | None = None
    ) -> Trajectory:
        """As `step`, with a sample once the commands are applied, after each `every` ticks, and at the end."""
        if ticks < 0 or every < 1:
            raise ValueError("ticks must be at least 0, and every at least 1")
        starts = range(0, ticks, every)
        path = Trajectory(self.step(0, commands), bodies, len(starts) + 1)
        steps = (ClientMessage(world=self.name, step_world=StepWorld(ticks=min(every, ticks - at))) for at in starts)
        self._connection.ask_each(steps, lambda reply: path._add(State(reply.state)))
        return path

    def state(self) -> State:
        return State(self._ask(get_state={}).state)

    def scene(self) -> Scene:
        """The world as it is now, with its colliders as the engine has them."""
        return self._ask(get_scene={}).scene

    def checkpoint(self) -> bytes:
        """A file that `Client.upload` restores exactly, on any server."""
        return self._ask(get_checkpoint={}).checkpoint.file

    def rewind(self, tick: int | None = None) -> None:
        """Goes back to how it was uploaded or forked, or to a tick that the server retains."""
        self._ask(rewind_world={"tick": tick})

    def fork(self, name: str | None = None, *, tick: int | None = None) -> "World":
        """A new world on the same server: an exact copy of this one as it is now, or as it was at `tick`."""
        name = self._ask(fork_world={"name": name or unused_name(), "tick": tick}).world_info.name
        if (owner := self._connection.to_owner(self.name)) is not self._connection:
            self._connection.follow(name, owner.endpoint)
        return World(self._connection, name)

    def put_asset(
        self, name: str, source: _files.Source, *, progress: Progress | None = None, **options: object
    ) -> AssetInfo:
        """Cooks a file into a mesh for commands to make bodies from. `options` are import options."""
        file, file_name = _files.pack(source)
        request = {"name": name, "file": file, "file_name": file_name, "options": options}
        return self._ask(progress, put_asset=request).asset_info

    def subscribe(
        self,
        *,
        events: Iterable[str] = (),
        rate: float | None = None,
        velocities: bool = False,
        interest: Mapping[str, Any] | None = None,
        hold: float | None = None,
    ) -> Subscription:
        """With `hold`, a running world waits up to that many seconds after each tick for `Subscription.answer`."""
        terms = {"events": events, "rate": rate, "velocities": velocities, "interest": interest, "hold": hold}
        return Subscription(
            self._connection.to_owner(self.name).endpoint, build(ClientMessage, world=self.name, subscribe=terms)
        )

    def mint_token(
        self,
        role: str = "spectator",
        player: str = "",
        *,
        seconds: int | None = None,
        layers: int | None = None,
        radius: float | None = None,
    ) -> str:
        """Signs a token for this world, for the role "spectator", "player" or "rules". Only the admin may."""
        terms = {"role": role, "player": player, "seconds": seconds, "layers": layers, "radius": radius}
        return self._ask(mint_token=terms).token.token

    def players(self) -> list[str]:
        """The names of those who have joined and not left, in order."""
        return [player.name for player in self._ask(list_players={}).players.players]

    def remove_player(self, player: str, reason: str = "") -> None:
        """Ends the player's session, and refuses the tokens that it has been given so far."""
        self._ask(remove_player={"player": player, "reason": reason})

    def send_message(self, data: bytes, recipients: Iterable[str] | None = None) -> None:
        """Sends a message to the players with those names, or else to every player and spectator."""
        names = None if recipients is None else [recipients] if isinstance(recipients, str) else list(recipients)
        if names != []:
            self._ask(send_message={"data": data, "recipients": names})

    def delete(self) -> None:
        self._ask(delete_world={})
