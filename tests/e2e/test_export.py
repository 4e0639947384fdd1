"""`tumble cook -o FILE.glb`: valid glTF that says what the extensions specify, and reads back as the same scene."""

import json
import math
import os
import random
import shutil
import struct
import subprocess
import unittest
from pathlib import Path

from harness import GROUND, ROOT, TestCase, ball, tumble

PHYSICS = "KHR_physics_rigid_bodies"
VALIDATOR = ROOT / "clients" / "node_modules" / "gltf-validator"
VALIDATE = """
const [validator, ...paths] = process.argv.slice(1);
const check = (path) => require(validator).validateBytes(new Uint8Array(require("fs").readFileSync(path)));
Promise.all(paths.map(check)).then((reports) => console.log(JSON.stringify(reports.map(({ issues }) => issues))));
"""

WEDGE = {
    "name": "wedge",
    "vertices": [0, 0, 0, 1, 0, 0, 0, 0.6, 0, 0, 0, 0.8],
    "indices": [0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3],
}
FAR = WEDGE | {"name": "far", "vertices": [v + 2600000 * (i % 3 == 0) for i, v in enumerate(WEDGE["vertices"])]}
BOX = {"box": {"half_extents": [0.3, 0.2, 0.4]}}
SHAPES = [
    {"sphere": {"radius": 0.4}},
    BOX,
    {"capsule": {"radius": 0.2, "half_height": 0.3}},
    {"capsule": {"radius": 0.2, "half_height": 0}},
    {"tapered_capsule": {"radius_top": 0.1, "radius_bottom": 0.3, "half_height": 0.3}},
    {"cylinder": {"radius": 0.3, "half_height": 0.2}},
    {"convex": {"points": WEDGE["vertices"]}},
    {"triangle_mesh": {"mesh": "wedge", "scale": [-1, 1.5, 1]}},
    {"level_set": {"mesh": "wedge", "resolution": 8, "scale": [1, 1, 1.5]}},
]
FIELD = {"heightfield": {"rows": 3, "columns": 3, "cell_size": 2, "heights": [1, 1, 1, 1, 0.2, 0.5, 1, 0.8, 1]}}


def row(bodies, spacing=5, height=1):
    """The bodies, named and out of each other's way."""
    return [{"name": f"body {i}", "position": [spacing * i, height, 0]} | body for i, body in enumerate(bodies)]


def shapes():
    draw = random.Random(1)

    def vector(count=3):
        return [draw.uniform(-0.3, 0.3) for _ in range(count)]

    def placed(shape):
        collider = shape | {"position": vector(), "rotation": vector(4), "density": draw.uniform(100, 3000)}
        return {
            "colliders": [collider],
            "rotation": vector(4),
            "linear_velocity": vector(),
            "angular_velocity": vector(),
        }

    bodies = [*map(placed, SHAPES), *({"colliders": [shape]} for shape in SHAPES)]
    bodies += [{"colliders": [BOX, SHAPES[0] | {"position": [0.5, 0.3, 0], "density": 5000}], "color": [1, 0.5, 0]}]
    bodies += [{"mesh": "wedge", "scale": [1, -0.5, 2], "collision": {"mode": mode}} for mode in ("hull", "aabb")]
    slope = {"name": "slope", "type": "static", "colliders": [{"plane": {"normal": [0, 1, 0.1], "offset": -0.3}}]}
    hill = {"name": "hill", "type": "static", "position": [-9, 0, -2], "colliders": [FIELD]}
    far = {"name": "far", "type": "static", "mesh": "far", "collision": {"mode": "mesh"}}
    decor = {"name": "decor", "type": "static", "mesh": "wedge", "collision": {"mode": "none"}}
    return {"meshes": [WEDGE, FAR], "bodies": [slope, hill, far, decor, ball(position=(-7.8, 1.6, 0.3)), *row(bodies)]}


