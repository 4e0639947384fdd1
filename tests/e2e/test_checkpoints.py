"""Saving and restoring worlds, between processes that share nothing but the file."""

import json
import random
import struct
import zlib

from harness import FALLING_BALL, GROUND, TestCase, ball, tumble
from sessions import Mirror, Tcp, kind, poses_of
from tumble.v1 import checkpoint_pb2

WEDGE = {
    "name": "wedge",
    "vertices": [0, 0, 0, 1, 0, 0, 0, 0.7, 0, 0, 0, 0.9],
    "indices": [0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3],
}
SHAPES = [
    {"sphere": {"radius": 0.4}, "restitution": 0.6, "rolling_resistance": 0.05},
    {"box": {"half_extents": [0.4, 0.3, 0.5]}, "rotation": [0.1, 0.2, 0.3, 0.7], "static_friction": 0.9},
    {"capsule": {"radius": 0.2, "half_height": 0.3}, "position": [0.1, 0, 0]},
    {"cylinder": {"radius": 0.3, "half_height": 0.3}},
    {"tapered_capsule": {"radius_top": 0.15, "radius_bottom": 0.3, "half_height": 0.3}},
    {"convex": {"points": [0.1, 0.1, 0.1, *WEDGE["vertices"]]}},
    {"triangle_mesh": {"mesh": "wedge"}},
    {"level_set": {"mesh": "wedge", "resolution": 8}},
]


def vector(generator, size, count=3):
    return [generator.uniform(-size, size) for _ in range(count)]


def piece(generator, name):
    x, y, z = vector(generator, 1.5)
    body = {"name": name, "position": [x, y + 3, z], "rotation": vector(generator, 1, 4)}
    body |= {"linear_velocity": vector(generator, 3), "angular_velocity": [-0.0, 1, 2], "angular_damping": 0.5}
    if generator.random() < 0.2:
        return body | {"mesh": "wedge", "scale": [1, -0.7, 1.3]}
    return body | {"colliders": generator.sample(SHAPES, generator.choice((1, 1, 2)))}


def yard():
    generator = random.Random(1)
    hills = {"rows": 3, "columns": 3, "cell_size": 2, "heights": vector(generator, 0.3, 9)}
    return {
        "bounds": {"min": [-30, -30, -30], "max": [30, 30, 30]},
        "meshes": [WEDGE],
        "bodies": [
            {"name": "ground", "type": "static", "colliders": [{"plane": {"normal": [0, 3, -0.0]}}]},
            {"type": "static", "position": [-3, 0, -3], "colliders": [{"heightfield": hills}]},
            {"name": "paddle", "type": "kinematic", "position": [3, 0.5, 0], "colliders": [SHAPES[1]]},
            {"name": "gate", "type": "static", "sensor": True, "position": [0, 1, 0], "colliders": [SHAPES[1]]},
            {"name": "ghost", "gravity_factor": 0, "tags": ["a", ""], "user_data": "ü"},
            ball("sleeper", (9, 0.5, 9)),
            ball("wheel", (-9, 3, 0)),
            ball("bob", (-9, 3, 6)) | {"locks": {"angular": ["x"]}},
            ball("rocket", (9, 3, -9)) | {"linear_velocity": [0, 40, 0]},
            *(piece(generator, f"p{i}") for i in range(12)),
        ],
        "joints": [
            {"name": "axle", "type": "hinge", "body_a": "wheel", "axis": [1, 2, 3], "motor": {"velocity": 9}},
            {"type": "distance", "body_a": "bob", "anchor_b": [-8, 4, 6], "spring": {"stiffness": 1e4}},
        ],
    }


def script(seed, rounds):
    """Batches of commands. One that names a piece which has left the bounds is refused."""
    generator = random.Random(seed)
    names = [f"p{i}" for i in range(12)]
    for i in range(rounds):
        one, other = generator.sample(names, 2)
        pose = {"position": vector(generator, 2), "rotation": vector(generator, 1, 4)}
        joint = {"name": f"j{i}", "body_a": one, "body_b": other, "axis": vector(generator, 1), "break_force": 2e4}
        joint |= generator.choice([{"type": "ball", "cone": 0.5}, {"type": "slider"}, {"type": "fixed"}])
        update = generator.choice(
            [
                {"mass": 30},
                {"friction": 0.1},
                {"colliders": [generator.choice(SHAPES)]},
                {"center_of_mass": [0, 0.1, 0]},
            ]
        )
        choices = [
            [{"create_body": piece(generator, f"n{i}")}, {"remove_body": {"body": one}}],
            [{"create_joint": joint}],
            [{"create_joint": joint}, {"remove_joint": {"joint": f"j{i}"}}],
            [{"update_body": {"body": one} | update}],
            [{"update_body": {"body": one, "type": "static"}}, {"update_body": {"body": one, "type": "dynamic"}}],
            [{"update_joint": {"joint": "axle", "motor": {"velocity": generator.uniform(-9, 9), "max_force": 900}}}],
            [{"apply_force": {"body": one, "force": vector(generator, 500), "point": [0, 1, 0]}}],
            [{"apply_impulse": {"body": "sleeper", "impulse": [0, 300, 0]}}],
            [{"set_kinematic_target": {"body": "paddle", "ticks": 25, **pose, "position": [2, 0.5, i % 3]}}],
            [{"set_pose": {"body": "gate", **pose}}],
            [{"set_gravity": {"gravity": [0, -generator.uniform(5, 15), -0.0]}}],
            [],
        ]
        commands = generator.choice(choices)
        if commands is choices[0]:
            names[names.index(one)] = f"n{i}"
        # Commands come last, so that what they leave pending is saved.
        yield [{"step": {"ticks": generator.choice((0, 1, 2, 5, 12))}}, *commands]


