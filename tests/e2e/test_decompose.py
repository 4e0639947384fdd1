"""Convex decomposition, judged by shapes whose answer is known, by falling balls, and by an independent scorer."""

import json
import os
import unittest
from pathlib import Path

import meshes
import numpy as np
from harness import GROUND, TestCase, tumble
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation
from score_colliders import score
from wavefront import read_obj

CORPUS = os.environ.get("TUMBLE_CORPUS")
# A file holds a round shape as triangles, and the scorer's winding number is only good to a few hundredths.
SCORER_SLACK = 1.05


def turned(triangles, seed):
    """With the six digits that a file would keep."""
    return (triangles @ Rotation.random(random_state=seed).as_matrix().T).round(6)


def scene(triangles, *others, **body):
    mesh = {"name": "thing", "vertices": triangles.ravel().tolist(), "indices": list(range(3 * len(triangles)))}
    return {"meshes": [mesh], "bodies": [{"name": "thing", "mesh": "thing", **body}, *others]}


def kinds(body):
    return sorted((collider.keys() - {"position", "rotation"}).pop() for collider in body["colliders"])


def boxes_at_random(seed):
    rng = np.random.default_rng(seed)
    boxes = (meshes.separate([(-half, half)]) for half in rng.uniform(0.03, 0.5, (5, 3)))
    return np.concatenate([turned(box, seed + i) + rng.uniform(-0.4, 0.4, 3) for i, box in enumerate(boxes)])


class Decomposing(TestCase):
    def cook_file(self, path, *flags):
        self.parts = self.write("parts.obj", "")
        done = tumble("cook", path, "--json", "--obj", self.parts, *flags)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.warnings = "".join(line for line in done.stderr.splitlines() if not line.endswith("%"))
        return json.loads(done.stdout)["bodies"][0]

    def cook(self, triangles, **collision):
        return self.cook_file(self.write("scene.json", scene(triangles, collision=collision)))

    def scored_error(self, triangles):
        result = score(triangles, read_obj(self.parts), samples=1500)
        self.assertEqual(result["nonconvex_parts"], 0)
        return max(result["excess"]["max"], result["missing"]["max"])

    def assert_fits(self, triangles, body, tolerance):
        error = self.scored_error(triangles)
        self.assertLessEqual(error, SCORER_SLACK * tolerance)
        self.assertLessEqual(body["error"], tolerance)
        self.assertLessEqual(error, max(SCORER_SLACK**2 * body["error"], 0.55 * tolerance))
        self.assertEqual(self.warnings, "")
        for collider in body["colliders"]:
            self.assertLessEqual(len(collider.get("convex", {}).get("points", [])), 3 * 32)

    def drop_ball(self, triangles, radius, place):
        ball = {"name": "ball", "position": place, "colliders": [{"sphere": {"radius": radius}}]}
        thing = scene(triangles, ball, GROUND, type="kinematic", position=[0, 1, 0])
        done = tumble("run", self.write("scene.json", thing), "--ticks", 150, "--json")
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout)["bodies"][1]["position"]


