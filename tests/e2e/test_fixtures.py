"""Opens what each release stored, and carries on from it. A later engine owes the same world, but not the same bits."""

import json
import math
import shutil
import tempfile

from harness import ROOT, TestCase, tumble

RELEASES = sorted(path.parent for path in (ROOT / "tests" / "fixtures").glob("*/expected.json"))


class Fixtures(TestCase):
    def releases(self):
        self.assertTrue(RELEASES)
        return [(folder, json.loads((folder / "expected.json").read_text())) for folder in RELEASES]

    def assert_resembles(self, state, expected):
        self.assertEqual(state["tick"], expected["tick"])
        self.assertEqual([joint["name"] for joint in state["joints"]], ["arm"])
        for body, then in zip(state["bodies"], expected["bodies"], strict=True):
            self.assertEqual((body["id"], body["name"]), (then["id"], then["name"]))
            self.assertLess(math.dist(body["position"], then["position"]), 0.02, body["name"])

    def run_file(self, path, ticks):
        result = tumble("run", path, "--ticks", ticks, "--json")
        self.assertEqual(result.returncode, 0, result.stderr)
        return json.loads(result.stdout)

    def test_a_cooked_file_runs(self):
        for folder, expected in self.releases():
            self.assert_resembles(self.run_file(folder / "scene.tumble", 20), expected["saved"])

    def test_a_checkpoint_opens_exactly_and_goes_on(self):
        for folder, expected in self.releases():
            self.assertEqual(self.run_file(folder / "world.checkpoint", 0)["bodies"], expected["saved"]["bodies"])
            later = expected["answer"] | {"bodies": expected["answer"]["bodies"][:-1]}
            self.assert_resembles(self.run_file(folder / "world.checkpoint", 10), later)

    def test_a_recording_plays_to_its_end(self):
        server = self.serve()
        for folder, expected in self.releases():
            result = tumble("replay", folder / "world.recording")
            self.assertTrue(result.returncode == 0 or "the replay diverges at tick" in result.stderr, result.stderr)
            server.put("film", (folder / "world.recording").read_bytes())
            self.assert_resembles(server.step("film", 99), expected["answer"])

    def test_a_data_folder_resumes_with_its_history_and_its_keys(self):
        for folder, expected in self.releases():
            copy = self.enterContext(tempfile.TemporaryDirectory())
            shutil.copytree(folder / "data", copy, dirs_exist_ok=True)
            server = self.serve("--data", copy)
            self.assert_resembles(server.state("world"), expected["answer"])
            again = server.call("POST", "/v1/worlds/world/step?ticks=10", expected["batch"])
            self.assertEqual(again["bodies"], expected["answer"]["bodies"])
            self.assert_resembles(server.call("GET", "/v1/worlds/world/state?tick=20"), expected["saved"])
            state = server.step("world", 5)
            server.kill()
            self.assertEqual((state["tick"], self.serve("--data", copy).state("world")), (35, state))
