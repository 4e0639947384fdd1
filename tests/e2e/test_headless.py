"""`tumble run` with timed commands, and the records that it writes."""

import csv
import json
import math
import os
import pty
import random
import shutil
import signal
import struct
import subprocess
import unittest
from pathlib import Path

from harness import FALLING_BALL, GROUND, PATIENCE, TUMBLE, TestCase, ball, tumble, wait_until
from test_export import VALIDATE, VALIDATOR, WEDGE, shapes

GRAVITY = 9.81
BOX = {"box": {"half_extents": [0.5, 0.5, 0.5]}}
RAY = {"raycast": {"origin": [0, 9, 0], "direction": [0, -1, 0]}}
SPINNERS = {
    "gravity": [0, 0, 0],
    "bodies": [ball(f"b{i}", (3 * i, 0, 0)) | {"angular_velocity": [0, 9, 0]} for i in range(100)],
}


def lines(*batches):
    return "".join(json.dumps({"tick": tick, "commands": commands}) + "\n" for tick, *commands in batches)


def read_lines(path):
    return [json.loads(line) for line in path.read_text().split("\n")[:-1]]


def read_csv(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file, strict=True))


def single(numbers):
    return [struct.unpack("f", struct.pack("f", number))[0] for number in numbers]


def read_animation(path):
    """The roots' names, and the (time, value) keys of each (name, property)."""
    content = path.read_bytes()
    size = int.from_bytes(content[12:16], "little")
    document = json.loads(content[20 : 20 + size])

    def read(index):
        accessor = document["accessors"][index]
        view = document["bufferViews"][accessor["bufferView"]]
        data = content[28 + size + view["byteOffset"] :][: view["byteLength"]]
        return [list(row) for row in struct.iter_unpack(f"<{len(data) // 4 // accessor['count']}f", data)]

    keys = {}
    for clip in document.get("animations", []):
        for channel in clip["channels"]:
            sampler, target = clip["samplers"][channel["sampler"]], channel["target"]
            times = [time for (time,) in read(sampler["input"])]
            pairs = list(zip(times, read(sampler["output"]), strict=True))
            keys[document["nodes"][target["node"]]["name"], target["path"]] = pairs
    return [document["nodes"][node]["name"] for node in document["scenes"][0].get("nodes", [])], keys


class Case(TestCase):
    def attempt(self, scene, *flags, commands=None):
        self.folder = self.write("scene.json", scene).parent
        script = [] if commands is None else ["--commands", self.write("script.jsonl", commands).name]
        return tumble("run", "scene.json", *flags, *script, cwd=self.folder)

    def play(self, scene, *flags, commands=None):
        result = self.attempt(scene, "--json", *flags, commands=commands)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return json.loads(result.stdout)

    def assert_fails(self, result, pattern, code=1):
        self.assertEqual((result.returncode, result.stderr.count("\n")), (code, 1), result.stderr)
        self.assertRegex(result.stderr, pattern)