class KnownShapes(Decomposing):
    def assert_boxes(self, triangles, count):
        for seed in range(4):
            with self.subTest(seed=seed):
                body = self.cook(turned(triangles, seed) if seed else triangles)
                self.assertEqual(kinds(body), ["box"] * count)
                self.assertLess(body["error"], 1e-3)

    def test_ell_is_two_boxes(self):
        self.assert_boxes(meshes.welded(meshes.ell()), 2)

    def test_table_of_overlapping_boxes_is_five(self):
        self.assert_boxes(meshes.separate(meshes.table()), 5)

    def test_table_of_touching_boxes_is_five(self):
        self.assert_boxes(meshes.separate(meshes.table(inset=0, sunk=0)), 5)

    def test_welded_table_is_five_boxes(self):
        for inset, leg in [(0.1, 0.08), (0, 0.08), (0.02, 0.04), (0.15, 0.2)]:
            with self.subTest(inset=inset, leg=leg):
                self.assert_boxes(meshes.welded(meshes.table(inset, leg)), 5)

    def test_dumbbell_is_two_spheres_and_a_cylinder(self):
        bar = meshes.lathe([(0, -0.8), (0.15, -0.8), (0.15, 0.8), (0, 0.8)])
        ends = [meshes.ball(0.4) + np.array([0, y, 0]) for y in (-1, 1)]
        self.assertEqual(kinds(self.cook(np.concatenate([bar, *ends]))), ["cylinder", "sphere", "sphere"])

    def test_decompose_gives_hulls_even_to_a_static_box(self):
        box = meshes.separate(meshes.ell()[:1])
        body = self.cook_file(self.write("scene.json", scene(box, type="static", collision={"mode": "decompose"})))
        self.assertEqual([len(collider["convex"]["points"]) for collider in body["colliders"]], [24])

    def test_ball_falls_through_a_hole_and_rests_beside_it(self):
        for hole in (0.05, 0.08, 0.11, 0.15, 0.3, 0.6):
            with self.subTest(hole=hole):
                radius = 0.7 * hole / 2
                self.assertAlmostEqual(self.drop_ball(meshes.plate(hole), radius, [0, 2, 0])[1], radius, delta=0.01)
        self.assertAlmostEqual(self.drop_ball(meshes.plate(), 0.1, [0.33, 1.3, 0])[1], 1.15, delta=0.01)

    def test_only_a_hole_that_goes_through_is_cut_finer_than_the_tolerance(self):
        dent = meshes.lathe([(0, 0), (0.5, 0), (0.5, 0.2), (0.05, 0.2), (0.05, 0.1), (0, 0.1)])
        self.assertLess(self.cook(turned(meshes.plate(0.1), 1))["error"], 0.3 * 0.05)
        self.assertEqual(self.cook(dent), self.cook(dent, tolerance=0.0200001))

    def test_loose_tolerance_or_max_parts_may_choke_a_hole(self):
        plate = meshes.plate(0.1)
        count = len(self.cook(plate, tolerance=0.0201)["colliders"])
        self.assertLess(count, len(self.cook(plate)["colliders"]))
        self.assertLessEqual(len(self.cook(plate, max_parts=count)["colliders"]), count)

    def test_ball_rests_inside_a_mug(self):
        x, y, z = self.drop_ball(meshes.mug(), 0.2, [0.05, 2.5, 0])
        self.assertAlmostEqual(y, 1 + 0.08 + 0.2, delta=0.03)
        self.assertLess(np.hypot(x, z), 0.34 - 0.2 + 0.01)

    def test_ball_reaches_the_bottom_of_a_bucket_of_one_wall(self):
        bucket = meshes.lathe([(0, 0), (0.4, 0), (0.4, 1)], 16)
        self.assertAlmostEqual(self.drop_ball(bucket, 0.2, [0.05, 2.5, 0])[1], 1 + 0.2, delta=0.03)

    def test_thick_solid_has_no_hollow_where_cuts_meet(self):
        ball = meshes.ball(1)
        self.cook(ball, mode="decompose", tolerance=0.012)
        inside = np.random.default_rng(1).uniform(-0.45, 0.45, (2000, 3))
        hulls = [ConvexHull(part.reshape(-1, 3)).equations for part in read_obj(self.parts)]
        heights = [(inside @ planes[:, :3].T + planes[:, 3]).max(axis=1) for planes in hulls]
        self.assertLess(np.min(heights, axis=0).max(), 0.012 * 2)


