"""Sweeps on local processes and threads."""

import random
import sys
import unittest
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import tumble
from numpy.testing import assert_allclose
from support import FALLING_BALL, GRAVITY, ROOT, TETRAHEDRON, misbehave, new_folder, throw

GRID = {"speed": [1, 2, 3], "height": [5, 7, 9, 11]}


class Sweeps(unittest.TestCase):
    def test_runs_come_in_the_order_of_the_grid_whatever_ran_them(self):
        heard = []
        runs = tumble.sweep(FALLING_BALL, throw, GRID, task_size=5, progress=lambda *counts: heard.append(counts))
        points = [{"speed": speed, "height": height} for speed in GRID["speed"] for height in GRID["height"]]
        self.assertEqual([run.parameters for run in runs], points)
        for run, point in zip(runs, points, strict=True):
            assert_allclose(run.value[1], [point["speed"] / 2, point["height"] - GRAVITY / 8, 0], atol=0.01)
        self.assertEqual((len(heard), heard[-1]), (3, (12, 12)))

        random.Random(1).shuffle(runs)
        with ThreadPoolExecutor(3) as pool:
            again = tumble.sweep(FALLING_BALL, throw, [run.parameters for run in runs], executor=pool, task_size=4)
        self.assertEqual(again, runs)

    def test_the_scene_is_cooked_once_and_its_files_stay_behind(self):
        path = new_folder(self) / "mesh.obj"
        path.write_text(TETRAHEDRON)

        def trial(world, ticks):
            path.unlink(missing_ok=True)
            return world.step(ticks).tick, [part.WhichOneof("shape") for part in world.scene().bodies[0].colliders]

        with ThreadPoolExecutor(1) as pool:
            runs = tumble.sweep(path, trial, {"ticks": [1, 2]}, executor=pool, mode="sphere", dynamic=True)
        self.assertEqual([run.value for run in runs], [(1, ["sphere"]), (2, ["sphere"])])

    def check_failures(self, causes, **options):
        ways = [way for cause in causes for way in ("well", cause)] + ["well"]
        runs = tumble.sweep(FALLING_BALL, misbehave, {"how": ways}, task_size=3, **options)
        self.assertEqual({(run.error, run.value[0]) for run in runs[::2]}, {(None, runs[0].value[0])})
        for run, pattern in zip(runs[1::2], causes.values(), strict=True):
            self.assertRegex(run.error, pattern)
        self.assertIn("in misbehave", runs[1].traceback)

    def test_each_failed_run_has_its_own_error_and_spoils_no_other(self):
        causes = {
            "command": 'no body named "nobody"',
            "exit": "SystemExit",
            "unpicklable": "pickle",
            "hang up": "closed",
        }
        self.check_failures(causes | {"die": "BrokenProcessPool"})
        with ProcessPoolExecutor(2) as pool:
            self.check_failures(causes, executor=pool)

    def test_what_would_fail_every_run_fails_at_once(self):
        self.assertRaisesRegex(TypeError, "top level", tumble.sweep, FALLING_BALL, lambda world: 0, GRID)
        self.assertRaisesRegex(TypeError, '"speed"', tumble.sweep, FALLING_BALL, throw, {"speed": 3})
        self.assertRaisesRegex(tumble.TumbleError, "bodies", tumble.sweep, {"bodys": []}, throw, GRID)
        self.assertEqual(tumble.sweep(FALLING_BALL, throw, {"speed": []}), [])

    def test_the_example_s_slow_throw_falls_short_and_its_fast_one_hits(self):
        sys.path.append(str(ROOT / "examples"))
        import sweep as example

        grid = {"degrees": [5, 15], "speed": [0.5, 15]}
        runs = tumble.sweep(example.make_scene(), example.throw, grid)
        self.assertEqual([run.value > 0 for run in runs], [False, True, False, True])
        picture = new_folder(self) / "sweep.png"
        example.plot(runs, grid, picture)
        self.assertEqual(picture.read_bytes()[1:4], b"PNG")
