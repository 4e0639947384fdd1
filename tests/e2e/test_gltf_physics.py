"""The public glTF physics suite under $TUMBLE_CORPUS/scenes/gltf_physics: each file behaves as its README says.

A file with no expectation here is a failure, and an expectation with no file is passed over.
"""

import io
import json
import math
import os
import unittest
import zipfile
from pathlib import Path

from harness import TestCase, tumble

SUITE = Path(os.environ.get("TUMBLE_CORPUS", "")) / "scenes" / "gltf_physics"
GRAVITY = 9.81


def rotate(rotation, vector):
    def cross(a, b):
        return [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]

    once = cross(rotation[:3], vector)
    return [v + 2 * (rotation[3] * a + b) for v, a, b in zip(vector, once, cross(rotation[:3], once), strict=True)]


def point_of(body, local):
    return [p + r for p, r in zip(body["position"], rotate(body["rotation"], local), strict=True)]


def turn_of(body):
    return 2 * math.acos(min(1, abs(body["rotation"][3])))


def heights(track):
    return [body["position"][1] for body in track]


@unittest.skipUnless(os.environ.get("TUMBLE_CORPUS"), "TUMBLE_CORPUS is not set")
class GltfPhysics(TestCase):
    def near(self, actual, expected, tolerance=0.01):
        self.assertLessEqual(math.dist(actual, expected), tolerance, f"{actual} is not {expected}")

    def final(self, path, ticks):
        """The bodies, in the order of their nodes."""
        result = tumble("run", path, "--ticks", ticks, "--json", "--threads", 1)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return json.loads(result.stdout)["bodies"]

    def upload(self, path):
        if not hasattr(self, "server"):
            self.server = self.serve("--threads", 1)
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            for file in path.parent.glob(f"{path.stem}.*"):
                archive.writestr(file.name, file.read_bytes())
        self.server.put("world", content.getvalue())

    def tracks(self, path, ticks, every=3):
        """For each body, its state as time goes by."""
        self.upload(path)
        states = [self.server.state("world"), *(self.server.step("world", every) for _ in range(ticks // every))]
        return list(zip(*(state["bodies"] for state in states), strict=True))

    def sample(self, name, ticks, every=3):
        return {track[0]["name"]: track for track in self.tracks(SUITE / "samples" / f"{name}.glb", ticks, every)}

    def each(self, folder, check):
        paths = sorted((SUITE / "tests" / f"RigidBodies_{folder}").glob("*.gltf"))
        self.assertTrue(paths)
        for path in paths:
            with self.subTest(path.name):
                check(path, int(path.stem[-2:]))

    def test_no_file_is_left_unchecked(self):
        groups = {path.parent.name.removeprefix("RigidBodies_") for path in SUITE.rglob("*.gltf")}
        self.assertEqual(groups, {"ColliderTypeMatrix", "CollisionFilter", "Joint", "Materials", "MotionProperties"})
        samples = {path.stem for path in SUITE.rglob("*.glb")}
        self.assertEqual(samples, {"JointTypes", "Materials_Restitution", "ShapeTypes", "Triggers"})

    def test_every_shape_supports_every_other(self):
        def check(path, _):
            support, falling = json.loads(tumble("cook", path, "--json").stdout)["bodies"]
            _, body = self.final(path, 300)
            drop = falling["aabb"]["min"][1] - support["aabb"]["max"][1]
            self.near(heights([body]), [3 - drop], 0.02)
            self.near(body["position"][::2], [0, 0], 0.25)  # a tetrahedron lands off its centre of mass, and skids
            self.near(body["linear_velocity"], [0, 0, 0], 0.2)  # a flat face rocks on a ball for ever

        self.each("ColliderTypeMatrix", check)

    def test_filters_let_one_of_two_bodies_into_the_floor(self):
        def check(path, number):
            low, high = sorted(heights(self.final(path, 120)[:2]))
            if number < 2:
                self.near([low, high], [5 - GRAVITY * 2, 1], 0.1)
            else:  # two unit boxes 2 m apart, of which the floor holds the upper or the lower
                self.near([low, high], [-0.5, 1.5], 0.02)

        self.each("CollisionFilter", check)

    def test_materials_decide_bounce_and_grip(self):
        def check(path, number):
            first, second, _ = self.tracks(path, 150)
            if number == 2:  # a slope of 45 degrees, with a friction of (0 + 0.6) / 2 and of (10 + 0.6) / 2
                speed = GRAVITY * math.sqrt(0.5) * (1 - 0.3)
                self.near([math.hypot(*first[20]["linear_velocity"])], [speed], 0.1)
                self.near(second[-1]["position"], second[0]["position"], 0.1)
                return
            # Both fall 4 m, which takes 54 ticks, and come back up by the square of the restitution.
            for track, restitution in zip((first, second), ((0.5, 1), (0, 0.5))[number], strict=True):
                self.near([max(heights(track[19:]))], [1 + 4 * restitution**2], 0.1)

        self.each("Materials", check)

    def test_motions_start_as_stated(self):
        def check(path, number):
            bodies = self.final(path, 60)
            if number <= 4:  # 3 and 4 reach the same velocities through a turned parent
                self.near(bodies[0]["position"], [number % 2, 0, 0], 1e-3)
                self.near(bodies[0]["angular_velocity"], [number in (2, 4), 0, 0], 1e-3)
                before = rotate(self.final(path, 0)[0]["rotation"], [0, 1, 0])
                angle = number in (2, 4)
                after = rotate([math.sin(angle / 2), 0, 0, math.cos(angle / 2)], before)
                self.near(rotate(bodies[0]["rotation"], [0, 1, 0]), after, 1e-3)
            elif number == 5:
                self.assertEqual(bodies[0]["position"], self.final(path, 0)[0]["position"])
            elif number == 6:  # 1 kg and 100 kg at 5 m/s each stick to 1 kg
                self.near([body["linear_velocity"][0] for body in bodies], [2.5, 500 / 101] * 2, 0.05)
            else:  # infinite inertia balances on a corner
                self.near(bodies[1]["position"], [-0.75, 1, -0.75])
                self.near([turn_of(bodies[1])], [0], 1e-3)

        self.each("MotionProperties", check)

    def check_pivot(self, track, number):
        """Fixed, a ball, then hinges about X, Y and Z; all but the first at a corner of the cube."""
        for body in track:
            self.near(point_of(body, [0.5, 0.5, 0.5]), [0.5, -0.5, 0.5])
            if number >= 2:
                axis = [number - 2 == i for i in range(3)]
                self.near(rotate(body["rotation"], axis), axis)
        swing = max(map(turn_of, track))
        self.assertTrue(swing < 0.01 if number in (0, 3) else swing > 1, swing)

    def check_slider(self, track, lowest):
        for body in track:
            self.near([body["position"][0] + body["position"][1], body["position"][2]], [0, 0])
            self.near(body["rotation"], track[0]["rotation"])
        self.near([track[-1]["position"][1] * math.sqrt(2)], [lowest], 0.02)

    def check_axle(self, track):
        for body in track:
            self.near(body["position"], [1, 0, 0])
            self.near(rotate(body["rotation"], [1, 0, 0]), [1, 0, 0])

    def test_joints_leave_only_their_freedoms(self):
        def check(path, number):
            _, track = self.tracks(path, 600 if number == 10 else 180, 6)
            if number <= 4:
                self.check_pivot(track, number)
            elif number <= 6:  # through the static cube to the limit, or onto it
                self.check_slider(track, -2 if number == 5 else 1)
            elif number == 7:
                self.near([max(math.dist(point_of(body, [0.5] * 3), [0, -0.5, 0]) for body in track)], [1], 0.02)
            elif number == 8:  # the centre of mass starts level with the axle, and swings to the other side
                self.check_axle(track)
                self.assertGreater(max(map(turn_of, track)), 2.9)
            elif number == 9:
                self.check_axle(track)
                self.near(track[-1]["angular_velocity"], [math.pi / 2 * (1 - math.exp(-3)), 0, 0], 0.03)
            else:  # a spring of 100 per second squared sags by g / 100
                self.near(track[-1]["position"], [0, 2 - GRAVITY / 100, 0])

        self.each("Joint", check)

    def test_the_basketball_outbounces_the_bowling_ball(self):
        tracks = self.sample("Materials_Restitution", 90, 1)
        for name, restitution in ("Basketball", 0.95), ("Bowlingball", 0.203 / 2):
            track = heights(tracks[name])
            floor = min(track)
            self.near([floor], [0.14], 0.05)
            self.near([(max(track[33:]) - floor) / (1.5 - floor)], [restitution**2], 0.03)

    def test_every_shape_type_lands_on_the_mesh(self):
        tracks = self.sample("ShapeTypes", 90)
        moving = {name: track for name, track in tracks.items() if name.startswith("Dynamic")}
        self.assertEqual((len(tracks), len(moving)), (10, 9))
        for name, track in moving.items():
            with self.subTest(name):
                drop = track[0]["position"][1] - track[-1]["position"][1]
                self.assertTrue(0.5 < drop < GRAVITY * 1.5**2 / 4, drop)

    def test_the_joint_sampler_holds_and_drives(self):
        tracks = self.sample("JointTypes", 300, 6)
        for tick in range(51):
            cube = {name.removeprefix("Cube."): track[tick] for name, track in tracks.items()}
            self.near(point_of(cube["001"], [0.25, 0.25, -0.25]), [-3.75, 2.75, -0.25], 0.02)
            self.near(point_of(cube["001"], [-0.25, -0.25, 0.25]), point_of(cube["002"], [-0.25, 0.25, 0.25]), 0.02)
            self.near(rotate(cube["004"]["rotation"], [0, 0, 1]), [0, 0, 1], 0.02)
            self.near(cube["007"]["position"], [-1.752, 3, 0.322], 0.52)
            self.near(rotate(cube["007"]["rotation"], [0, 1, 0]), rotate(cube["006"]["rotation"], [0, 1, 0]), 0.05)
            self.near(point_of(cube["009"], [0, 0, 1]), [-0.75, 3, 0], 0.25 * math.sqrt(3) + 0.02)
            self.near(cube["011"]["position"], [0.25, 2.3, 0])
            for hanging, turning in ("015", "012"), ("014", "013"):
                ups = [rotate(cube[name]["rotation"], [0, 1, 0]) for name in (hanging, turning)]
                self.near(*ups, 0.85 if hanging == "015" else 1.15)  # the chords of limits of 45 degrees
        self.near(cube["012"]["angular_velocity"], [0, 0, -math.pi / 2])
        self.near(cube["017"]["angular_velocity"], [0, 0, -1.57], 0.15)
        # 1 kg on a spring of 10 N/m, at rest 1.2 m up, swings from 0 to twice its point of balance.
        self.near([max(heights(tracks["Cube.019"])) - 3.47], [2 * (1.2 - GRAVITY / 10)], 0.03)

    def test_a_cube_falls_through_triggers_onto_the_floor(self):
        tracks = self.sample("Triggers", 120)
        self.near([tracks["Cube"][10]["linear_velocity"][1]], [-GRAVITY / 2])
        self.assertLess(tracks["Cube"][-1]["position"][1], 0.5)
        self.assertTrue(tracks["Cube"][-1]["sleeping"])
