"""Runs the JSON examples in the manual's pages on scenes, commands and joints.

A scene is uploaded paused. A batch goes to the last scene, and the block after it is part of its reply.
"""

import io
import json
import math
import re
import zipfile

from harness import ROOT, TestCase
from workload import TETRAHEDRON


def with_its_files(scene):
    """A zip of the scene and a stand-in for each mesh file that it names."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as content:
        content.writestr("scene.json", json.dumps(scene))
        for mesh in scene.get("meshes", []):
            if "file" in mesh:
                content.writestr(mesh["file"], TETRAHEDRON)
    return archive.getvalue()


class Manual(TestCase):
    def assert_shows(self, shown, actual):
        if isinstance(shown, dict) and shown:
            for key, value in shown.items():
                self.assert_shows(value, actual[key])
        elif isinstance(shown, list) and all(isinstance(part, int | float) for part in shown):
            self.assertLess(math.dist(actual, shown), 0.01 + 2e-3 * math.hypot(*shown), actual)
        elif isinstance(shown, list):
            for one, other in zip(shown, actual, strict=True):
                self.assert_shows(one, other)
        elif isinstance(shown, int | float):
            self.assertAlmostEqual(actual, shown, delta=0.01)
        else:
            self.assertEqual(actual, shown)

    def run_page(self, page):
        server = self.serve()
        blocks = re.findall(r"```json\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
        self.assertTrue(blocks)
        examples = map(json.loads, blocks)
        for example in examples:
            if "commands" in example:
                self.assert_shows(next(examples), server.request("POST", "/v1/worlds/page/commands", example).json)
            else:
                server.put("page", with_its_files(example))

    def test_scene_format(self):
        self.run_page("scene-format.md")

    def test_commands(self):
        self.run_page("commands.md")

    def test_characters(self):
        self.run_page("characters.md")

    def test_vehicles(self):
        self.run_page("vehicles.md")

    def test_grabbing(self):
        self.run_page("grabbing.md")

    def test_joints(self):
        self.run_page("joints.md")
