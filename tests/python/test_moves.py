"""Handles and subscriptions follow a world to another node."""

import json
import os
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor

import tumble
from support import FALLING_BALL, PATIENCE, ball, new_folder

PROGRAM = os.environ["TUMBLE_BIN"]


class Moves(unittest.TestCase):
    def node(self):
        command = [PROGRAM, "serve", "--port=0", "--game-port=0", "--log-level=error", "--data", new_folder(self)]
        server = self.enterContext(subprocess.Popen(command, stdout=subprocess.PIPE))
        self.addCleanup(server.terminate)
        return server, json.loads(server.stdout.readline())["game_port"]

    def test_a_world_is_followed_in_the_middle_of_a_recording(self):
        (source, first), (_, second), (_, third) = self.node(), self.node(), self.node()
        client = self.enterContext(tumble.connect(port=first, timeout=PATIENCE))
        world, idle = client.upload(FALLING_BALL, "w"), client.upload(FALLING_BALL, "idle")
        mirror = self.enterContext(world.subscribe())
        with ThreadPoolExecutor() as pool:
            path = pool.submit(world.record, 200)
            mirror.next(PATIENCE)
            for hop in ((first, second), (second, third)):
                subprocess.run(
                    [PROGRAM, "drain", *(f"tcp://127.0.0.1:{port}" for port in hop)],
                    check=True,
                    stdout=subprocess.DEVNULL,
                )
            path.result()
        self.assertEqual(world.state().hash, idle.step(200).hash)
        world.apply({"create_body": ball("late")})
        next(update for update in mirror if len(mirror.bodies) == 3)
        source.terminate()
        source.wait()
        self.assertEqual(world.fork().step().tick, 201)
