"""Interest, rates and budgets: who is told what, and that it does not matter when they joined."""

import json
import math
import random
from collections import Counter

from harness import GROUND, ball
from sessions import Mirror, Tcp, kind, poses_of
from watchers import WatchingCase, crates, drifters, mismatch

REGION = {"min": [-2, -1, -3], "max": [3, 2, 1]}
INTERESTS = [
    {"region": REGION},
    {"around_body_id": 2, "radius": 3},
    {"layers": 2},
    {"body_ids": [30, 5, 3, 4]},
    {"region": REGION, "around_body_id": 3, "radius": 4, "layers": 3, "body_ids": [7]},
]


def gap(position, low, high):
    """From a ball's bounds to a box."""
    return math.hypot(*(max(a - p - 0.5, p - 0.5 - b, 0) for p, a, b in zip(position, low, high, strict=True)))


def wanted(interest, poses, layers):
    """By brute force, from docs/streaming.md."""
    center = poses.get(interest.get("around_body_id"))
    conditions = {
        "region": lambda body: gap(poses[body][:3], REGION["min"], REGION["max"]) == 0,
        "radius": lambda body: center and gap(poses[body][:3], center[:3], center[:3]) <= interest["radius"],
        "layers": lambda body: layers[body] & interest["layers"],
    }
    given = [condition for name, condition in conditions.items() if name in interest]
    named = {*interest.get("body_ids", []), interest.get("around_body_id")}
    return {body for body in poses if body in named or (given and all(meets(body) for meets in given))}


class Swarm:
    """Balls that collide, and commands that add, remove, move and join them."""

    def __init__(self, seed):
        self.random, self.layers, self.count = random.Random(seed), {}, 0
        self.scene = {"gravity": [0, 0, 0], "bodies": [self.body() for _ in range(25)]}

    def point(self, reach=4):
        return [self.random.uniform(-reach, reach), self.random.uniform(-1, 3), self.random.uniform(-reach, reach)]

    def body(self):
        self.count += 1
        self.layers[self.count] = self.random.choice((1, 2, 4, 6))
        collider = {"sphere": {"radius": 0.5}, "layers": self.layers[self.count]}
        return {"position": self.point(), "linear_velocity": self.point(6), "colliders": [collider]}

    def commands(self):
        a, b, c, d = self.random.sample(sorted(self.layers), 4)
        del self.layers[d]
        return [
            {"create_body": self.body()},
            {"set_pose": {"body_id": a, "position": self.point()}},
            {"create_joint": {"type": "ball", "body_a_id": b, "body_b_id": c, "anchor": self.point()}},
            {"update_body": {"body_id": b, "linear_damping": 0.1}},
            {"remove_body": {"body_id": d}},
        ]


