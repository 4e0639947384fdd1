"""`tumble run` and `tumble cook`, as a shell user meets them."""

import json
import math
import re
import struct
import zlib
from collections import Counter

from harness import FALLING_BALL, GROUND, TestCase, ball, tumble
from tumble.v1.scene_pb2 import Collision

CUBE_INDICES = [0, 4, 6, 0, 6, 2, 1, 3, 7, 1, 7, 5, 0, 1, 5, 0, 5, 4]
CUBE_INDICES += [2, 6, 7, 2, 7, 3, 0, 2, 3, 0, 3, 1, 4, 5, 7, 4, 7, 6]
QUARTER_TURN_ABOUT_Z = [0, 0, math.sqrt(0.5), math.sqrt(0.5)]


def cube_scene(corner, *bodies):
    """A unit cube from `corner` upwards, and bodies that use it."""
    vertices = [corner[axis] + (i >> axis & 1) for i in range(8) for axis in range(3)]
    mesh = {"name": "cube", "vertices": vertices, "indices": CUBE_INDICES}
    return {"meshes": [mesh], "bodies": [{"mesh": "cube"} | body for body in bodies]}


def heap():
    shapes = [
        {"box": {"half_extents": [0.4, 0.3, 0.4]}},
        {"sphere": {"radius": 0.4}},
        {"capsule": {"radius": 0.2, "half_height": 0.25}},
        {"convex": {"points": [-0.4, -0.3, -0.3, 0.4, -0.3, -0.3, 0, -0.3, 0.4, 0, 0.4, 0]}},
    ]
    bodies = [
        {"name": f"b{i}", "position": [i % 7 + i / 999, 0.5 + i // 49, i // 7 % 7], "colliders": [shapes[i % 4]]}
        for i in range(245)
    ]
    joints = [{"body_a": f"b{i}", "body_b": f"b{i + 1}"} for i in range(0, 240, 7)]
    return {"bodies": [GROUND, *bodies], "joints": joints}


def read_obj(text):
    """The vertices, and each object's triangles."""
    vertices, objects = [], []
    for kind, *words in map(str.split, text.splitlines()):
        if kind == "o":
            objects.append([])
        elif kind == "v":
            vertices.append([float(word) for word in words])
        else:
            objects[-1].append([int(word) - 1 for word in words])
    return vertices, objects


def determinant(a, b, c):
    return sum(a[i] * (b[i - 2] * c[i - 1] - b[i - 1] * c[i - 2]) for i in range(3))


class CommandTest(TestCase):
    def json_of(self, *arguments, **options):
        done = tumble(*arguments, "--json", **options)
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout)

    def report(self, scene):
        return self.json_of("cook", self.write("scene.json", scene))["bodies"]

    def assert_near(self, actual, expected, tolerance=1e-4):
        self.assertLessEqual(math.dist(actual, expected), tolerance, f"{actual} is not {expected}")

    def assert_refused(self, done, code, *words):
        self.assertEqual((done.returncode, done.stdout, done.stderr.count("\n")), (code, "", 1), done.stderr)
        for word in words:
            self.assertIn(str(word), done.stderr)


class Usage(CommandTest):
    def test_help_and_version_go_to_standard_output(self):
        for arguments, expected in [
            (["--help"], "cook"),
            (["--version"], "tumble 0."),
            (["run", "--help"], "--warmup"),
            (["help", "cook"], "--max-parts"),
        ]:
            done = tumble(*arguments)
            self.assertEqual((done.returncode, done.stderr), (0, ""))
            self.assertIn(expected, done.stdout)

    def test_help_names_every_collision_mode(self):
        (line,) = (line for line in tumble("cook", "--help").stdout.splitlines() if "--mode" in line)
        self.assertLessEqual(set(map(str.lower, Collision.Mode.keys())), set(re.findall(r"\w+", line)))

    def test_wrong_usage_exits_with_2(self):
        for line, expected in [
            ("", "no command"),
            ("rum", '"run"'),
            ("run --ticks 1", "SCENE"),
            ("run a.json", "--ticks"),
            ("run a.json b.json --ticks 1", "b.json"),
            ("run a.json --tiks 1", "nearest is --ticks"),
            ("run a.json --ticks --json", "needs a value"),
            ("run a.json --ticks -1", "whole number"),
            ("run a.json --ticks 99999999999999999999", "whole number"),
            ("run a.json --ticks 1 --threads 0", "--threads"),
            ("cook a.json --mode round", "round"),
            ("cook a.json -o a.fbx", ".tumble or .glb"),
        ]:
            with self.subTest(line):
                self.assert_refused(tumble(*line.split()), 2, expected)

    def test_bad_input_exits_with_1_and_names_file_place_and_cause(self):
        path = self.write("bad.json", {"bodies": [GROUND, ball("crate") | {"colliders": [{"sphere": {"radius": 0}}]}]})
        self.assert_refused(tumble("run", path, "--ticks", 1), 1, path, 'bodies[1] ("crate"): colliders[0]', "radius")
        self.assert_refused(tumble("cook", path), 1, path, "radius")
        self.assert_refused(tumble("cook", path.with_name("lost.json")), 1, "lost.json", "No such file")
        self.assert_refused(tumble("cook", path.parent), 1, "directory")
        self.assert_refused(tumble("cook", path, env={"TUMBLE_SIMD": "mmx"}), 1, "TUMBLE_SIMD", "mmx")

    def test_output_never_destroys_the_scene_or_an_older_result(self):
        path = self.write("scene.json", FALLING_BALL)
        self.assert_refused(tumble("run", path, "--ticks", 1, "--out", path), 1, "scene itself")
        self.assert_refused(tumble("run", path, "--ticks", 10**12, "--out", path.parent / "no" / "x"), 1, "no/x")
        old = self.write("old.tumble", "older")
        self.assert_refused(tumble("cook", self.write("bad.json", "{"), "-o", old), 1, "bad.json")
        self.assertEqual((old.read_text(), json.loads(path.read_text())), ("older", FALLING_BALL))


class Run(CommandTest):
    def test_state_has_every_field_of_every_body(self):
        state = self.json_of("run", "--ticks=0", self.write("scene.json", {"bodies": [{"position": [0.1, 2, 3]}]}))
        self.assertRegex(state.pop("hash"), "^[0-9a-f]{16}$")
        body = {"id": 1, "name": "", "position": [0.1, 2, 3], "rotation": [0, 0, 0, 1], "sleeping": False}
        body |= {"linear_velocity": [0, 0, 0], "angular_velocity": [0, 0, 0]}
        self.assertEqual(state, {"tick": 0, "bodies": [body], "joints": [], "step_seconds": 0})

    def test_a_profile_covers_the_timed_ticks_alone(self):
        path = self.write("scene.json", FALLING_BALL)
        state = self.json_of("run", path, "--ticks", 5, "--warmup", 50, "--profile")
        stages = {stage["name"]: stage["seconds"] for stage in state["profile"]["stages"]}
        self.assertGreater(stages["solve"], 0)
        self.assertLessEqual(sum(stages.values()), state["step_seconds"])
        self.assertIn("narrow_phase", tumble("run", path, "--ticks", 5, "--profile").stdout)

    def test_warmup_ticks_count_and_out_holds_the_state(self):
        path = self.write("scene.json", FALLING_BALL)
        out = path.with_name("state.json")
        done = tumble("run", path, "--ticks", 10, "--warmup", 20, "--out", out)
        state = json.loads(out.read_text())
        self.assertIn(state["hash"], done.stdout)
        self.assertEqual((state["tick"], state["hash"]), (30, self.json_of("run", path, "--ticks", 30)["hash"]))
        self.assert_near(state["bodies"][1]["linear_velocity"], [0, -9.81 / 2, 0])

    def test_hash_is_the_same_for_every_thread_count_and_instruction_set(self):
        path = self.write("heap.json", heap())
        hashes = {
            self.json_of("run", path, "--ticks", 60, "--threads", threads, env={"TUMBLE_SIMD": simd})["hash"]
            for threads in (1, 2, 5)
            for simd in ("scalar", "sse2", "avx2", "avx512")
        }
        self.assertEqual(len(hashes), 1)
        self.assertNotIn(self.json_of("run", path, "--ticks", 59)["hash"], hashes)

    def test_position_is_the_pivot_of_a_mesh_that_lies_away_from_it(self):
        scene = cube_scene([-4, -3, -2], {"position": [0, 7, 0], "scale": [-1, 2, 1]})
        scene["bodies"].append(GROUND)
        state = self.json_of("run", self.write("scene.json", scene), "--ticks", 180)
        self.assert_near(state["bodies"][0]["position"], [0, 6, 0], 0.01)

    def test_import_options_are_flags(self):
        path = self.write("wedge.txt", "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n")
        bodies = self.json_of("cook", "--dynamic", path, "--format", "obj", "--scale=2", "--mode", "AABB", "--ground")
        self.assertEqual(sorted(round(body["mass"]) for body in bodies["bodies"]), [0, 1333])


class Cook(CommandTest):
    def test_report_has_every_field(self):
        ground, sphere = self.report(FALLING_BALL)
        self.assertNotIn("aabb", ground)
        self.assertAlmostEqual(sphere.pop("mass"), 1000 * math.pi / 6, places=2)
        expected = {"name": "ball", "center_of_mass": [0, 0, 0], "complex_triangles": 0, "error": 0}
        expected["aabb"] = {"min": [-0.5, 4.5, -0.5], "max": [0.5, 5.5, 0.5]}
        expected["colliders"] = [{"sphere": {"radius": 0.5}, "position": [0, 0, 0], "rotation": [0, 0, 0, 1]}]
        self.assertEqual(sphere, expected)

    def test_offset_scales_and_turns_with_the_body(self):
        placed = {"position": [10, 0, 0], "rotation": QUARTER_TURN_ABOUT_Z, "scale": [-2, 1, 3]}
        bodies = [placed | {"collision": {"mode": mode}} for mode in ("auto", "aabb", "hull")]
        bodies.append(placed | {"type": "static", "collision": {"mode": "mesh"}})
        report = self.report(cube_scene([1, 0, 0], *bodies))
        for body in report:
            self.assert_near(body["aabb"]["min"] + body["aabb"]["max"], [9, -4, 0, 10, -2, 3])
            self.assertEqual(body["complex_triangles"], 12)
        for body in report[:3]:
            self.assertAlmostEqual(body["mass"], 6000, delta=0.1)
            self.assert_near(body["center_of_mass"], [-3, 0.5, 1.5])

    def test_mass_and_its_centre_can_be_given(self):
        (body,) = self.report(cube_scene([1, 0, 0], {"mass": 7, "center_of_mass": [0, 0, 0]}))
        self.assert_near([body["mass"], *body["center_of_mass"]], [7, 0, 0, 0])

    def test_far_mesh_keeps_its_size(self):
        modes = [{"collision": {"mode": mode}} for mode in ("auto", "aabb", "hull")]
        for body in self.report(cube_scene([2600000.1, 0, 0], *modes)):
            self.assertAlmostEqual(body["mass"], 1000, delta=0.1)

    def test_obj_holds_closed_outward_surfaces_in_world_space(self):
        scene = cube_scene([1, 0, 0], {"name": "two\nlines", "scale": [-2, 1, 1], "collision": {"mode": "hull"}})
        capsule = {"capsule": {"radius": 1, "half_height": 1}, "rotation": QUARTER_TURN_ABOUT_Z}
        scene["bodies"] += [GROUND, ball(), {"colliders": [capsule, {"box": {"half_extents": [1, 2, 3]}}]}]
        path = self.write("scene.json", scene)
        self.json_of("cook", path, "--obj", path.with_suffix(".obj"))
        vertices, objects = read_obj(path.with_suffix(".obj").read_text())
        for triangles, volume in zip(objects, [2, math.pi / 6, math.pi * 10 / 3, 48], strict=True):
            edges = Counter((triangle[i - 1], triangle[i]) for triangle in triangles for i in range(3))
            self.assertTrue(all(count == edges[b, a] == 1 for (a, b), count in edges.items()))
            enclosed = sum(determinant(*(vertices[i] for i in triangle)) for triangle in triangles) / 6
            self.assertAlmostEqual(enclosed, volume, delta=volume / 100)
        self.assertAlmostEqual(max(y for _, y, _ in vertices), 5.5)

    def test_cooked_file_stands_for_its_source(self):
        scene = cube_scene([1, 0, 0], {"angular_velocity": [1, 2, 3]}, {"type": "static", "position": [0, -2, 0]})
        path = self.write("scene.json", scene)
        cooked = path.with_suffix(".tumble")
        self.assertEqual(self.json_of("cook", path, "-o", cooked), self.json_of("cook", cooked))
        self.assertEqual(*(self.json_of("run", file, "--ticks", 60)["hash"] for file in (path, cooked)))

        content = cooked.read_bytes()
        header = (b"\x89TUMBLE\n", 1, zlib.crc32(content[24:]), len(content) - 24)
        self.assertEqual(struct.unpack("<8sIIQ", content[:24]), header)
        self.assert_refused(tumble("cook", self.write("cut.tumble", content[:-1])), 1, "cut.tumble", "cut short")