class Commands(Case):
    def test_they_give_the_hash_and_the_results_that_a_server_does(self):
        draw = random.Random(7)
        scene = {"meshes": [WEDGE], "bodies": [GROUND, ball()]}
        batches = []
        for i, tick in enumerate([0, 0, *sorted(draw.choices(range(90), k=20)), 90]):
            made = {"name": f"made {i}", "position": [draw.uniform(-1, 1), 2 + i, 0]}
            cooked = {"mesh": "wedge", "collision": {"mode": draw.choice(["hull", "box", "sphere"])}}
            push = {"body": "ball", "impulse": [draw.uniform(-99, 99) for _ in range(3)]}
            commands = [{"create_body": made | draw.choice([cooked, {"colliders": [BOX]}])}, {"apply_impulse": push}]
            batches.append((tick, *commands, {"remove_body": {"body": f"made {i - 1}"}} if i % 3 == 2 else RAY))
        server = self.serve()
        server.put("w", scene)
        results = []
        for tick, *commands in batches:
            server.step("w", tick - server.state("w")["tick"])
            results.append(server.commands("w", *commands))

        records = ["--trajectory=t.glb", "--contacts=c.csv", "--joints=j.jsonl", "--results=r.jsonl"]
        state = self.play(scene, "--warmup=30", "--ticks=60", *records, commands=lines(*batches))
        self.assertEqual(state["hash"], server.state("w")["hash"])
        self.assertEqual(read_lines(self.folder / "r.jsonl"), results)
        self.assertEqual(self.play(scene, "--ticks=90", commands=lines(*batches))["results"], results)

    def test_answers_with_no_file_are_printed_misses_too(self):
        miss = {"raycast": {"origin": [0, 9, 0], "direction": [0, 1, 0]}}
        script = lines((0, RAY), (1, {"set_gravity": {"gravity": [0, 0, 0]}}), (2, miss))
        printed = self.attempt(FALLING_BALL, "--ticks=2", commands=script).stdout.splitlines()
        self.assertAlmostEqual(json.loads(printed[0])["results"][0]["hit"]["distance"], 3.5, places=5)
        self.assertEqual(json.loads(printed[1]), {"tick": 2, "results": [{}]})

    def test_the_file_may_be_saved_in_any_ordinary_way(self):
        batches = [(1, {"create_body": ball('}"{\\', (3, 1, 0))}), (4, {"remove_body": {"body": "ball"}})]
        objects = [{"tick": tick, "commands": commands} for tick, *commands in batches]
        expected = self.play(FALLING_BALL, "--ticks=9", commands=lines(*batches))
        self.assertEqual([body["id"] for body in expected["bodies"]], [1, 3])
        for text in (
            lines(*reversed(batches)).rstrip(),
            lines(*batches).replace("\n", "\r\n\r\n").encode("utf-8-sig"),
            json.dumps(objects, indent=2).encode("utf-16"),
            "\n".join(json.dumps(entry, indent=0) for entry in objects),
        ):
            self.assertEqual(self.play(FALLING_BALL, "--ticks=9", commands=text)["hash"], expected["hash"])

    def test_an_error_names_the_line(self):
        good = lines((0, RAY))
        for bad, cause in (
            ('{"tick": 1, "commands": [}', "line 3, column 26: not valid JSON"),
            ('{"tick": 1, "commands": []', "line 3, column .*ends too soon"),
            ('{"tick": "1', "line 3, column"),
            ("tick 1", "line 3, column 1"),
            ("\0", "line 3, column 1"),
            ('{"tick": -1}', "line 3: tick"),
            ('{"tick": 99, "commands": [{"raycats": {}}]}', r"line 3: commands\[0\].*raycats.*raycast"),
            ('{"commands": [{"step": {}}]}', r"line 3: commands\[0\]: the run does the stepping"),
            ('{"tick": 2, "commands": [{"remove_body": {"body": "x"}}]}', r'line 3: commands\[0\].*no body named "x"'),
        ):
            with self.subTest(bad):
                result = self.attempt(FALLING_BALL, "--ticks=5", commands=f"{good}\n{bad}\n{good}")
                self.assert_fails(result, f"script.jsonl: {cause}")

    def test_a_batch_outside_the_run_is_not_passed_over_in_silence(self):
        late = self.attempt(FALLING_BALL, "--ticks=5", "--checkpoint=saved", commands=lines((2, RAY), (6, RAY)))
        self.assertEqual(late.returncode, 0)
        self.assertIn("line 2: the run ended before tick 6", late.stderr)
        early = tumble("run", "saved", "--ticks=5", "--commands=script.jsonl", cwd=self.folder)
        self.assert_fails(early, "line 1: tick 2 is past")

    def test_a_run_until_asleep_ends_on_the_first_such_tick_after_its_commands(self):
        flags = ["--ticks=5000", "--until-asleep"]
        tick = self.play(FALLING_BALL, *flags)["tick"]
        sleeping = [self.play(FALLING_BALL, f"--ticks={at}")["bodies"][1]["sleeping"] for at in (tick - 1, tick)]
        self.assertEqual(sleeping, [False, True])
        lift = lines((1000, {"set_pose": {"body": "ball", "position": [0, 5, 0]}}))
        self.assertAlmostEqual(self.play(FALLING_BALL, *flags, commands=lift)["tick"], 1000 + tick, delta=2)
        self.assertEqual(self.play(FALLING_BALL, "--ticks=10", "--until-asleep")["tick"], 10)


