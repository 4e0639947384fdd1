"""Worlds in a data folder: crashes, restarts, a disk that fails, and a store that is damaged or foreign."""

import contextlib
import random
import sqlite3
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import kills
from harness import FALLING_BALL, GROUND, Server, TestCase, ball, tumble, wait_until
from test_history import PILE, TETRAHEDRON, sealed, unsealed
from tumble.v1 import recording_pb2


def terrain(side):
    chance = random.Random(side)
    vertices = [part for x in range(side) for z in range(side) for part in (x, chance.random() - 9, z)]
    corners = [x * side + z for x in range(side - 1) for z in range(side - 1)]
    indices = [corner + offset for corner in corners for offset in (0, 1, side, 1, side + 1, side)]
    return {"name": "terrain", "vertices": vertices, "indices": indices}


class StoreCase(TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())) / "made" / "data"

    def start(self, *arguments):
        return self.serve("--data", self.folder, *arguments)

    def restart(self, server, *arguments):
        server.kill()
        return self.start(*arguments)

    def sql(self, statement, *values):
        with contextlib.closing(sqlite3.connect(self.folder / "tumble.db")) as database, database:
            return database.execute(statement, values).fetchall()

    def files(self):
        return {path.name: path.read_bytes() for path in self.folder.iterdir() if path.stat().st_size}

    def assert_start_fails(self, words):
        before = self.files()
        result = tumble("serve", "--port", 0, "--game-port", 0, "--log-level", "error", "--data", self.folder)
        self.assertEqual(self.files(), before)
        self.assertEqual((result.returncode, result.stdout, result.stderr.count("\n")), (1, "", 1), result.stderr)
        self.assertIn(words, result.stderr)
        self.assertIn(str(self.folder), result.stderr)


class Crashes(StoreCase):
    def test_kills_under_load_lose_nothing_that_was_acknowledged(self):
        outcome = kills.run(kills=5, seed=7)
        self.assertGreater(outcome["refused"], 0)

    def test_every_kind_of_change_outlasts_a_crash(self):
        server = self.start()
        for world in ("assets", "rewound", "replaced", "deleted"):
            server.put(world, PILE)
            server.step(world, 40)
        server.call("PUT", "/v1/worlds/assets/assets/rock", TETRAHEDRON)
        server.commands("assets", {"create_body": {"mesh": "rock", "collision": {"mode": "hull"}}}, {"step": {}})
        server.call("POST", "/v1/worlds/assets/fork?name=fork")
        server.call("POST", "/v1/worlds/rewound/rewind?tick=13")
        server.put("replaced", FALLING_BALL)
        server.put("film", server.request("GET", "/v1/worlds/deleted/recording").body)
        last_frame = server.state("deleted")
        server.call("DELETE", "/v1/worlds/deleted")

        def everything():
            names = [world["name"] for world in server.call("GET", "/v1/worlds")["worlds"]]
            routes = ("checkpoint", "history")
            return {(name, route): server.request("GET", f"/v1/worlds/{name}/{route}").body
                    for name in names for route in routes}  # fmt: skip

        before = everything()
        server = self.restart(server)
        self.assertEqual(everything(), before)
        self.assertEqual(len(before), 10)
        self.assertEqual(server.step("film", 99), last_frame)

    def test_a_step_with_a_key_is_stored_whole_or_not_at_all(self):
        step = (
            "POST",
            "/v1/worlds/w/step?ticks=1000000",
            {"commands": [{"create_body": ball()}], "idempotency_key": "k"},
        )
        server = self.start()
        server.put("w", {"sleep": False, "bodies": [GROUND, *(ball(None, (2 * i, 1, 5)) for i in range(300))]})
        before = server.step("w")
        for end in (Server.kill, Server.stop):
            with ThreadPoolExecutor() as threads:
                threads.submit(server.request, *step)
                wait_until(lambda server=server: server.metric("ticks_total") > 50)
                end(server)
            server = self.start()
            self.assertEqual(server.state("w"), before)

    def test_a_sleeping_world_keeps_its_time(self):
        server = self.start()
        server.put("w", {"bodies": [GROUND]}, "")
        tick = wait_until(lambda: (tick := server.call("GET", "/v1/worlds")["worlds"][0]["tick"]) > 40 and tick)
        self.assertGreaterEqual(self.restart(server).state("w")["tick"], tick - kills.MOST_LOST_TICKS)

    def test_a_scene_argument_that_is_stored_resumes(self):
        path = self.write("level.json", PILE)
        server = self.start(path)
        server.commands("level", {"pause": {}}, {"remove_body": {"body": "b0"}})
        state = server.state("level")
        self.assertEqual(self.restart(server, path).state("level"), state)


