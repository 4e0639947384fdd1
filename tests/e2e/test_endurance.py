"""A few seconds of soak.py and starve.py, and what becomes of a world that memory runs out for."""

import tempfile
from contextlib import suppress

import soak
import starve
from faults import FaultyServer
from harness import FALLING_BALL, TestCase, ball
from sessions import Tcp
from workload import Visit


def names_of_worlds(server):
    return [world["name"] for world in server.call("GET", "/v1/worlds")["worlds"]]


class Soak(TestCase):
    def test_a_few_rounds_leave_nothing_open(self):
        """They are too few to judge memory by, but a sanitizer reports any leak at the exit."""
        samples = list(soak.soak(seconds=0, samples=4))
        self.assertEqual(soak.growth(samples, ["descriptors"]), [])

    def test_steady_growth_is_noticed_and_a_spike_is_not(self):
        rising = [{"resident MiB": 10 + i / 2} for i in range(20)]
        spiked = [{"resident MiB": 10 + 50 * (i == 18)} for i in range(20)]
        self.assertEqual([len(soak.growth(samples, ["resident MiB"])) for samples in (rising, spiked)], [1, 0])


class Starvation(TestCase):
    def test_a_failed_allocation_costs_at_most_one_errand(self):
        errands = [Visit.upload, Visit.change, Visit.subscribe, Visit.recall]
        outcomes = dict(starve.starve(errands, places=5, count=1))
        self.assertGreater(sum(counts["refused"] for counts in outcomes.values()), 0)

    def test_an_export_survives_the_failure_of_each_allocation(self):
        """Libraries in C++ throw instead, which would end the server."""
        server = self.enterContext(FaultyServer())
        server.put("demo", {"bodies": [ball()]})
        with Tcp(server) as session:
            session.hello()
            start = server.plan.count
            whole = session.call(world="demo", get_scene={"format": "GLB"}).scene_file.file
            total = server.plan.count - start
        for after in range(total):
            with Tcp(server) as session:
                session.hello()
                reply = None
                with server.failing(after, 1), suppress(*starve.SETBACKS):
                    reply = session.call(world="demo", get_scene={"format": "GLB"})
            self.assertTrue(not reply or reply.error.code == "unavailable" or reply.scene_file.file == whole, after)

    def test_a_world_that_breaks_down_keeps_what_was_acknowledged(self):
        """Each allocation of a step in which bodies first touch fails in turn."""
        server = self.enterContext(FaultyServer("--threads", 1))
        epochs, hashes = set(), set()
        for after in range(1000):
            server.put("demo", FALLING_BALL)
            server.commands("demo", {"create_body": ball("kept", (0, 0.5, 0))})
            epoch = server.call("GET", "/v1/worlds")["worlds"][0]["epoch"]
            with Tcp(server) as session:
                session.hello()
                start = server.plan.count
                with server.failing(after, 1), suppress(*starve.SETBACKS):
                    session.call(world="demo", step_world={"ticks": 2})
                has_passed_all = server.plan.count <= start + after
            state = server.step("demo", 60 - server.state("demo")["tick"])
            epochs.add(server.call("GET", "/v1/worlds")["worlds"][0]["epoch"] - epoch)
            hashes.add(state["hash"])
            server.call("DELETE", "/v1/worlds/demo")
            if has_passed_all:
                break
        self.assertEqual((epochs, len(hashes)), ({0, 1}, 1))

    def test_a_world_that_could_not_be_made_is_not_there_after_a_restart(self):
        """It is hosted after it is stored, so each of a fork's last allocations fails in turn."""
        folder = self.enterContext(tempfile.TemporaryDirectory())
        with FaultyServer("--data", folder, "--threads", 1) as server:
            server.put("demo", FALLING_BALL)

            def fork(name, after):
                with Tcp(server) as session:
                    session.hello()
                    start = server.plan.count
                    with server.failing(after, 1), suppress(*starve.SETBACKS):
                        session.call(world="demo", fork_world={"name": name})
                    return server.plan.count - start

            total = min(fork(name, starve.FOR_EVER) for name in ("cold", "warm"))
            for after in range(total - 30, total):
                fork(f"w{after}", after)
            hosted = names_of_worlds(server)
        self.assertLess(len(hosted), 3 + 30)
        self.assertEqual(names_of_worlds(self.serve("--data", folder)), hosted)
