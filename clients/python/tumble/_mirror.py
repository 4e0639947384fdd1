"""A local copy of one world, kept current by its plain stream."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tumble._connection import Connection, Endpoint
from tumble._messages import Command, build_request
from tumble._state import Floats
from tumble.v1.command_pb2 import BatchResult
from tumble.v1.event_pb2 import Event
from tumble.v1.player_pb2 import GameMessage
from tumble.v1.scene_pb2 import Body, Joint, Mesh
from tumble.v1.session_pb2 import ClientMessage, StreamStart
from tumble.v1.state_pb2 import Change, Snapshot


@dataclass(frozen=True, eq=False)
class MirroredBody:
    """The velocities are kept current only if the subscription asks for them."""

    definition: Body
    position: Floats
    rotation: Floats
    linear_velocity: Floats
    angular_velocity: Floats
    sleeping: bool


@dataclass(frozen=True)
class Update:
    """What one snapshot did, by body id, or else a message."""

    tick: int
    reset: bool = False  # all that was held before is forgotten, and every body is in `created`
    created: frozenset[int] = frozenset()
    removed: frozenset[int] = frozenset()
    moved: frozenset[int] = frozenset()  # or fell asleep, or woke
    events: Sequence[Event] = ()
    events_dropped: int = 0
    ticked: bool = False  # it is the first update of its tick
    messages: Sequence[GameMessage] = ()


def _placed(definition: Body, motion: Any, sleeping: bool = False) -> MirroredBody:
    def vector(values: Sequence[float], default: Sequence[float] = (0, 0, 0)) -> Floats:
        return np.array(values or default, np.float32)

    velocities = vector(motion.linear_velocity), vector(motion.angular_velocity)
    return MirroredBody(
        definition, vector(motion.position), vector(motion.rotation, (0, 0, 0, 1)), *velocities, sleeping
    )


class Subscription:
    """Has a connection of its own, which is read only when an update is asked for. It starts with every body."""

    def __init__(self, endpoint: Endpoint, request: ClientMessage) -> None:
        self.tick = 0
        self.epoch = 0
        self.bodies: dict[int, MirroredBody] = {}
        self.joints: dict[int, Joint] = {}
        self.meshes: dict[str, Mesh] = {}
        self.end_reason: str | None = None
        self._start: StreamStart | None = None
        self._world = request.world
        self._request = request
        self._connection = Connection(endpoint)
        try:
            self._subscribe()
            if self.next(endpoint.timeout) and request.subscribe.hold:
                self.answer()  # the caller gets no update for the first tick, which may be held already
        except BaseException:
            self.close()
            raise

    def _subscribe(self) -> None:
        self._connection.ask(self._request)
        self._stream = self._connection.to_owner(self._world)

    def __enter__(self) -> "Subscription":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[Update]:
        while update := self.next():
            yield update

    def __getitem__(self, body: str | int) -> MirroredBody:
        """One body, by its name or its id."""
        if not isinstance(body, str):
            return self.bodies[body]
        for held in self.bodies.values():
            if held.definition.name == body:
                return held
        raise KeyError(f"there is no body {body!r} at tick {self.tick}")

    def close(self) -> None:
        self._connection.close()

    def next(self, timeout: float | None = None) -> Update | None:
        """Waits for a message, or for a snapshot to apply, or raises TimeoutError. None once the stream has ended."""
        while self.end_reason is None:
            message = self._stream.receive(timeout)
            if message.HasField("snapshot"):
                return self._apply(message.snapshot)
            if message.HasField("message"):
                return Update(self.tick, messages=(message.message,))
            if message.HasField("stream_start"):
                self._start = message.stream_start  # kept back, so that nobody sees a scene without its poses
            elif message.stream_end.HasField("moved_to"):
                if self._connection.to_owner(self._world) is self._stream:  # or else an answer has led the way
                    self._connection.follow(self._world, self._connection.endpoint.at(message.stream_end.moved_to))
                self._subscribe()
            elif message.HasField("stream_end"):
                self.end_reason = message.stream_end.reason
                self.close()
        return None

    def answer(self, *commands: Command) -> BatchResult:
        """Applies the commands, and lets a world that holds for this subscription go on from the mirror's tick."""
        request = build_request(self._world, answer_tick={"tick": self.tick, "commands": commands})
        return self._connection.ask(request).results

    def _apply(self, snapshot: Snapshot) -> Update:
        start, self._start = self._start, None
        before = frozenset() if start is not None else frozenset(self.bodies)
        if start is not None:
            self.epoch = start.world.epoch
            self.bodies = {body.id: _placed(body, body) for body in start.scene.bodies}
            self.joints = {joint.id: joint for joint in start.scene.joints}
            self.meshes = {mesh.name: mesh for mesh in start.scene.meshes}
        for change in snapshot.changes:
            self._change(change)
        for pose in snapshot.bodies:
            self.bodies[pose.id] = _placed(self.bodies[pose.id].definition, pose, pose.sleeping)
        ticked = start is not None or snapshot.tick != self.tick
        self.tick = snapshot.tick
        after = frozenset(self.bodies)
        moved = frozenset(pose.id for pose in snapshot.bodies)
        return Update(
            self.tick,
            start is not None,
            after - before,
            before - after,
            moved,
            snapshot.events,
            snapshot.events_dropped,
            ticked,
        )

    def _change(self, change: Change) -> None:
        kind = change.WhichOneof("kind")
        value: Any = getattr(change, kind) if kind else None
        if kind in ("body_created", "body_updated", "body_entered"):
            self.bodies[value.id] = _placed(value, value)
        elif kind in ("body_removed", "body_left"):
            self.bodies.pop(value, None)
        elif kind in ("joint_created", "joint_updated"):
            self.joints[value.id] = value
        elif kind == "joint_removed":
            self.joints.pop(value, None)
        elif kind == "mesh_added":
            self.meshes[value.name] = value