class UntidyMeshes(Decomposing):
    def test_wrongly_wound_table_is_still_five_boxes(self):
        table = meshes.welded(meshes.table(leg=0.2))
        some = np.random.default_rng(0).random(len(table)) < 0.4
        variants = {
            "inside out": table[:, ::-1],
            "mixed": np.where(some[:, None, None], table[:, ::-1], table),
            "twice over": np.concatenate([table, table]),
            "cracked": table + np.random.default_rng(0).uniform(-1e-5, 1e-5, table.shape),
        }
        for name, triangles in variants.items():
            with self.subTest(name):
                self.assertEqual(kinds(self.cook(triangles)), ["box"] * 5)

    def test_open_and_flat_meshes_keep_their_openings(self):
        variants = {
            "cup of one wall": meshes.lathe([(0, 0), (0.4, 0), (0.5, 0.6)], 16),
            "two-sided ell": np.concatenate([meshes.welded(meshes.ell())[:, ::step] for step in (1, -1)]),
            "flat ring": meshes.lathe([(0.3, 0), (0.5, 0)], 16),
            "holed ring": meshes.torus(0.35, 0.15, 16)[np.random.default_rng(0).random(256) < 0.95],
        }
        for name, triangles in variants.items():
            with self.subTest(name):
                self.assert_fits(triangles, self.cook(triangles, tolerance=0.03), 0.03)

    def test_tangled_boxes_fit_and_auto_needs_no_more_parts(self):
        for seed in range(3):
            with self.subTest(seed=seed):
                triangles = boxes_at_random(seed)[3 * seed :]
                hulls = self.cook(triangles, mode="decompose")
                self.assert_fits(triangles, hulls, 0.02)
                best = self.cook(triangles)
                self.assert_fits(triangles, best, 0.02)
                self.assertLessEqual(len(best["colliders"]), len(hulls["colliders"]))

    def test_size_and_place_do_not_matter(self):
        for scale, offset in [(1e-2, 0), (1e5, 0), (1, 2600000)]:
            with self.subTest(scale=scale, offset=offset):
                self.assertEqual(kinds(self.cook(meshes.welded(meshes.table()) * scale + offset)), ["box"] * 5)


class Limits(Decomposing):
    ring = meshes.torus(0.35, 0.15, 16)

    def test_tolerance_metres_caps_the_tolerance(self):
        self.assert_fits(10 * self.ring, self.cook(10 * self.ring, tolerance=0.2, tolerance_metres=0.2), 0.02)

    def test_max_parts_binds_and_the_warning_gives_the_error(self):
        errors = []
        for most in (1, 3, 5):
            body = self.cook(self.ring, mode="decompose", max_parts=most)
            self.assertLessEqual(len(body["colliders"]), most)
            self.assertIn(f"misses the tolerance, with a gap of {body['error']:.3g}", self.warnings)
            self.assertAlmostEqual(body["error"] / self.scored_error(self.ring), 1, delta=0.1)
            errors.append(body["error"])
        self.assertGreater(errors[0], errors[1])
        self.assertGreater(errors[1], errors[2])

    def test_max_parts_that_is_just_enough_changes_nothing(self):
        self.assertEqual(kinds(self.cook(meshes.welded(meshes.table()), max_parts=5)), ["box"] * 5)
        self.assertEqual(self.warnings, "")

    def test_max_parts_joins_separate_pieces(self):
        for most in (1, 2, 4):
            self.assertLessEqual(len(self.cook(meshes.separate(meshes.table()), max_parts=most)["colliders"]), most)

    def test_cooked_file_is_the_same_on_any_threads(self):
        whole = {"meshes": [], "bodies": []}
        for i, triangles in enumerate([self.ring, meshes.plate(), boxes_at_random(0)]):
            whole["meshes"].append({**scene(triangles)["meshes"][0], "name": f"mesh_{i}"})
            whole["bodies"].append({"mesh": f"mesh_{i}"})
        path, cooked = self.write("scene.json", whole), self.write("scene.tumble", "")
        results = set()
        for threads in (1, 2, 3):
            self.cook_file(path, "--threads", threads, "-o", cooked)
            results.add(cooked.read_bytes())
        self.assertEqual(len(results), 1)


@unittest.skipUnless(CORPUS, "TUMBLE_CORPUS is not set")
class Corpus(Decomposing):
    def test_every_mesh_is_within_tolerance(self):
        paths = sorted(Path(CORPUS, "meshes").glob("*.obj"))
        self.assertTrue(paths)
        for path in paths:
            with self.subTest(path.name):
                counts = []
                for mode in ("decompose", "auto"):
                    body = self.cook_file(path, "--dynamic", "--mode", mode, "--tolerance", 0.025)
                    self.assert_fits(np.concatenate(read_obj(path)), body, 0.025)
                    counts.append(len(body["colliders"]))
                self.assertLessEqual(counts[1], counts[0])