class Records(Case):
    def test_a_trajectory_is_a_parabola_that_ends_in_the_final_state(self):
        flags = ["--warmup=5", "--ticks=25", "--every=10"]
        final = self.play(FALLING_BALL, *flags, "--trajectory=t.jsonl")["bodies"][1]
        self.play(FALLING_BALL, *flags, "--trajectory=t.CSV")
        rows, table = read_lines(self.folder / "t.jsonl"), read_csv(self.folder / "t.CSV")
        self.assertEqual([row["tick"] for row in rows], [5, 15, 25, 30])
        self.assertEqual(rows[-1], {"tick": 30, "time": 0.5} | final)
        for row, cells in zip(rows, table, strict=True):
            self.assertAlmostEqual(row["position"][1], 5 - GRAVITY * row["time"] ** 2 / 2, delta=0.01)
            self.assertEqual([float(cells[f"position_{axis}"]) for axis in "xyz"], row["position"])
            self.assertEqual((cells["name"], cells["rotation_w"], cells["sleeping"]), ("ball", "1", "false"))

    def test_bodies_are_chosen_by_name_pattern_or_id_as_they_come_and_go(self):
        scene = {"bodies": [GROUND, *(ball(name, (2 * i, 5, 0)) for i, name in enumerate(["a[0]", "b1", "c", ""]))]}
        script = lines((1, {"create_body": ball("b2", (0, 9, 0))}), (2, {"remove_body": {"body": "b1"}}))
        self.play(
            scene, "--ticks=2", "--trajectory=t.jsonl", "--body=a[0]", "--body=b?", "--body-id=5", commands=script
        )
        rows = read_lines(self.folder / "t.jsonl")
        ids = [[row["id"] for row in rows if row["tick"] == tick] for tick in range(3)]
        self.assertEqual(ids, [[2, 3, 5], [2, 3, 5, 6], [2, 5, 6]])
        self.assert_fails(self.attempt(scene, "--ticks=2", "--trajectory=t.csv", "--body=d"), 'no body named "d"')

    def test_names_stay_text(self):
        plain = ['a,"b"', "two\nlines\\", "größe\x01", "a=b"]
        risky = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", " =1", "'quoted"]
        scene = {"bodies": [ball(name, (2 * i, 5, 0)) for i, name in enumerate(plain + risky)]}
        for name in ("t.csv", "t.jsonl"):
            self.play(scene, "--ticks=0", "--trajectory", name)
        self.assertEqual([row["name"] for row in read_lines(self.folder / "t.jsonl")], plain + risky)
        self.assertEqual([row["name"] for row in read_csv(self.folder / "t.csv")], plain + [f"'{n}" for n in risky])

    def test_a_contact_bears_the_weight_on_a_slope_awake_or_asleep(self):
        crate = {"name": "crate", "position": [0, 0.5, 0], "mass": 10, "colliders": [BOX]}
        for bodies, sign in (([GROUND, crate], 1), ([crate, GROUND], -1)):
            for hz in (30, 60):
                scene = {"gravity": [2, -9, 0], "tick_hz": hz, "bodies": bodies}
                self.play(scene, "--warmup=12", "--ticks=100", "--every=100", "--contacts=c.jsonl")
                awake, asleep = read_lines(self.folder / "c.jsonl")
                for row in (awake, asleep):
                    self.assertEqual([row["name_a"], row["name_b"]], [body["name"] for body in bodies])
                    self.assertAlmostEqual(row["normal_force"], 90, delta=1)
                    self.assertLess(math.dist(row["normal"], [0, sign, 0]), 1e-3)
                    self.assertLess(math.dist(row["friction"], [-20 * sign, 0, 0]), 1)
                    self.assertLess(math.dist(row["point"], [0.5 * 2 / 9, 0, 0]), 0.01)  # under the centre of mass

    def test_contact_forces_add_up_to_the_momentum_that_a_landing_takes(self):
        self.play({"bodies": [GROUND, ball() | {"mass": 2}]}, "--ticks=80", "--contacts=c.csv")
        impulse = sum(float(row["normal_force"]) for row in read_csv(self.folder / "c.csv")) / 60
        self.assertAlmostEqual(impulse, 2 * GRAVITY * 80 / 60, delta=0.1)

    def test_a_joint_bears_what_hangs_from_it(self):
        bodies = [ball(name, (3 * i, 0, 0)) | {"mass": 2} for i, name in enumerate("ab")]
        joints = [{"name": f"to {name}", "body_b": name, "anchor": [3 * i, 1, 0]} for i, name in enumerate("ab")]
        self.play({"bodies": bodies, "joints": joints}, "--warmup=20", "--ticks=0", "--joints=j.csv", "--body=b")
        (row,) = read_csv(self.folder / "j.csv")
        self.assertEqual(row["name"], "to b")
        self.assertAlmostEqual(float(row["force_y"]), 2 * GRAVITY, delta=0.1)

    def test_outputs_are_checked_before_the_run(self):
        for flags, cause, code in (
            (["--contacts=c.glb"], "does not end in .csv or .jsonl", 2),
            (["--trajectory=t.txt"], "does not end in .csv, .jsonl or .glb", 2),
            (["--every=0"], "every", 2),
            (["--contacts=c.csv", "--joints=./c.csv"], "two flags name this file", 1),
            (["--results=script.jsonl"], "two flags name this file", 1),
            (["--results=scene.json"], "the scene itself", 1),
            (["--joints=nowhere/j.csv"], "nowhere/j.csv: No such file", 1),
        ):
            self.assert_fails(self.attempt(FALLING_BALL, "--ticks=1000000000000", *flags, commands=""), cause, code)
        self.assertEqual(sorted(os.listdir(self.folder)), ["scene.json", "script.jsonl"])

    @unittest.skipUnless(Path("/dev/full").exists(), "there is no /dev/full")
    def test_a_full_disk_ends_the_run_at_once(self):
        self.assert_fails(self.attempt(SPINNERS, "--ticks=1000000000", "--trajectory=/dev/full"), "No space left")


