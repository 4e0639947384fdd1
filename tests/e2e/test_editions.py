"""A world with many subscribers on different terms, whose snapshots are encoded side by side."""

import random

from harness import GROUND, TestCase, ball
from sessions import Tcp, kind

TICKS = 30


def rain():
    rng = random.Random(1)
    balls = [ball(f"b{i}", (2 * (i % 12), 2, 2 * (i // 12))) for i in range(144)]
    return {"bodies": [GROUND] + [each | {"linear_velocity": [rng.uniform(-9, 9), 0, 0]} for each in balls]}


class Editions(TestCase):
    def streams(self, threads):
        server = self.serve("--threads", threads)
        server.put("demo", rain())
        strips = [{"region": {"min": [x, -9, -9], "max": [x + 6, 9, 30]}} for x in range(20)]
        terms = [{"encoding": "COMPACT"}]
        terms += [{"encoding": ["PLAIN", "COMPACT"][x % 2], "interest": strip} for x, strip in enumerate(strips)]
        sessions = [self.enterContext(Tcp(server)) for _ in terms]
        for session, each in zip(sessions, terms, strict=True):
            session.hello()
            self.assertEqual(kind(session.call(world="demo", subscribe=each)), "done")
            session.until("snapshot")
        for _ in range(TICKS):
            server.step("demo", 1)
        return [[session.receive().snapshot for _ in range(TICKS)] for session in sessions]

    def test_helpers_change_no_byte_of_any_stream(self):
        alone = self.streams(1)
        for snapshots in alone[1:]:
            self.assertEqual(snapshots[-1].tick, TICKS)
            self.assertTrue(any(snapshot.changes for snapshot in snapshots))
        self.assertEqual(self.streams(4), alone)
