"""What the Python client's tests share. Trials are here so that other processes can import them."""

import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PATIENCE = 60
GRAVITY = 9.81

GROUND = {"name": "ground", "type": "static", "colliders": [{"plane": {"normal": [0, 1, 0]}}]}
TETRAHEDRON = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"


def ball(name="ball", position=(0, 5, 0)):
    return {"name": name, "position": position, "colliders": [{"sphere": {"radius": 0.5}}]}


FALLING_BALL = {"bodies": [GROUND, ball()]}


def new_folder(case):
    return Path(case.enterContext(tempfile.TemporaryDirectory()))


def wait_for_the_end_of(pid):
    """An orphan that nobody has reaped yet has ended too."""
    deadline = time.monotonic() + PATIENCE
    command = ["ps", "-o", "stat=", "-p", str(pid)]
    while subprocess.run(command, capture_output=True, check=False).stdout.strip()[:1] not in (b"", b"Z"):
        assert time.monotonic() < deadline, f"process {pid} lives on"
        time.sleep(0.02)


def throw(world, speed, height=5):
    start = [{"set_pose": {"body": "ball", "position": [0, height, 0]}}]
    state = world.step(30, [*start, {"set_velocity": {"body": "ball", "linear_velocity": [speed, 0, 0]}}])
    return state.hash, state["ball"].position.tolist()


def misbehave(world, how):
    if how == "command":
        world.apply({"remove_body": {"body": "nobody"}})
    elif how == "exit":
        raise SystemExit(3)
    elif how == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    elif how == "unpicklable":
        return lambda: None
    elif how == "hang up":
        world._connection.close()
    world.fork("twin").step()  # which the next run must not find
    return throw(world, 1)


def throw_or_die(world, speed, marker):
    """The first worker to get a speed of 7 is killed in the middle of its run."""
    if speed == 7 and not Path(marker).exists():
        world.step(5)
        Path(marker).write_text(str(os.getpid()))
        os.kill(os.getpid(), signal.SIGKILL)
    return throw(world, speed)
