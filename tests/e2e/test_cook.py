"""Generated collision of one shape, the mass that goes with it, complex collision and cooked files."""

import base64
import itertools
import json
import math
import os
import random
import re
import struct
import subprocess

import models
from harness import GROUND, PATIENCE, TUMBLE, TestCase, tumble
from models import box, capsule, cylinder, dot, inside_out, mesh, random_turn, scene_of, sphere, turned

PRIMITIVES = ["box", "sphere", "capsule", "tapered_capsule", "cylinder"]
QUAD = models.sheet(1, lambda x, z: 0)
HILLS = models.sheet(24, lambda x, z: 0.1 * math.sin(5 * x) * math.cos(4 * z))


def kinds(body):
    return [next(key for key in collider if isinstance(collider[key], dict)) for collider in body["colliders"]]


def reach(collider, way):
    """How far a convex collider reaches along a unit vector."""
    x, y, z, w = collider["rotation"]
    own = models.rotate([x, y, z, -w], way)
    [kind] = kinds({"colliders": [collider]})
    shape = collider[kind]
    if kind == "convex":
        result = max(dot(shape["points"][i : i + 3], own) for i in range(0, len(shape["points"]), 3))
    elif kind == "box":
        result = dot(shape["half_extents"], [abs(x) for x in own])
    elif kind == "cylinder":
        result = shape["radius"] * math.hypot(own[0], own[2]) + shape["half_height"] * abs(own[1])
    else:
        top, bottom = (shape.get(key, shape.get("radius")) for key in ("radius_top", "radius_bottom"))
        result = max(top + shape.get("half_height", 0) * own[1], bottom - shape.get("half_height", 0) * own[1])
    return result + dot(collider["position"], way)


def excesses(body, triangles):
    """By how much the colliders outreach the mesh in each of many directions, over the mesh's longest side."""
    corners = {tuple(corner) for triangle in triangles for corner in triangle}
    longest = max(max(column) - min(column) for column in zip(*corners, strict=True))
    draw = random.Random(1)
    ways = [models.unit([draw.gauss(0, 1) for _ in range(3)]) for _ in range(40)]
    ways += [[sign * (i == axis) for i in range(3)] for axis in range(3) for sign in (-1, 1)]
    return [
        (max(reach(c, way) for c in body["colliders"]) - max(dot(corner, way) for corner in corners)) / longest
        for way in ways
    ]


def gltf(triangles, nodes):
    data = b"".join(struct.pack("<3f", *corner) for triangle in triangles for corner in triangle)
    return {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": nodes,
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 3 * len(triangles)}],
        "bufferViews": [{"buffer": 0, "byteLength": len(data)}],
        "buffers": [{"byteLength": len(data), "uri": "data:;base64," + base64.b64encode(data).decode()}],
    }


class CookCase(TestCase):
    def json_of(self, *arguments):
        done = tumble(*arguments, "--json")
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout)

    def cook(self, scene, *flags, name="scene.json"):
        return self.json_of("cook", self.write(name, scene), *flags)["bodies"]

    def assert_near(self, actual, expected, delta=1e-4):
        self.assertLessEqual(math.dist(actual, expected), delta, f"{actual} is not {expected}")

    def assert_bounds(self, body, low, high):
        self.assert_near(body["aabb"]["min"] + body["aabb"]["max"], [*low, *high])