def motions():
    moving = {"colliders": [BOX], "linear_velocity": [0, 0, 2], "angular_velocity": [1, 2, 0.5]}
    sliding = {"colliders": [BOX | {"position": [0, -0.8, 0]}], "linear_velocity": [0, 0, 3]}
    changes = [
        {"gravity_factor": -0.5, "linear_damping": 1, "angular_damping": 2, "tags": ["a"], "user_data": '"\\\n'},
        {"mass": 3, "center_of_mass": [0.1, 0, 0], "inertia": [1, 2, 2.5], "inertia_rotation": [0.3, 0, 0.1, 1]},
        {"inertia": [0, 0, 0]},
        {"vehicle": {"wheels": [{"position": [0, -0.5, z]} for z in (-1, 1)]}, "angular_velocity": [0, 0, 0]},
        {"character": {"radius": 0.4}, "colliders": [], "angular_velocity": [0, 0, 0]},
        {"infinite_mass": True, "angular_velocity": [0, 1, 0]},
        {"locks": {"linear": ["y"], "angular": ["x"]}},
        {"type": "kinematic", "colliders": [BOX | {"position": [0.5, 0, 0]}]},
        {"colliders": []},
        {"sensor": True},
        {"colliders": [SHAPES[0]], "restitution": 0.9, "restitution_combine": "maximum"},
        {"colliders": [SHAPES[0] | {"position": [0, -0.6, 0]}], "rolling_resistance": 0.2},
        {"linear_velocity": [0, 0, 90]},
    ]
    surfaces = [{"friction": 0.1, "friction_combine": "multiply"}, {"friction": 0.2, "static_friction": 0.9}]
    bodies = row([moving | change for change in changes] + [sliding | surface for surface in surfaces])
    setting = {
        "gravity": [0, -5, 0.5],
        "tick_hz": 90,
        "sleep": False,
        "bounds": {"min": [-99] * 3, "max": [99, 99, 40]},
    }
    return setting | {"bodies": [GROUND, *bodies]}


def filters():
    """Each kind of filter is dropped on each other."""
    kinds = [{}, {"layers": 2}, {"layers": 3, "mask": 2}, {"layers": 1 << 31, "mask": 1}, {"layers": 0}, {"mask": 0}]
    pairs = [(lower, upper) for lower in kinds for upper in kinds]
    supports = row([{"type": "static", "colliders": [BOX | lower]} for lower, _ in pairs], height=0)
    return {"bodies": supports + [ball(f"ball {i}", (5 * i, 1, 0)) | upper for i, (_, upper) in enumerate(pairs)]}


def joints():
    kinds = [
        {"type": "ball", "cone": 0.4, "twist": {"min": -0.1, "max": 0.2}},
        {"type": "ball", "spring": {"stiffness": 900, "damping": 50}},
        {"type": "hinge", "limits": {"min": -0.3}},
        {"type": "hinge", "motor": {"velocity": 2}},
        {"type": "hinge", "motor": {"velocity": -2, "max_force": 500}},
        {"type": "slider", "limits": {"min": -0.2, "max": 0.1, "stiffness": 9000, "damping": 90}},
        {"type": "fixed"},
        {"type": "fixed", "break_force": 100},
        {"type": "distance", "limits": {"max": 1.2}},
        {"type": "generic", "drives": [{"linear": "y", "position": 1, "stiffness": 30, "acceleration": True}]},
    ]
    bodies = row([{"colliders": [BOX]} for _ in kinds])
    # It overlaps the bodies that hang from it, so all of it must be exempt from colliding with them.
    beam = {"name": "beam", "type": "static", "rotation": [0.1, 0, 0, 1]}
    beam["colliders"] = [BOX | {"position": body["position"]} for body in bodies[::2]]
    made = []
    for i, kind in enumerate(kinds):
        ends = {"body_a": f"body {i}"} if i % 2 else {"body_a": "beam", "body_b": f"body {i}"}
        made.append(kind | ends | {"name": f"joint {i}", "anchor": [5 * i + 0.7, 1.3, 0.1], "axis": [0.1, 0.4, 1]})
    return {"bodies": [beam, *bodies], "joints": made}


SCENES = {"shapes": shapes(), "motions": motions(), "filters": filters(), "joints": joints()}


def document(path):
    content = path.read_bytes()
    return json.loads(content[20 : 20 + struct.unpack_from("<I", content, 12)[0]])


