"""Uploads, and the child process that imports them."""

import io
import json
import os
import signal
import unittest
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from faults import process_status, stop_importer
from harness import FALLING_BALL, TestCase, ball, tumble, wait_until
from sessions import Peer
from workload import TETRAHEDRON


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def scene_naming(path):
    return json.dumps({"meshes": [{"name": "m", "file": str(path)}], "bodies": [{"mesh": "m"}]})


class Uploads(TestCase):
    def setUp(self):
        self.server = self.serve()

    def test_import_options_are_query_parameters(self):
        self.server.put("mesh", TETRAHEDRON, "paused=true&dynamic&ground=true&scale=2&mode=hull")
        flags = ["--dynamic", "--ground", "--scale", 2, "--mode", "hull", "--ticks", 60, "--json"]
        alone = json.loads(tumble("run", self.write("mesh.obj", TETRAHEDRON), *flags).stdout)
        self.assertEqual(self.server.step("mesh", 60)["hash"], alone["hash"])

    def test_a_zip_carries_the_files_that_its_scene_names(self):
        upload = zipped({"scene.json": scene_naming("parts/m.obj"), "parts/m.obj": TETRAHEDRON})
        self.assertEqual(self.server.put("zip", upload)["body_count"], 1)

    def test_a_bad_upload_names_its_cause_and_leaves_the_world_as_it_was(self):
        outside = self.write("outside.obj", TETRAHEDRON)
        epoch = self.server.put("demo", FALLING_BALL, query="")["epoch"]
        for upload, word in (
            (b"", "empty"),
            (json.dumps(FALLING_BALL)[:-9], ""),
            (bytes(range(256)) * 9, "format"),
            ('{"bodies": [{"position": [0, 1e999, 0]}]}', "position"),
            ('{"bodies": [{"colliders": [{"sphere": {"radius": -1}}]}]}', "radius"),
            (json.dumps({"bodies": [ball(), ball()]}), "ball"),
            (TETRAHEDRON + "f 1 2 9\n", "9"),
            (scene_naming(outside), "outside.obj"),
            (zipped({"scene.json": scene_naming(f"../../../../../..{outside}")}), "outside.obj"),
        ):
            with self.subTest(upload[:50]):
                response = self.server.request("PUT", "/v1/worlds/demo", upload)
                self.assertEqual(response.status // 100, 4, response.body)
                self.assertIn(word, response.json["error"]["message"])
        tick = self.server.commands("demo", {"pause": {}})["tick"]
        alone = json.loads(tumble("run", self.write("demo.json", FALLING_BALL), "--ticks", tick, "--json").stdout)
        self.assertEqual(self.server.state("demo")["hash"], alone["hash"])
        self.assertEqual(self.server.call("GET", "/v1/worlds")["worlds"][0]["epoch"], epoch)

    def test_racing_uploads_and_deletions_each_take_effect_whole(self):
        def race(i):
            if i % 3 == 2:
                return self.server.request("DELETE", "/v1/worlds/race").status
            status = self.server.request("PUT", "/v1/worlds/race", FALLING_BALL).status
            self.assertIn(self.server.request("GET", "/v1/worlds/race/state").status, {200, 404, 409})
            return status

        with ThreadPoolExecutor(12) as racers:
            statuses = list(racers.map(race, range(48)))
        self.assertLessEqual(set(statuses), {200, 201, 404})
        self.assertEqual(statuses.count(201) - statuses[2::3].count(200), self.server.metric("worlds"))
        wait_until(lambda: self.server.metric("buffered_bytes") == 0)


@unittest.skipUnless(Path(f"/proc/self/task/{os.getpid()}/children").exists(), "needs Linux's list of children")
class Importer(TestCase):
    def setUp(self):
        self.server = self.serve(env={"PRIVATE": "text"})
        self.uploader = self.enterContext(Peer(self.server.port))
        self.child = stop_importer(self.server, self.uploader)

    def test_it_sees_no_environment_and_a_crash_costs_one_request(self):
        self.assertNotIn(b"PRIVATE", Path(f"/proc/{self.child}/environ").read_bytes())
        self.server.put("other", FALLING_BALL)
        os.kill(self.child, signal.SIGKILL)
        self.assertIn("crashed", self.uploader.response().json["error"]["message"])
        self.assertEqual(self.server.metric("importer_failures_total"), 1)
        self.server.put("slow", FALLING_BALL)

    def test_it_is_ended_when_the_uploader_leaves(self):
        self.uploader.close()
        wait_until(lambda: self.server.metric("uploads") == 0)
        self.assertEqual((process_status(self.child), self.server.metric("worlds")), ("", 0))

    def test_it_does_not_hold_up_a_shutdown(self):
        self.server.stop()
        self.assertEqual((process_status(self.child), self.uploader.response().status), ("", 503))
