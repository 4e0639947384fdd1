#!/usr/bin/python3
"""Writes one small file of each stored format into tests/fixtures/RELEASE.

Run it once for each release, and never change the folder after: test_fixtures.py opens every one of them.
"""

import argparse
import json
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from harness import GROUND, ROOT, Server, ball, tumble
from sessions import Tcp

WEDGE = {
    "name": "wedge",
    "vertices": [0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1],
    "indices": [0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3],
}
SCENE = {
    "meshes": [WEDGE],
    "bodies": [
        GROUND,
        {"name": "crate", "position": [0, 0.5, 0], "colliders": [{"box": {"half_extents": [0.5, 0.5, 0.5]}}]},
        {"name": "wedge", "mesh": "wedge", "position": [3, 0.1, 0]},
        ball("bob", (-3, 3, 0)),
    ],
    "joints": [{"name": "arm", "type": "hinge", "body_a": "bob", "anchor": [-4, 3, 0], "axis": [0, 0, 1]}],
}


def keep_store(source, copy):
    copy.mkdir()
    with closing(sqlite3.connect(source / "tumble.db")) as database:
        database.executescript("PRAGMA journal_mode = DELETE; PRAGMA page_size = 512; VACUUM;")
    shutil.copy(source / "tumble.db", copy)


def write_handovers(folder, scratch):
    """A data folder with a world that has left, one that is leaving and one that has arrived."""
    other = {"url": "https://other.example", "game_url": "tcp://other.example:7401", "id": "0" * 32}
    with Server("--data", scratch / "handovers") as server, Tcp(server) as session:
        session.hello()
        for name in ("leaving", "gone"):
            server.put(name, {"bodies": [ball()]})
            parcel = session.call(world=name, release_world={"to": other}).parcel
        session.call(world="gone", settle_handover={"id": parcel.handover.id, "outcome": "ADOPTED"})
        handover = {"id": "a" * 32, "to": session.call(get_status={}).status.node}
        session.call(world="arrived", adopt_world={"handover": handover, "file": parcel.file})
    keep_store(scratch / "handovers", folder / "handovers")


def write(folder, scratch):
    scene = scratch / "scene.json"
    scene.write_text(json.dumps(SCENE))
    tumble("cook", scene, "-o", folder / "scene.tumble").check_returncode()

    # The server is killed, so that the data folder ends with a journal to replay.
    server = Server("--data", scratch / "data")
    server.put("world", SCENE)
    server.step("world", 20)
    (folder / "world.checkpoint").write_bytes(server.request("GET", "/v1/worlds/world/checkpoint").body)
    state = server.state("world")
    batch = {"commands": [{"create_body": ball("late", (0, 50, 5))}], "idempotency_key": "kept"}
    answer = server.call("POST", "/v1/worlds/world/step?ticks=10", batch)
    (folder / "world.recording").write_bytes(server.request("GET", "/v1/worlds/world/recording").body)
    server.kill()
    keep_store(scratch / "data", folder / "data")
    (folder / "expected.json").write_text(json.dumps({"saved": state, "batch": batch, "answer": answer}) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--force", action="store_true", help="replace the folder of a release that is not out yet")
    target = ROOT / "tests" / "fixtures" / tumble("--version").stdout.split()[1]
    if parser.parse_args().force:
        shutil.rmtree(target, ignore_errors=True)
    if target.exists():
        sys.exit(f"{target} exists already")
    target.mkdir()
    with tempfile.TemporaryDirectory() as temporary:
        write(target, Path(temporary))
        write_handovers(target, Path(temporary))
