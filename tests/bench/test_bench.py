import math
import tempfile
import unittest
from pathlib import Path
from random import Random
from xml.etree import ElementTree

import figures
import parts
import rays
import report
import scenes
from make_scenes import BENCHMARKS
from report import Result


def unmoved(scene):
    defaults = {"rotation": parts.IDENTITY, "linear_velocity": [0, 0, 0], "sleeping": False}
    return {"bodies": [defaults | body for body in scene["bodies"]]}


def moved(scene, offset, **changes):
    """The scene's first state, but for its last body."""
    state = unmoved(scene)
    last = state["bodies"][-1]
    last.update(position=parts.add(last["position"], offset), **changes)
    return state


class Scenes(unittest.TestCase):
    def test_the_seed_alone_decides_a_scene(self):
        pile = next(benchmark for benchmark in BENCHMARKS if benchmark.name == "convex_pile")
        with tempfile.TemporaryDirectory() as folder:
            first, again, other = (pile.write(Path(folder), seed, 0.02)[0].read_bytes() for seed in (1, 1, 2))
        self.assertEqual(first, again)
        self.assertNotEqual(first, other)

    def test_no_scene_starts_with_a_fault(self):
        faults = {"lost", "tunnelled", "joint gap (mm)", "sink (mm)", "down (mm)", "height range (mm)"}
        for benchmark in BENCHMARKS:
            scene = benchmark.build(Random(1), 0.02)
            for label, value in benchmark.figure(scene, [unmoved(scene)]).items():
                if label in faults:
                    self.assertAlmostEqual(value, 0, delta=0.01, msg=f"{benchmark.name}: {label}")


class Figures(unittest.TestCase):
    def assert_readings(self, readings, *expected):
        self.assertEqual([round(value, 2) for value in readings.values()], list(expected))

    def test_worst_figures_see_every_tick(self):
        scene = scenes.tower(Random(1), 1)
        states = [moved(scene, (0.03, -0.02, 0.04)), moved(scene, (0, -0.005, 0))]
        self.assert_readings(figures.drift(scene, states), 50, 5)
        self.assert_readings(figures.sink(scene, states), 5, 20)

    def test_a_joint_opens_when_its_body_turns_in_place(self):
        scene = scenes.chain(Random(1), 1)
        turned = moved(scene, (0, 0, 0), rotation=parts.turn(parts.Y, math.pi))
        self.assert_readings(figures.joint_gap(scene, [turned, unmoved(scene)]), 400)  # the weight's diameter

    def test_a_cube_under_the_ground_is_lost_and_not_standing(self):
        scene = scenes.tower(Random(1), 1)
        states = [moved(scene, (0, -20, 0))]
        self.assert_readings(figures.lost(scene, states), 1)
        self.assert_readings(figures.standing(scene, states), 95, 18.5)

    def test_a_bullet_behind_the_wall_has_tunnelled(self):
        scene = scenes.bullets(Random(1), 1)
        self.assert_readings(figures.tunnelled(scene, [moved(scene, (12, 0, 0))]), 1)

    def test_a_slider_that_trips_loses_speed_and_hops(self):
        scene = scenes.seams(Random(1), 1)
        self.assert_readings(figures.glide(scene, [moved(scene, (1, 0.002, 0), linear_velocity=[0, 0, 4])]), 80, 2)


class Rays(unittest.TestCase):
    def test_hits_agree_on_the_body_and_the_distance(self):
        ours = [[0, 0], [1, 5], [2, 5], [3, 5], [4, 5]]
        theirs = [[0, 0], [1, 5.001], [2, 5.1], [4, 5], [0, 0]]
        self.assertEqual(rays.agreement(ours, theirs), 0.4)


class Reports(unittest.TestCase):
    def setUp(self):
        self.results = [
            Result("a", 10, "tumble", 1, milliseconds=[1, 9, 2]),
            Result("a", 10, "jolt", 1, milliseconds=[8]),
            Result("a", 10, "bullet", 1, milliseconds=[16]),
            Result("b", 10, "tumble", 1, milliseconds=[4]),
            Result("b", 10, "jolt", 1, milliseconds=[4]),
        ]

    def test_ratios_are_of_medians_and_their_mean_is_geometric(self):
        text = report.markdown(self.results)
        self.assertIn("| a | 10 | 2.00 (400%) | 8.00 | 16.00 | 0.25 |", text)
        self.assertIn("| b | 10 | 4.00 | 4.00 | - | 1.00 |", text)
        self.assertRegex(text, r"geometric mean[ |]+0\.50 \|")

    def test_there_is_no_ratio_without_jolt(self):
        self.assertNotIn("jolt", report.markdown([result for result in self.results if result.engine != "jolt"]))

    def test_bars_are_as_long_as_their_times(self):
        _, *bars = ElementTree.fromstring(report.chart(self.results)).findall("{*}rect")
        widths = [float(bar.get("width")) for bar in bars]
        self.assertEqual([width / widths[0] for width in widths], [1, 4, 8, 2, 2])