class Animations(Case):
    SCRIPT = lines(
        (30, {"create_body": ball("late", (40, 3, 40)) | {"angular_velocity": [0, 20, 0]}}),
        (45, {"add_mesh": WEDGE | {"name": "added"}}, {"create_body": {"name": "new", "mesh": "added"}}),
        (60, {"remove_body": {"body": "late"}}),
        (150, {"set_velocity": {"body": "ball", "linear_velocity": [0, 3, 0]}}),
    )

    def test_the_keys_are_the_trajectory_without_its_rests(self):
        scene = {"bodies": [GROUND, ball(position=(5, 1, 0)), ball("other", (9, 1, 0))]}
        for name in ("t.glb", "t.jsonl"):
            self.play(scene, "--ticks=300", "--body=ball", "--body=late", "--trajectory", name, commands=self.SCRIPT)
        names, keys = read_animation(self.folder / "t.glb")
        self.assertEqual(names, ["ground", "ball", "late"])
        self.assertEqual(keys["late", "scale"], [(0, [0, 0, 0]), (0.5, [1, 1, 1]), (1, [0, 0, 0])])
        self.assertLess(len(keys["ball", "translation"]), 200)
        self.assertEqual(keys["ball", "translation"][-1][0], 5)
        for row in read_lines(self.folder / "t.jsonl"):
            (time,) = single([row["time"]])
            for path, expected in (("translation", row["position"]), ("rotation", row["rotation"])):
                track = keys[row["name"], path]
                before = [value for at, value in track if at <= time][-1]
                after = next(value for at, value in track if at >= time)
                self.assertEqual(before, after)
                sign = -1 if path == "rotation" and before[3] * expected[3] < 0 else 1  # both are the same turn
                self.assertEqual(before, single(sign * part for part in expected))

    @unittest.skipUnless(VALIDATOR.exists() and shutil.which("node"), "the npm packages are not installed")
    def test_the_khronos_validator_finds_no_error_or_warning(self):
        self.play(shapes(), "--ticks=160", "--trajectory=shapes.glb", commands=self.SCRIPT)
        self.play({}, "--ticks=9", "--trajectory=empty.glb")
        self.play(FALLING_BALL, "--ticks=0", "--trajectory=still.glb")
        self.play({"bodies": [{"name": "unseen"}]}, "--ticks=99", "--every=7", "--trajectory=unseen.glb")
        paths = sorted(self.folder.glob("*.glb"))
        reports = json.loads(subprocess.check_output(["node", "-e", VALIDATE, VALIDATOR, *paths]))
        for path, report in zip(paths, reports, strict=True):
            self.assertEqual([issue for issue in report["messages"] if issue["severity"] < 2], [], path.name)


