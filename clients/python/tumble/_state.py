"""A world's state as NumPy arrays, which hold the engine's own 32-bit floats."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tumble.v1 import event_pb2, state_pb2

Floats = NDArray[np.float32]
MOTION_WIDTHS = {"position": 3, "rotation": 4, "linear_velocity": 3, "angular_velocity": 3}


def _column(messages: Iterable[Any], field: str, width: int) -> Floats:
    return np.array([getattr(message, field)[:] for message in messages], np.float32).reshape(-1, width)


@dataclass(frozen=True, eq=False)
class BodyState:
    id: int
    name: str
    position: Floats
    rotation: Floats
    linear_velocity: Floats
    angular_velocity: Floats
    sleeping: bool


class State:
    """Each array has a row for each body, or each joint, by id. It is made when it is first read."""

    def __init__(self, message: state_pb2.State) -> None:
        self.message = message
        self.tick: int = message.tick
        self.hash: str = message.hash

    def __repr__(self) -> str:
        return f"State(tick={self.tick}, hash={self.hash!r}, bodies={len(self.message.bodies)})"

    def __getitem__(self, body: str | int) -> BodyState:
        """One body, by its name or its id."""
        found = self.message.bodies[self.row(body)]
        motion = {field: np.array(getattr(found, field), np.float32) for field in MOTION_WIDTHS}
        return BodyState(id=found.id, name=found.name, sleeping=found.sleeping, **motion)

    def __contains__(self, body: str | int) -> bool:
        return body in self._rows

    def row(self, body: str | int) -> int:
        """Where a body is in the arrays, given its name or its id."""
        if body not in self._rows:
            raise KeyError(f"there is no body {body!r} at tick {self.tick}")
        return self._rows[body]

    @cached_property
    def _rows(self) -> dict[str | int, int]:
        return {key: row for row, body in enumerate(self.message.bodies) for key in (body.id, body.name) if key}

    @cached_property
    def ids(self) -> NDArray[np.uint32]:
        return np.array([body.id for body in self.message.bodies], np.uint32)

    @cached_property
    def names(self) -> list[str]:
        return [body.name for body in self.message.bodies]

    @cached_property
    def position(self) -> Floats:
        return _column(self.message.bodies, "position", 3)

    @cached_property
    def rotation(self) -> Floats:
        return _column(self.message.bodies, "rotation", 4)

    @cached_property
    def linear_velocity(self) -> Floats:
        return _column(self.message.bodies, "linear_velocity", 3)

    @cached_property
    def angular_velocity(self) -> Floats:
        return _column(self.message.bodies, "angular_velocity", 3)

    @cached_property
    def sleeping(self) -> NDArray[np.bool_]:
        return np.array([body.sleeping for body in self.message.bodies], np.bool_)

    @cached_property
    def joint_names(self) -> list[str]:
        return [joint.name for joint in self.message.joints]

    @cached_property
    def joint_position(self) -> Floats:
        return np.array([joint.position for joint in self.message.joints], np.float32)

    @cached_property
    def joint_force(self) -> Floats:
        return _column(self.message.joints, "force", 3)

    @cached_property
    def joint_torque(self) -> Floats:
        return _column(self.message.joints, "torque", 3)

    @property
    def events(self) -> Sequence[event_pb2.Event]:
        return list(self.message.events)


class Trajectory:
    """Motion over time, in arrays of (sample, body, component). A body that is gone has NaN."""

    def __init__(self, first: State, bodies: Iterable[str | int] | None, sample_count: int) -> None:
        rows = list(range(len(first.names)) if bodies is None else map(first.row, bodies))
        self.ids: NDArray[np.uint32] = first.ids[rows]
        self.names = [first.names[row] for row in rows]
        self.ticks: NDArray[np.int64] = np.zeros(sample_count, np.int64)
        self.position, self.rotation, self.linear_velocity, self.angular_velocity = (
            np.full((sample_count, len(rows), width), np.nan, np.float32) for width in MOTION_WIDTHS.values()
        )
        self._count = 0
        self._add(first)

    def _add(self, state: State) -> None:
        present = np.isin(self.ids, state.ids)
        bodies = [state.message.bodies[row] for row in np.searchsorted(state.ids, self.ids[present]).tolist()]
        for field, width in MOTION_WIDTHS.items():
            getattr(self, field)[self._count, present] = _column(bodies, field, width)
        self.ticks[self._count] = state.tick
        self.final = state
        self._count += 1