def seal(payload, version=1):
    return b"\x89TUMCKP\n" + struct.pack("<IIQ", version, zlib.crc32(payload), len(payload)) + payload


def opened(content):
    return checkpoint_pb2.Checkpoint.FromString(content[24:])


def numbers_in(message):
    """Each number in a message, as its field and a function that sets it."""
    for field, value in message.ListFields():
        is_list = field.label == field.LABEL_REPEATED
        if field.message_type:
            for item in value if is_list else [value]:
                yield from numbers_in(item)
        elif field.type != field.TYPE_STRING and is_list:
            yield from ((field, lambda new, items=value, i=i: items.__setitem__(i, new)) for i in range(len(value)))
        elif field.type != field.TYPE_STRING:
            yield field, lambda new, name=field.name: setattr(message, name, new)


def save(server, world="demo"):
    response = server.request("GET", f"/v1/worlds/{world}/checkpoint")
    assert response.status == 200, response.body
    return response.body


def play(server, commands):
    """The checkpoint that follows the commands."""
    assert server.request("POST", "/v1/worlds/demo/commands", {"commands": commands}).status in (200, 404)
    return save(server)


class Checkpoints(TestCase):
    def assert_same(self, content, expected):
        if content != expected:
            lines = zip(str(opened(content)).splitlines(), str(opened(expected)).splitlines(), strict=False)
            self.fail(next((f"line {i}: {a} is not {b}" for i, (a, b) in enumerate(lines) if a != b), "they differ"))

    def run_to_checkpoint(self, path, ticks, *arguments, **options):
        output = path.with_name(path.name + f"+{ticks}")
        result = tumble("run", path, "--ticks", ticks, "--checkpoint", output, "--json", *arguments, **options)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return output, json.loads(result.stdout) | {"step_seconds": 0}

    def test_a_run_in_stages_ends_as_the_unbroken_run_does(self):
        path = self.write("yard.json", yard())
        unbroken, expected = self.run_to_checkpoint(path, 600, "--events", "all")
        events = []
        for i, ticks in enumerate((0, 1, 30, 19, 50, 200, 300)):
            simd = {"TUMBLE_SIMD": ("scalar", "avx2")[i % 2]}
            path, state = self.run_to_checkpoint(path, ticks, "--events=all", "--threads", 1 + i % 3, env=simd)
            events += state["events"]
        self.assert_same(path.read_bytes(), unbroken.read_bytes())
        self.assertEqual(state | {"events": events}, expected)
        self.assertLessEqual({"hit", "sleep", "sensor_leave", "out_of_bounds"}, {event["kind"] for event in events})

    def test_a_world_restored_at_any_point_follows_the_unbroken_one_through_commands(self):
        original, other = self.serve(), self.serve("--threads", 1)
        for seed in range(2):
            original.put("demo", yard())
            batches = list(script(seed, 60))
            history = [play(original, commands) for commands in batches]
            for start in range(len(batches)):
                other.put("demo", history[start], query="")
                self.assert_same(save(other), history[start])
                for i in range(start + 1, len(batches) if start % 40 == 3 else min(start + 3, len(batches))):
                    self.assert_same(play(other, batches[i]), history[i])
            self.assertEqual(other.state("demo"), original.state("demo"))

    def test_bodies_at_the_engines_limits_are_restored_too(self):
        server = self.serve()
        far = ball("far", (0, 9e5, 0)) | {"linear_velocity": [900, 900, 900], "angular_velocity": [90, 90, 90]}
        server.put("demo", {"bodies": [far, ball() | {"mass": 1e-3}, ball("twin") | {"mass": 1e6}]})
        shove = {"body": "ball", "point": [1e5, 0, 0]}
        for command in (
            {"apply_impulse": shove | {"impulse": [0, 1e12, 0]}},
            {"apply_force": shove | {"force": [0, 1e12, 0]}},
        ):
            for commands in ([command], [{"step": {}}]):
                server.commands("demo", *commands)
                server.put("copy", save(server))
                self.assert_same(save(server, "copy"), save(server))

    def test_a_restore_starts_a_new_epoch_and_keeps_the_paused_flag_unless_told(self):
        server = self.serve()
        server.put("demo", FALLING_BALL)
        state = server.step("demo", 20)
        with Tcp(server) as session, Tcp(server) as watcher:
            session.hello()
            content = session.call(world="demo", get_checkpoint={}).checkpoint.file
            server.step("demo", 200)
            watcher.hello()
            watcher.call(world="demo", subscribe={})
            mirror = Mirror(watcher)
            mirror.reach(220)
            self.assertEqual(content, seal(opened(content).SerializeToString()))
            info = session.call(world="demo", put_world={"file": content}).world_info
            self.assertEqual((info.tick, info.paused, info.epoch > mirror.epoch), (20, True, True))
            self.assertEqual(kind(mirror.take()), "stream_start")
            self.assertEqual(mirror.reach(20), poses_of(state))
            self.assertEqual(mirror.reach(server.step("demo", 200)["tick"]), poses_of(server.state("demo")))
        reply = server.put("demo", content, query="paused=false&ground=true")
        self.assertEqual((reply["paused"], len(reply["warnings"]), reply["body_count"]), (False, 1, 2))
        self.assertFalse(server.put("copy", save(server), query="")["paused"])
        path = self.write("saved.bin", content)
        self.assertEqual(self.serve(path).state("saved"), state)
        self.assertEqual(len(json.loads(tumble("cook", path, "--json").stdout)["bodies"]), 2)

    def test_a_cut_damaged_or_newer_file_is_refused_and_replaces_nothing(self):
        server = self.serve()
        server.put("demo", {"bodies": [GROUND, ball(position=(0, 0.5, 0))]})
        state, content = server.step("demo", 5), save(server)
        for broken, status, words in [
            *((content[:size], 400, "cut short") for size in (8, 23, 24, len(content) - 1)),
            (content + b"\n", 400, "too long"),
            (content[:-1] + bytes([content[-1] ^ 1]), 400, "checksum"),
            (seal(content[24:], version=2), 415, "format version 2"),
            (seal(b""), 400, "ids"),
        ]:
            response = server.request("PUT", "/v1/worlds/demo", broken)
            self.assertEqual(response.status, status)
            self.assertIn(words, response.json["error"]["message"])
            result = tumble("run", self.write("broken", broken), "--ticks", 1)
            self.assertEqual((result.returncode, result.stderr.count("\n")), (1, 1))
            self.assertRegex(result.stderr, f"broken: .*{words}")
        self.assertEqual(server.state("demo"), state)

    def test_a_garbled_checkpoint_with_a_right_checksum_is_refused_or_harmless(self):
        server, generator = self.serve(), random.Random(7)
        server.put("demo", yard())
        for commands in script(0, 30):
            play(server, commands)
        content, statuses = save(server), set()
        for attempt in range(400):
            message = opened(content)
            members = generator.choice([message.bodies, message.joints, message.contacts])
            if attempt % 8 == 0:
                del members[generator.randrange(len(members))]
            target = message if attempt % 8 == 1 else generator.choice(members)
            for field, change in generator.choices(list(numbers_in(target)), k=2):
                if field.type in (field.TYPE_FLOAT, field.TYPE_DOUBLE):
                    change(generator.choice((0, -1, 1e-30, 3, 1e5, -1e12, 1e29, -1e29, 3e38)))
                else:
                    change(
                        generator.choice(
                            (0, 1) if field.type in (field.TYPE_BOOL, field.TYPE_ENUM) else (0, 1, 3, 11, 2**32 - 1)
                        )
                    )
            payload = bytearray(message.SerializeToString())
            if attempt % 8 == 2:
                payload[generator.randrange(len(payload))] = generator.randrange(256)
            response = server.request("PUT", "/v1/worlds/garbled?paused=true", seal(bytes(payload)))
            statuses.add(response.status)
            if response.status < 300:
                with self.subTest(attempt):
                    # JSON cannot carry a NaN, so this fails if there is one.
                    server.call("POST", "/v1/worlds/garbled/step?ticks=4&events=all")
                    server.commands("garbled", {"remove_body": {"body_id": server.state("garbled")["bodies"][0]["id"]}})
                    server.step("garbled")
        self.assertEqual(statuses - {413}, {200, 201, 400})
