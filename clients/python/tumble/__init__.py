"""A client of the Tumble physics server. The protocol's own messages are in `tumble.v1`."""

from tumble._client import Client, connect, start
from tumble._connection import TumbleError
from tumble._mirror import MirroredBody, Subscription, Update
from tumble._state import BodyState, State, Trajectory
from tumble._sweep import Run, sweep
from tumble._world import World

__all__ = [
    "BodyState",
    "Client",
    "MirroredBody",
    "Run",
    "State",
    "Subscription",
    "Trajectory",
    "TumbleError",
    "Update",
    "World",
    "connect",
    "start",
    "sweep",
]