class TrickyInputs(CookCase):
    def test_mirrored_box_keeps_its_mass(self):
        [body] = self.cook(scene_of([box((1, 0, 0), (2, 1, 1))], scale=[-1, 1, 1]))
        self.assert_bounds(body, (-2, 0, 0), (-1, 1, 1))
        self.assert_near([body["mass"] / 1000, *body["center_of_mass"]], [1, -1.5, 0.5, 0.5])

    def test_turned_cube_under_a_stretched_parent_is_a_sheared_prism(self):
        turn = [0, 0, math.sin(math.pi / 8), math.cos(math.pi / 8)]
        nodes = [{"scale": [2, 1, 1], "children": [1]}, {"mesh": 0, "rotation": turn}]
        [body] = self.cook(gltf(box([-0.5] * 3, [0.5] * 3), nodes), "--dynamic", name="prism.gltf")
        self.assert_bounds(body, (-1.41421, -0.70711, -0.5), (1.41421, 0.70711, 0.5))
        self.assertAlmostEqual(body["mass"], 2000, delta=0.01)
        self.assertEqual([len(collider["convex"]["points"]) for collider in body["colliders"]], [3 * 8])

    def test_flat_quad_is_a_thin_solid_that_rests_on_the_ground(self):
        scene = scene_of([QUAD], position=[0, 1, 0], rotation=[0.2, 0, 0.1, 1])
        scene["bodies"].append(GROUND)
        quad = self.cook(scene)[0]
        thickness = 2 * quad["colliders"][0]["box"]["half_extents"][1]
        self.assertTrue(0 < thickness <= 0.02)
        self.assertAlmostEqual(quad["mass"], 1000 * thickness, delta=0.001)
        rested = self.json_of("run", self.write("scene.json", scene), "--ticks", 300)["bodies"][0]
        self.assertTrue(rested["sleeping"])
        self.assertAlmostEqual(rested["position"][1], thickness / 2, delta=0.002)

    def test_far_box_is_one_metre_wide(self):
        for mode in ("auto", "aabb", "box", "hull"):
            [body] = self.cook(scene_of([box((2600000, 0, 0), (2600001, 1, 1))]), "--mode", mode)
            self.assert_bounds(body, (2600000, 0, 0), (2600001, 1, 1))
            self.assert_near([body["mass"] / 1000, *body["center_of_mass"]], [1, 2600000.5, 0.5, 0.5])

    def test_triangles_of_no_area_add_nothing(self):
        extras = [[[0, 0, 0], [1, 1, 1], [1, 1, 1]], [[2, 2, 2], [3, 3, 3], [5, 5, 5]], [[9, 0, 0]] * 3]
        for body in self.cook(scene_of([[extra, *box()] for extra in extras])):
            self.assertEqual((kinds(body), body["complex_triangles"]), (["box"], 12))
            self.assert_bounds(body, (0, 0, 0), (1, 1, 1))
            self.assertAlmostEqual(body["mass"], 1000, delta=0.01)

    def test_turned_model_of_a_primitive_gives_that_primitive(self):
        cases = [("box", box((0, 0, 0), size)) for size in ((1, 1, 1), (0.1, 9, 0.1), (2, 0.01, 1))]
        cases += [("sphere", models.icosphere(splits)) for splits in (1, 2)]
        cases += [("cylinder", cylinder(1, 1, 8)), ("capsule", capsule(0.5, 0.5, 1, 8)), ("sphere", sphere(1, 64))]
        for segments in (12, 16, 32):
            cases += [("sphere", sphere(0.7, segments))]
            cases += [("cylinder", cylinder(0.5, half, segments)) for half in (0.05, 0.433, 1, 20)]
            cases += [("capsule", capsule(0.5, 0.5, half, segments)) for half in (0.1, 1, 20)]
            cases += [("tapered_capsule", capsule(*sizes, segments)) for sizes in ((0.2, 0.6, 0.5), (0.5, 0.4, 3))]
        draw = random.Random(1)
        meshes = [turned(triangles, random_turn(draw), (1, -2, 3)) for _, triangles in cases]
        for type in ("dynamic", "static"):
            bodies = self.cook(scene_of(meshes, type=type))
            self.assertEqual([kinds(body) for body in bodies], [[kind] for kind, _ in cases])
            self.assertLessEqual(max(body["error"] for body in bodies), 0.02)
        for body, triangles in zip(bodies, meshes, strict=True):
            self.assertAlmostEqual(body["mass"] / models.volume(triangles), 1000, delta=0.2)
        for body, triangles in list(zip(bodies, meshes, strict=True))[::3]:
            self.assertLessEqual(max(map(abs, excesses(body, triangles))), max(1.05 * body["error"], 0.01))