class Export(TestCase):
    def output(self, *arguments):
        result = tumble(*arguments, "--json", "--threads", 1)
        self.assertEqual(result.returncode, 0, result.stderr)
        return json.loads(result.stdout)

    def export(self, name, scene):
        source = scene if isinstance(scene, Path) else self.write(f"{name}.json", scene)
        target = self.write(f"{name}.glb", "")
        self.output("cook", source, "-o", target)
        return source, target

    def check_alike(self, source, target, ticks, tolerance):
        before, after = (self.output("run", path, "--ticks", ticks) for path in (source, target))
        for kind in "bodies", "joints":
            names = [sorted(item["name"] for item in state.get(kind, [])) for state in (before, after)]
            self.assertEqual(*names)
        for expected, actual in zip(before["bodies"], after["bodies"], strict=True):
            for key in "position", "rotation":
                signs = (1, -1) if key == "rotation" else (1,)
                gap = min(math.dist(expected[key], [sign * x for x in actual[key]]) for sign in signs)
                self.assertLess(gap, tolerance, f"the {key} of {expected['name']}")

    def test_a_scene_reads_back_and_moves_alike(self):
        for name in "motions", "filters", "joints":
            with self.subTest(name):
                self.check_alike(*self.export(name, SCENES[name]), 60, 0.003)

    def test_every_shape_flies_alike_and_lands_nearby(self):
        paths = self.export("shapes", SCENES["shapes"])
        self.check_alike(*paths, 15, 1e-4)
        self.check_alike(*paths, 40, 0.15)  # a tumble magnifies the last digit

    def test_masses_and_bounds_read_back(self):
        before, after = (self.output("cook", path)["bodies"] for path in self.export("shapes", SCENES["shapes"]))
        for expected, actual in zip(before, after, strict=True):
            with self.subTest(expected["name"]):
                self.assertEqual(len(actual["colliders"]), len(expected["colliders"]))
                # A heightfield's bounds reach below its triangles.
                for corner in ["max"] if expected["name"] == "hill" else expected.get("aabb", {}):
                    self.assertLess(math.dist(actual["aabb"][corner], expected["aabb"][corner]), 1e-4)
                if expected["name"].startswith("body"):
                    self.assertAlmostEqual(actual["mass"] / expected["mass"], 1, 5)

    def test_labels_and_colours_read_back(self):
        labels = {"name": '</a> "é\\', "tags": ["x", "y"], "user_data": "1\n2"}
        _, target = self.export("labels", {"bodies": [ball() | labels | {"color": [0.02, 0.5, 1]}]})
        server = self.serve()
        server.put("world", target.read_bytes())
        (body,) = server.call("GET", "/v1/worlds/world/scene")["bodies"]
        self.assertEqual({key: body[key] for key in labels}, labels)
        self.assertLess(math.dist(body["color"], [0.02, 0.5, 1]), 1e-5)

    def test_the_file_speaks_the_extensions_own_terms(self):
        crate = {"name": "crate", "rotation": [0, 1, 0, 1], "linear_velocity": [2, 0, 0], "colliders": [BOX]}
        content = document(self.export("crates", {"bodies": [crate, crate | {"name": "twin"}]})[1])
        self.assertNotIn("extensionsRequired", content)
        shape = {"type": "box", "box": {"size": [0.6, 0.4, 0.8]}}
        self.assertEqual(content["extensions"]["KHR_implicit_shapes"], {"shapes": [shape]})
        self.assertEqual((len(content["nodes"]), len(content["meshes"])), (2, 1))
        physics = content["nodes"][0]["extensions"][PHYSICS]
        self.assertEqual(physics["collider"], {"geometry": {"shape": 0}, "physicsMaterial": 0})
        motion = physics["motion"]
        self.assertAlmostEqual(motion["mass"], 192, 3)
        self.assertLess(math.dist(motion["inertiaDiagonal"], [192 * side / 12 for side in (0.8, 1, 0.52)]), 1e-4)
        self.assertLess(math.dist(motion["linearVelocity"], [0, 0, 2]), 1e-5)

    def test_a_scene_with_no_collider_gets_none_back(self):
        decor = {"type": "static", "mesh": "wedge", "collision": {"mode": "none"}}
        _, target = self.export("decor", {"meshes": [WEDGE], "bodies": [decor]})
        self.assertEqual(self.output("cook", target)["bodies"][0]["colliders"], [])

    def test_the_same_scene_gives_the_same_bytes(self):
        self.assertEqual(*(self.export(name, SCENES["shapes"])[1].read_bytes() for name in "ab"))

    def test_wrong_extras_are_named(self):
        content = document(self.export("ground", {"bodies": [GROUND]})[1])
        content["nodes"][0]["extras"]["tumble.v1"]["tag"] = []
        result = tumble("cook", self.write("wrong.gltf", content))
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr, r"wrong.gltf: nodes\[0\].*tumble.v1.*tag.*tags")

    @unittest.skipUnless(VALIDATOR.exists() and shutil.which("node"), "the npm packages are not installed")
    def test_the_khronos_validator_finds_no_error_or_warning(self):
        scenes = SCENES | {"empty": {}, "ground": {"bodies": [GROUND]}, "playground": ROOT / "examples/playground.json"}
        paths = [self.export(name, scene)[1] for name, scene in scenes.items()]
        reports = json.loads(subprocess.check_output(["node", "-e", VALIDATE, VALIDATOR, *paths]))
        for name, report in zip(scenes, reports, strict=True):
            self.assertEqual((name, [issue for issue in report["messages"] if issue["severity"] < 2]), (name, []))

    @unittest.skipUnless(os.environ.get("TUMBLE_CORPUS"), "TUMBLE_CORPUS is not set")
    def test_the_public_samples_read_back(self):
        paths = sorted(Path(os.environ["TUMBLE_CORPUS"], "scenes", "gltf_physics", "samples").glob("*.glb"))
        self.assertTrue(paths)
        for path in paths:
            with self.subTest(path.name):
                self.check_alike(*self.export(path.stem, path), 36, 0.003)