class Failures(StoreCase):
    def test_a_full_disk_is_an_error_and_the_server_goes_on_once_it_has_room(self):
        server = self.start()
        server.put("w", PILE)
        before = server.step("w", 3)
        kills.break_disk(server)
        for method, path, body in (
            ("PUT", "/v1/worlds/w", FALLING_BALL),
            ("POST", "/v1/worlds/w/rewind", None),
            ("POST", "/v1/worlds/w/fork?name=other", None),
            ("DELETE", "/v1/worlds/w", None),
        ):
            response = server.request(method, path, body)
            self.assertEqual(response.status, 503)
            self.assertIn("tumble.db", response.json["error"]["message"])
            self.assertEqual(server.state("w"), before)

        step = ("POST", "/v1/worlds/w/step", {"idempotency_key": "k"})
        self.assertIn("not stored", server.request(*step).json["error"]["message"])
        self.assertIn("takes no changes", server.request("POST", "/v1/worlds/w/step").json["error"]["message"])
        self.assertEqual(server.request("GET", "/readyz").status, 503)
        self.assertEqual(server.call("GET", "/v1/worlds/w/state?tick=3"), before)
        kills.break_disk(server, is_broken=False)
        wait_until(lambda: server.request("GET", "/readyz").status == 200)
        after = server.call(*step)
        self.assertEqual((after["tick"], self.restart(server).state("w")), (4, after))

    def test_a_server_stops_cleanly_while_its_disk_is_full(self):
        with self.start() as server:
            server.put("w", PILE, "")
            kills.break_disk(server)
            wait_until(lambda: server.metric("unstored_worlds"))
        self.assertFalse(self.start().call("GET", "/v1/worlds")["worlds"][0]["paused"])

    def test_a_second_server_is_refused(self):
        for _ in range(2):  # on a new folder, and on one that has only been read
            with self.start() as server:
                self.assert_start_fails("another server")
                server.put("w", PILE)

    def test_a_store_that_cannot_be_read_is_named_and_left_as_it_is(self):
        with self.start() as server:
            server.put("w", PILE)
            state = server.step("w", 9)
        file = self.folder / "tumble.db"
        whole = file.read_bytes()
        last_keyframe = whole.index(self.sql("SELECT content FROM keyframes ORDER BY next_page")[-1][0][:40])
        for content, words in (
            (whole[: len(whole) // 2], "damaged"),
            (b"x" * 100 + whole[100:], "damaged"),
            (whole[:8192] + b"x" * 4096 + whole[12288:], "damaged"),
            (
                whole[: last_keyframe + 30] + b"x" + whole[last_keyframe + 31 :],
                'world "w": tick 9: the keyframe is damaged',
            ),
            (whole[:60] + (999).to_bytes(4, "big") + whole[64:], "needs a newer Tumble"),
            (whole[:68] + b"ELSE" + whole[72:], "another program"),
        ):
            with self.subTest(words):
                file.write_bytes(content)
                self.assert_start_fails(words)
        file.write_bytes(whole)
        self.assertEqual(self.start().state("w"), state)

    def test_a_log_that_has_lost_commits_is_not_taken_for_a_crash(self):
        server = self.start()
        server.put("w", PILE)
        states = [server.step("w") for _ in range(20)]
        server.kill()
        whole = self.files()
        for name, size in (("tumble.db", 0), ("tumble.db-wal", 0), ("tumble.db-wal", -20000)):
            for other, content in whole.items():
                (self.folder / other).write_bytes(content[:size] if other == name else content)
            self.assert_start_fails("the store is damaged")
        (self.folder / "commits").unlink()
        self.assertIn(self.start().state("w"), states[:-1])

    def test_another_engines_journal_is_replayed_with_a_warning(self):
        server = self.start()
        server.put("w", PILE)
        server.commands("w", {"remove_body": {"body": "b0"}}, {"remove_body": {"body": "b1"}}, {"step": {"ticks": 5}})
        server.kill()
        ((content,),) = self.sql("SELECT content FROM pages WHERE number = 0")
        page = unsealed(content, recording_pb2.JournalPage)
        page.engine_version = "0.0.1"
        page.entries[0].commands[0].remove_body.body = "lost by this engine"
        self.sql("UPDATE pages SET content = ? WHERE number = 0", sealed(content, page))
        self.sql("UPDATE keyframes SET engine_version = '0.0.1'")
        server = self.start()
        self.assertRegex(server.log(), "diverges at tick 0.*Tumble 0.0.1 recorded")
        self.assertIn("may not give the same bits", server.call("GET", "/v1/worlds/w/history")["warnings"][0])
        state = server.step("w")
        self.assertEqual((state["tick"], [body["name"] for body in state["bodies"][1:]]), (6, ["b0", "b2", "b3"]))


class Room(StoreCase):
    def test_worlds_that_come_and_go_leave_nothing_behind(self):
        sizes = []
        for _ in range(2):
            with self.start() as server:
                for index in range(25):
                    server.put(f"w{index}", FALLING_BALL | {"meshes": [terrain(3)]})
                    server.call("POST", f"/v1/worlds/w{index}/step", {"idempotency_key": "k"})
                    server.call("DELETE", f"/v1/worlds/w{index}")
            sizes.append(len(self.files()["tumble.db"]))
        self.assertEqual(sizes[0], sizes[1])
        for table in ("worlds", "keyframes", "pages", "answers", "mesh_parts", "holdings"):
            self.assertEqual(self.sql(f"SELECT * FROM {table}"), [], table)

    def test_a_mesh_is_stored_once_and_goes_with_its_last_world(self):
        with self.start("--history-seconds", 8) as server:
            server.put("w", PILE | {"meshes": [terrain(60)]})
            while server.metric("checkpoints_total") < 3:
                server.step("w", 60)
            server.call("POST", "/v1/worlds/w/fork?name=fork")
            server.call("DELETE", "/v1/worlds/fork")
        self.assertEqual(len(self.sql("SELECT key FROM mesh_parts")), 2)  # the mesh, and what was cooked for it
        self.assertLess(self.sql("SELECT max(length(content)) FROM keyframes")[0][0], 5000)
        with self.start() as server:
            self.assertEqual(len(server.call("GET", "/v1/worlds/w/scene")["meshes"][0]["vertices"]), 3 * 60 * 60)
            server.call("DELETE", "/v1/worlds/w")
        self.assertEqual(self.sql("SELECT key FROM mesh_parts"), [])

    def test_commands_alone_stay_within_the_retained_size(self):
        batch = {"commands": [{"update_body": {"body": "ball", "user_data": "x" * 60000}}]}
        with self.start("--history-mib", 1) as server:
            server.put("w", FALLING_BALL)
            for _ in range(80):
                server.call("POST", "/v1/worlds/w/commands", batch)
        self.assertLess(len(self.files()["tumble.db"]), 2 << 20)