class Modes(CookCase):
    def test_each_primitive_mode_gives_one_that_holds_the_mesh(self):
        lump = turned(box() + box((0.5, 0.2, 0.2), (3, 0.6, 0.6)), random_turn(random.Random(2)))
        for mode in [*PRIMITIVES, "hull"]:
            [body] = self.cook(scene_of([lump]), "--mode", mode)
            self.assertEqual(kinds(body), [mode.replace("hull", "convex")])
            self.assertGreater(min(excesses(body, lump)), -1e-5)
            self.assertLessEqual(max(excesses(body, lump)), 1.05 * body["error"])
            self.assertAlmostEqual(body["mass"], 1320, delta=2)

    def test_error_is_the_gap_that_geometry_gives(self):
        root = math.sqrt
        cases = [
            (box(), "sphere", (root(3) - 1) / 2),
            (box(), "cylinder", (root(2) - 1) / 2),
            (sphere(1, 64), "box", (root(3) - 1) / 2),
            (sphere(1, 64), "cylinder", (root(2) - 1) / 2),
            (cylinder(1, 2, 64), "aabb", (root(2) - 1) / 4),
            (cylinder(1, 2, 12), "cylinder", (1 - math.cos(math.pi / 12)) / 4),
            (box()[2:], "box", 0.5),
            (box() + box((2, 0, 0), (3, 1, 1)), "hull", 0.5 / 3),
        ]
        scene = scene_of([triangles for triangles, _, _ in cases])
        for body, (_, mode, _) in zip(scene["bodies"], cases, strict=True):
            body["collision"] = {"mode": mode}
        for body, (_, mode, error) in zip(self.cook(scene), cases, strict=True):
            self.assertAlmostEqual(body["error"], error, delta=0.035 * error, msg=mode)

    def test_other_modes(self):
        modes = ["hull", "level_set", "mesh", "none"]
        scene = {
            "meshes": [mesh("m", sphere(1, 32))],
            "bodies": [{"mesh": "m", "collision": {"mode": m}} for m in modes],
        }
        bodies = self.cook(scene)
        self.assertEqual([kinds(body) for body in bodies], [["convex"], ["level_set"], ["triangle_mesh"], []])
        self.assertLessEqual(len(bodies[0]["colliders"][0]["convex"]["points"]), 3 * 32)
        self.assertLess(bodies[1]["error"], 0.01)
        for body in bodies[:3]:
            self.assertAlmostEqual(body["mass"], 1000 * models.volume(sphere(1, 32)), delta=0.1)

    def test_every_mode_takes_sheets_lines_specks_and_points(self):
        meshes = [QUAD, QUAD[:1], [[[0, 0, 0], [1, 1, 1], [2, 2, 2]]], [[[1, 1, 1]] * 3], box(high=[0.001] * 3)]
        scene = scene_of([*meshes, box()])
        scene["meshes"][-1]["indices"] = []
        for mode in [*PRIMITIVES, "hull", "aabb", "auto"]:
            for body in self.cook(scene, "--mode", mode):
                self.assertEqual(len(body["colliders"]), 1, mode)
                self.assertGreater(body["mass"], 0, mode)

    def test_static_body_keeps_its_triangles_where_a_primitive_would_hide_something(self):
        doorway = box(high=(14, 3, 0.3)) + box((15, 0, 0), (30, 3, 0.3)) + box((14, 2, 0), (15, 3, 0.3))
        lowland = models.mapped(HILLS, lambda corner: models.times(corner, (100, 5, 100)))
        dome = inside_out(sphere(10, 32))
        holed = models.sheet(9, lambda x, z: 0)
        del holed[80:82]
        for body in self.cook(scene_of([doorway, lowland, dome, holed, box()[2:]], type="static")):
            self.assertEqual((kinds(body), body["error"]), (["triangle_mesh"], 0))

    def test_moving_body_that_is_no_primitive_gets_one_hull_if_that_fits(self):
        for body in self.cook(
            scene_of([cylinder(1, 1, 5), models.icosphere(0), models.lathe([(0, 1), (1, 0), (0, 0)], 24)])
        ):
            self.assertEqual(kinds(body), ["convex"])
            self.assertLess(body["error"], 1e-5)