class LongRuns(Case):
    def begin(self, *flags, **options):
        self.folder = self.write("scene.json", SPINNERS).parent
        command = [TUMBLE, "run", "scene.json", "--threads=1", *flags]
        process = self.enterContext(subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, **options))
        self.addCleanup(process.kill)
        return process

    def test_a_terminal_sees_progress_and_an_interrupt_leaves_whole_records(self):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        process = self.begin("--ticks=1000000000", "--trajectory=t.glb", "--joints=j.csv", stderr=terminal)
        os.close(terminal)
        self.assertIn(b"running scene.json: 0%\r", os.read(screen, 1000))
        process.send_signal(signal.SIGTERM)
        self.assertEqual(process.wait(PATIENCE), 1)
        self.assertRegex(os.read(screen, 10000), rb"tick \d+: stopped by a signal")
        self.assertEqual(sorted(os.listdir(self.folder)), ["j.csv", "scene.json", "t.glb"])
        self.assertEqual(len(read_animation(self.folder / "t.glb")[1]), 200)

    def test_a_failed_command_leaves_the_records_up_to_it(self):
        script = lines((0, RAY), (3, {"remove_body": {"body": "x"}}))
        result = self.attempt(FALLING_BALL, "--ticks=9", "--trajectory=t.csv", "--results=r.jsonl", commands=script)
        self.assert_fails(result, "line 2")
        self.assertEqual([row["tick"] for row in read_csv(self.folder / "t.csv")], ["0", "1", "2"])
        self.assertEqual(len(read_lines(self.folder / "r.jsonl")), 1)

    @unittest.skipUnless(Path("/proc/self/status").exists(), "there is no /proc")
    def test_memory_does_not_grow_with_the_record(self):
        def peak_megabytes(name, ticks):
            # The state goes to a pipe with no reader, which holds the program once its records are finished.
            (self.folder / name).unlink(missing_ok=True)
            flags = [f"--ticks={ticks}", f"--trajectory={name}", "--out=pipe"]
            process = self.begin(*flags, env=os.environ | {"ASAN_OPTIONS": "quarantine_size_mb=1"})
            wait_until((self.folder / name).exists)
            status = Path(f"/proc/{process.pid}/status").read_text()
            return int(status.split("VmHWM:")[1].split()[0]) / 1024

        self.folder = self.write("scene.json", SPINNERS).parent
        os.mkfifo(self.folder / "pipe")
        for name, ticks in (("t.glb", 4000), ("t.jsonl", 800)):
            short = peak_megabytes(name, 40)
            growth = peak_megabytes(name, ticks) - short
            self.assertGreater((self.folder / name).stat().st_size, 12e6)
            self.assertLess(growth, 4)
