"""What a token's layers and radius hide, by every way of looking."""

import random

from games import GameCase, crate
from sessions import Mirror, batch

GROUND, ANN, BOB, CRATE, CAR, SECRET_CRATE = range(1, 7)


def down(x, z, **more):
    return {"raycast": {"origin": [x, 9, z], "direction": [0, -1, 0], **more}}


def ids(bodies):
    return {body.id for body in bodies}


class Visibility(GameCase):
    def setUp(self):
        self.start()
        tether = {"type": "distance", "body_a": "crate", "body_b": "secret", "anchor": [0, 0.2, 1.5], "name": "tether"}
        self.command(
            {"create_body": crate("secret", 2, 0, layers=2)},
            {"create_joint": tether | {"anchor_b": [2, 0.2, 0]}},
            {"set_prefab": {"name": "surprise", "bodies": [crate("part", 0, 0)]}},
        )

    def ann(self, **sight):
        return self.connect(self.token("PLAYER", "ann", **sight))

    def test_state_scene_and_stream_show_the_same_part(self):
        everything = {GROUND, ANN, BOB, CRATE, CAR, SECRET_CRATE}
        for sight, seen in (
            ({}, everything),
            ({"layers": 1}, everything - {SECRET_CRATE}),
            ({"layers": 2}, {ANN, CAR, SECRET_CRATE}),
            ({"radius": 5}, everything - {BOB}),
            ({"radius": 5, "layers": 1}, {GROUND, ANN, CRATE, CAR}),
        ):
            with self.subTest(sight):
                ann = self.ann(**sight)
                state, scene = ann.ask(get_state={}).state, ann.ask(get_scene={}).scene
                ann.ask(subscribe={"interest": {"body_ids": sorted(everything)}})
                streamed = ann.until("stream_start").stream_start.scene
                for shown in (state, scene, streamed):
                    self.assertEqual((ids(shown.bodies), len(shown.joints)), (seen, {CRATE, SECRET_CRATE} <= seen))
                self.assertEqual((bool(state.hash), len(scene.prefabs)), (not sight, 0))

    def test_queries_pass_through_what_is_hidden(self):
        self.step(5)
        ann, ball = self.ann(layers=1, radius=5), {"sphere": {"radius": 100}}
        for when in ({}, {"at_tick": 2.5}):
            commands = [down(2, 0, **when), down(0, 10, **when), down(0, 1.5, **when)]
            commands += [
                {"overlap": {"shape": ball, **when}},
                {"closest_point": {"point": [2, 0, 0], "all": True, **when}},
            ]
            commands += [{"shape_cast": {"shape": ball, "direction": [1, 0, 0], "all": True, **when}}]
            results = ann.ask(commands=batch(*commands)).results.results
            self.assertEqual([result.hit.body_id for result in results[:3]], [GROUND, GROUND, CRATE])
            for result in results[3:]:
                self.assertEqual({hit.body_id for hit in result.all.hits}, {GROUND, ANN, CRATE, CAR})

    def test_the_past_shows_nothing_that_was_or_is_hidden(self):
        self.step(2)
        self.command({"set_pose": {"body": "bob", "position": [-2, 0, 0]}}, {"remove_body": {"body": "secret"}})
        self.command({"set_pose": {"body": "crate", "position": [0, 0.2, 30]}})
        self.step(2)
        rays = batch(down(0, 10, at_tick=1), down(0, 1.5, at_tick=1), down(-2, 0))
        hits = self.ann(radius=5).ask(commands=rays).results.results
        self.assertEqual([result.hit.body_id for result in hits], [GROUND, GROUND, BOB])

    def test_a_hidden_body_is_as_absent_as_one_that_never_was(self):
        ann = self.ann(layers=1)
        for name in ("secret", "never"):
            asks = [{action: {"body": name}} for action in ("get_body", "get_measures", "get_level_sets")]
            for command in [*asks, down(0, 0, filter={"ignore": [name]})]:
                self.assertIn(f'there is no body named "{name}"', ann.ask(commands=batch(command)).error.message)
        self.assertEqual(ann.ask(commands=batch({"get_body": {"body_id": SECRET_CRATE}})).error.code, "not_found")
        self.assertEqual(ann.ask(commands=batch({"get_joint": {"joint": "tether"}})).error.code, "not_found")
        for command in ({"get_contacts": {"body": "ann"}}, {"get_measures": {}}):
            self.assertEqual(ann.ask(commands=batch(command)).error.code, "forbidden")
        ann.ask(subscribe={"interest": {"around_body_id": SECRET_CRATE, "radius": 100}})
        self.assertEqual(ids(ann.until("stream_start").stream_start.scene.bodies), set())

    def test_no_event_names_a_hidden_body(self):
        ann, rules = self.ann(layers=1).join(events=["ALL"]), self.rules(events=["ALL"])
        self.step(40)
        for session, is_named in ((rules, True), (ann, False)):
            events = [event for snapshot in session.take("snapshot") for event in snapshot.events]
            named = {body for event in events for body in (event.body_a_id, event.body_b_id)}
            self.assertEqual((CRATE in named, SECRET_CRATE in named), (True, is_named))

    def test_a_stream_follows_sight_through_any_change(self):
        dice, names = random.Random(8), ["ann", "bob", "crate", "car", "secret"]
        self.command({"remove_joint": {"joint": "tether"}})
        ann = self.ann(layers=1, radius=6)
        ann.ask(subscribe={})
        mirror, sizes = Mirror(ann), set()
        for round_number in range(60):
            body, place = dice.choice(names), [dice.uniform(-9, 9), 2, dice.uniform(-9, 9)]
            self.command(
                dice.choice(
                    [
                        {"set_pose": {"body": body, "position": place}},
                        {"update_body": {"body": body, "owner": dice.choice(["ann", "bob"])}},
                        {"update_body": {"body": dice.choice(names[2:]), "layers": dice.choice([1, 2, 3])}},
                    ]
                )
            )
            self.step(3)
            held = set(mirror.reach(3 * round_number + 3))
            token = self.token("PLAYER", "ann", layers=1, radius=6)
            state = self.server.request("GET", "/v1/worlds/demo/state", headers={"Authorization": f"Bearer {token}"})
            if state.status == 200:  # the rest are past the allowance
                self.assertEqual(held, {each["id"] for each in state.json["bodies"]})
                sizes.add(len(held))
        self.assertGreater(len(sizes), 2)