class Instances(CookCase):
    def test_stretched_instances_stay_within_tolerance(self):
        tilt = random_turn(random.Random(3))
        meshes = [sphere(1, 24), cylinder(0.1, 3, 6), turned(box(high=(3, 1, 2)), tilt), capsule(0.2, 0.5, 1, 24)]
        scales = [[2, 2, 2], [-1, 1, 1], [3, 1, 1], [10, -0.3, 10]]
        scene = scene_of(meshes)
        scene["bodies"] = [body | {"scale": scale} for body in scene["bodies"] for scale in scales]
        bodies = self.cook(scene)
        self.assertEqual([kinds(body) for body in bodies[:2]], [["sphere"]] * 2)
        for body, (triangles, scale) in zip(bodies, itertools.product(meshes, scales), strict=True):
            stretched = models.mapped(triangles, lambda corner, scale=scale: models.times(corner, scale))
            self.assertLessEqual(body["error"], 0.02)
            self.assertLessEqual(max(map(abs, excesses(body, stretched))), 0.0206)
            self.assertAlmostEqual(body["mass"] / abs(models.volume(stretched)), 1000, delta=0.1)
            self.assertLessEqual(max(len(c.get("convex", {}).get("points", [])) for c in body["colliders"]), 3 * 32)

    def test_cylinder_stretched_along_its_axis_stays_one(self):
        [body] = self.cook(scene_of([cylinder(1, 1, 32)], scale=[0.5, 3, -0.5]))
        self.assert_near(body["colliders"][0]["cylinder"].values(), [0.5, 3])

    def test_tolerance_in_metres_holds_for_the_largest_instance(self):
        collision = {"tolerance_metres": 0.05}
        small, large = (self.cook(scene_of([cylinder(1, 1, 16)], scale=[s] * 3, collision=collision)) for s in (1, 20))
        self.assertEqual(kinds(small[0]) + kinds(large[0]), ["cylinder", "convex"])

    def test_floor_made_of_a_scaled_square_stays_thin(self):
        for body in self.cook(scene_of([QUAD, turned(QUAD, [0, 0.6, 0, 0.8])], type="static", scale=[100] * 3)):
            self.assertEqual(kinds(body), ["box"])
            self.assertLessEqual(body["aabb"]["max"][1], 0.0051)


class Mass(CookCase):
    def test_world_uses_the_meshs_mass_and_inertia_and_gives_them_back(self):
        # A box of 1 by 2 by 3 m, in a collider that is much larger.
        scene = scene_of([box()], name="b", scale=[1, -2, 3], density=500, collision={"mode": "sphere"})
        server = self.serve()
        server.put("first", scene)
        server.put("second", server.call("GET", "/v1/worlds/first/scene"))
        for world in ("first", "second"):
            server.commands(world, {"apply_impulse": {"body": "b", "impulse": [3000, 0, 0], "point": [0.5, 0, 1.5]}})
            [body] = server.state(world)["bodies"]
            self.assert_near(body["linear_velocity"], [1, 0, 0])
            self.assert_near(body["angular_velocity"], [0, 0, -12 / (1 + 4)])

    def test_stated_mass_and_centre_win(self):
        [body] = self.cook(scene_of([box() + box((0.5, 0, 0), (2, 1, 1))], mass=7, center_of_mass=[0, 0, 0]))
        self.assert_near([body["mass"], *body["center_of_mass"]], [7, 0, 0, 0])


class ComplexCollision(CookCase):
    def scene(self, *collisions, type="static"):
        bodies = [{"mesh": "hills", "type": type, "collision": collision} for collision in collisions]
        return {"meshes": [mesh("hills", HILLS), mesh("hills_lod1", QUAD)], "bodies": bodies}

    def test_it_is_the_complex_mesh_or_else_the_level_of_detail(self):
        choices = [{}, {"lod": 1}, {"lod": 2}, {"lod": 2, "complex_mesh": "hills_lod1"}, {"lod": 4000000000}]
        whole, half, quarter, named, last = (body["complex_triangles"] for body in self.cook(self.scene(*choices)))
        self.assertEqual((whole, named), (1152, 2))
        self.assert_near([half, quarter], [576, 288], 3)
        self.assertTrue(0 < last < quarter)

    def test_levels_that_the_file_has_are_used_as_they_are(self):
        scene = self.scene({"lod": 1}, {"lod": 2})
        scene["meshes"][0]["lods"] = ["hills_lod1"]
        self.assertEqual([body["complex_triangles"] for body in self.cook(scene)], [2, 2])

    def test_box_is_not_simplified_into_something_else(self):
        self.assertEqual(self.cook(scene_of([box()], collision={"lod": 3}))[0]["complex_triangles"], 12)

    def test_mode_mesh_collides_with_it_and_reports_its_gap(self):
        scene = self.scene({"mode": "mesh", "lod": 2}, {"mode": "mesh", "complex_mesh": "hills_lod1"})
        obj = self.write("colliders.obj", "")
        simplified, flat = self.cook(scene, "--obj", obj)
        self.assertEqual(obj.read_text().count("\nf "), simplified["complex_triangles"] + 2)
        self.assertTrue(0 < simplified["error"] < 0.02)
        self.assertAlmostEqual(flat["error"], 0.1, delta=0.001)