class Interest(WatchingCase):
    def subscribe(self, **terms):
        session = self.enterContext(Tcp(self.server))
        session.hello()
        self.assertEqual(kind(session.call(world="demo", subscribe=terms)), "done")
        mirror = Mirror(session)
        mirror.reach(0)
        return mirror

    def snapshots(self, mirror, tick):
        while mirror.tick < tick:
            yield mirror.take().snapshot

    def test_bodies_joints_and_events_are_those_that_brute_force_finds(self):
        swarm, event_count, joint_count = Swarm(1), 0, 0
        self.server.put("demo", swarm.scene)
        whole = self.subscribe(events=["ALL"])
        mirrors = [(interest, self.subscribe(events=["ALL"], interest=interest)) for interest in INTERESTS]
        for turn in range(40):
            body = {"commands": swarm.commands()}
            state = self.server.call("POST", "/v1/worlds/demo/step?ticks=3", body)
            poses = poses_of(state)
            events = [event for snapshot in self.snapshots(whole, state["tick"]) for event in snapshot.events]
            for interest, mirror in mirrors:
                ids, before = wanted(interest, poses, swarm.layers), set(mirror.poses)
                told = [event for snapshot in self.snapshots(mirror, state["tick"]) for event in snapshot.events]
                self.assertEqual(mirror.poses, {body: poses[body] for body in ids}, interest)
                joints = {key for key, joint in whole.joints.items() if {joint.body_a_id, joint.body_b_id} <= ids}
                self.assertEqual(mirror.joints.keys(), joints)
                self.assertEqual(
                    told, [event for event in events if {event.body_a_id, event.body_b_id} & (ids | before)]
                )
                event_count, joint_count = event_count + len(told), joint_count + len(joints)
            if turn == 15:
                mirrors += [(interest, self.subscribe(events=["ALL"], interest=interest)) for interest in INTERESTS]
        self.assertGreater(min(event_count, joint_count), 20)

    def test_a_late_joiner_holds_what_an_early_one_does_on_any_terms(self):
        swarm = Swarm(2)
        self.server.put("demo", swarm.scene | {"tick_hz": 120}, query="")
        near = ["--interest", json.dumps(INTERESTS[1])]
        terms = [[], ["--rate", 7], ["--budget", 2000], ["--velocities", "--rate", 50], near, [*near, "--budget", 1000]]
        watchers = []
        for scheme, encoding in (("tcp", "plain"), ("tcp", "compact"), ("udp", "compact")) * 2:
            for index, flags in enumerate(terms):
                watchers.append((index, encoding, self.watch(scheme, *flags, "--encoding", encoding)))
                self.command(*swarm.commands())
        self.pause()
        state = self.server.step("demo")
        ids = wanted(INTERESTS[1], poses_of(state), swarm.layers)
        narrowed = {"bodies": [body for body in state["bodies"] if body["id"] in ids]}
        first = {}
        for index, encoding, watcher in watchers:
            line = watcher.reach(state["tick"])
            self.assertIsNone(mismatch(line, narrowed if index >= 4 else state), terms[index])
            self.assertEqual(line["bodies"], first.setdefault((index, encoding), line["bodies"]))

    def test_a_budget_is_kept_the_near_and_the_fast_go_first_and_none_starves(self):
        kinds = {"near": (2, 0.1), "far": (80, 0.1), "far and fast": (80, 15)}
        bodies = [ball("me", (0, 0, 0))]
        for distance, speed in [*kinds.values()] * 8:
            body = ball(f"b{len(bodies)}", (distance, 0, 0)) | {"linear_velocity": [0, speed, 0]}
            body["colliders"][0]["mask"] = 0
            bodies.append(body)
        self.server.put("demo", {"gravity": [0, 0, 0], "tick_hz": 240, "bodies": bodies})
        mirror = self.subscribe(budget=20000, interest={"around_body_id": 1, "radius": 999})
        self.command({"resume": {}})
        snapshots = list(self.snapshots(mirror, 240))
        self.assertAlmostEqual(sum(s.ByteSize() + 2 for s in snapshots) / (mirror.tick / 240), 20000, delta=1000)
        sent = Counter(pose.id for snapshot in snapshots for pose in snapshot.bodies)
        near, far, fast = ([sent[body] for body in range(first, 26, 3)] for first in (2, 3, 4))
        self.assertGreater(min(far), 0)
        self.assertGreater(min(near + fast), 2 * max(far))
        self.assertTrue(all(snapshot.partial for snapshot in snapshots))

    def test_compact_poses_keep_a_budget_too(self):
        self.server.put("demo", crates(200, tick_hz=120))
        watchers = [self.watch(scheme, "--budget", 6000) for scheme in ("tcp", "udp")]
        self.command({"resume": {}})
        for watcher in watchers:
            watcher.reach(90)
            self.assertLess(sum(line["bytes"] for line in watcher.lines() if 0 < line["tick"] <= 90), 6000 * 0.75 * 1.1)

    def test_a_teleport_is_flagged_once_at_any_rate_and_a_pause_is_told(self):
        self.server.put("demo", drifters(2, tick_hz=240), query="")
        mirrors = [self.subscribe(), self.subscribe(rate=20)]
        tick = self.command({"set_pose": {"body_id": 2, "position": [50, 0, 0]}})["tick"]
        for mirror in mirrors:
            poses = [pose for snapshot in self.snapshots(mirror, tick + 30) for pose in snapshot.bodies]
            landing = next(pose for pose in poses if pose.position[0] == 50)
            self.assertEqual([pose for pose in poses if pose.teleported], [landing])
        state = self.pause()
        for mirror in mirrors:
            while not mirror.take().snapshot.paused:
                pass
            self.assertEqual(mirror.poses, poses_of(state))

    def test_a_compact_body_at_rest_costs_nothing(self):
        sizes = []
        for scene in ({"bodies": [GROUND]}, crates(50)):
            self.server.put("demo", scene)
            self.server.step("demo", 400)
            watcher = self.watch("tcp")
            self.server.step("demo")
            sizes.append(watcher.reach(401)["bytes"])
        self.assertEqual(sizes[0], sizes[1])
