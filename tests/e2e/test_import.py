"""Artists' files through the whole program: on the command line, in an upload, and in a running world."""

import json

from harness import TestCase, tumble

COLLADA = """<?xml version='1.0'?><COLLADA version='1.4.1'><library_geometries><geometry id='g'><mesh><source id='p'>
<float_array id='a' count='12'>0 0 0 1 0 0 0 1 0 0 0 1</float_array><technique_common>
<accessor source='#a' count='4' stride='3'><param name='X' type='float'/><param name='Y' type='float'/>
<param name='Z' type='float'/></accessor></technique_common></source>
<vertices id='v'><input semantic='POSITION' source='#p'/></vertices><triangles count='4'>
<input semantic='VERTEX' source='#v' offset='0'/><p>0 2 1 0 1 3 0 3 2 1 2 3</p></triangles></mesh></geometry>
</library_geometries><library_visual_scenes><visual_scene id='s'><node id='n' name='part'><instance_geometry url='#g'/>
</node></visual_scene></library_visual_scenes><scene><instance_visual_scene url='#s'/></scene></COLLADA>"""

# Assimp follows the node into itself until its stack runs out.
CRASHING_COLLADA = COLLADA.replace("</node>", "<instance_node url='#n'/></node>")

BOX_FACES = "f -8 -6 -5 -7\nf -4 -3 -1 -2\nf -8 -7 -3 -4\nf -6 -2 -1 -5\nf -8 -4 -2 -6\nf -7 -5 -1 -3\n"


def cube(name, side):
    corners = (" ".join(str(side * (i >> axis & 1)) for axis in range(3)) for i in range(8))
    return f"o {name}\n" + "".join(f"v {corner}\n" for corner in corners) + BOX_FACES


CRATE = cube("Crate", 1) + cube("UBX_Crate_00", 2) + "o Crate_LOD1\nf 1 2 3\nf 2 4 3\n"


class Import(TestCase):
    def report(self, path, *flags):
        result = tumble("cook", path, "--json", *flags)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return json.loads(result.stdout)["bodies"]

    def test_an_artists_collision_is_used_unless_a_mode_is_asked_for(self):
        path = self.write("crate.obj", CRATE)
        (crate,) = self.report(path, "--dynamic")
        self.assertIn("box", crate["colliders"][0])
        self.assertAlmostEqual(crate["aabb"]["max"][1], 2, places=4)
        (crate,) = self.report(path, "--dynamic", "--mode", "hull")
        self.assertAlmostEqual(crate["aabb"]["max"][1], 1, places=4)

    def test_lod_chooses_the_files_own_level(self):
        path = self.write("crate.obj", CRATE)
        counts = [self.report(path, "--lod", level)[0]["complex_triangles"] for level in (0, 1)]
        self.assertEqual(counts, [12, 2])

    def test_a_spawned_body_has_the_artists_collision_at_its_own_scale(self):
        server = self.serve()
        server.put("w", CRATE.encode())
        spawn = {"create_body": {"mesh": "Crate", "position": [10, 0, 0], "scale": [1, 3, 1]}}
        server.commands("w", spawn)
        ray = {"raycast": {"origin": [11.5, 10, 1.5], "direction": [0, -1, 0], "max_distance": 20}}
        self.assertAlmostEqual(server.commands("w", ray)["results"][0]["hit"]["distance"], 4, places=3)

    def test_a_file_that_crashes_assimp_is_one_line_and_exit_code_1(self):
        result = tumble("cook", self.write("loop.dae", CRASHING_COLLADA))
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr, r"\Atumble: \S*loop.dae: it is damaged.*\n\Z")

    def test_assimp_is_there_in_the_sandbox_of_an_upload(self):
        server = self.serve()
        server.put("w", COLLADA.encode())
        self.assertEqual([body["name"] for body in server.state("w")["bodies"]], ["part"])