class Progress(CookCase):
    def test_terminal_shows_a_long_cook_on_one_line_and_is_left_clean(self):
        colliders = [{"level_set": {"mesh": "ball", "resolution": size}} for size in range(40, 52)]
        path = self.write("ball.json", {"meshes": [mesh("ball", sphere(1, 16))], "bodies": [{"colliders": colliders}]})
        screen, terminal = os.openpty()
        subprocess.run([TUMBLE, "cook", path], stdout=subprocess.DEVNULL, stderr=terminal, timeout=PATIENCE, check=True)
        os.write(terminal, b"$")
        shown = ""
        while not shown.endswith("$"):
            shown += os.read(screen, 4096).decode()
        os.close(terminal)
        os.close(screen)
        self.assertRegex(shown, r"^(tumble: cooking ball.json: \d+%\r)+\x1b\[K\$$")
        shares = [int(share) for share in re.findall(r"(\d+)%", shown)]
        self.assertEqual(shares, sorted(set(shares)))


class CookedFiles(CookCase):
    def setUp(self):
        modes = [*PRIMITIVES, "hull", "aabb", "level_set", "auto"]
        bodies = [{"mesh": "ball", "position": [1 + i, 3, 5], "collision": {"mode": m}} for i, m in enumerate(modes)]
        land = {"mesh": "land", "type": "static", "scale": [12] * 3, "collision": {"mode": "mesh", "lod": 1}}
        meshes = [mesh("land", HILLS), mesh("ball", sphere(0.2, 48))]
        self.source = self.write("scene.json", {"meshes": meshes, "bodies": [land, *bodies]})

    def save(self, source, name, *flags):
        path = self.source.with_name(name)
        return path, self.json_of("cook", source, "-o", path, *flags)

    def test_bytes_are_the_same_on_any_thread_count_and_when_cooked_again(self):
        one, _ = self.save(self.source, "one.tumble", "--threads", 1)
        three, _ = self.save(self.source, "three.tumble", "--threads", 3)
        again, _ = self.save(one, "again.tumble")
        self.assertEqual(len({path.read_bytes() for path in (one, three, again)}), 1)

    def test_file_without_render_meshes_is_smaller_and_simulates_the_same(self):
        whole, report = self.save(self.source, "whole.tumble")
        lean, lean_report = self.save(self.source, "lean.tumble", "--no-render-meshes")
        self.source.unlink()
        self.assertLess(lean.stat().st_size, whole.stat().st_size / 2)
        self.assertEqual(*(self.json_of("run", path, "--ticks", 60)["bodies"] for path in (whole, lean)))
        # The triangles are gone, so nothing here can have been generated again.
        for body in report["bodies"][1:]:
            body["complex_triangles"] = 0
        self.assertEqual([lean_report, self.json_of("cook", lean)], [report] * 2)

    def test_damage_and_a_later_version_are_refused(self):
        content = self.save(self.source, "whole.tumble")[0].read_bytes()
        for place, cause in ((8, "newer Tumble"), (len(content) // 2, "checksum")):
            changed = content[:place] + bytes([content[place] ^ 2]) + content[place + 1 :]
            done = tumble("cook", self.write("bad.tumble", changed))
            self.assertEqual(done.returncode, 1)
            self.assertIn(cause, done.stderr)
