"""Players' inputs, mostly on a paused world that the test steps."""

import json
import random
import re
import socket

from games import ARENA, GameCase, avatar, crate, inputs, walk
from harness import PATIENCE, tumble, wait_until
from sessions import Channel, WebSocket, encode
from watchers import drifters

GRAB = {"grab": {"body": "crate", "holder": "ann"}}
RELEASE = {"release": {"holder": "ann"}}
THROTTLE = {"drive_vehicle": {"body": "car", "throttle": 1}}


def x_of(bodies, name):
    return bodies[name]["position"][0]


class Timing(GameCase):
    def setUp(self):
        super().setUp()
        self.ann = self.player("ann")

    def test_an_input_shows_in_the_snapshot_after_its_stamp(self):
        self.assertFalse(self.ann.opening.player.HasField("last_input"))
        self.ann.play({3: [walk("ann", 3)]})
        self.assertEqual(x_of(self.step(3), "ann"), 0)
        status = self.ann.status()
        self.assertEqual((status.HasField("last_input"), status.lead), (False, 3))
        ann = self.step()["ann"]
        status = self.ann.status()
        self.assertAlmostEqual(ann["position"][0], 3 / 60, places=5)
        self.assertEqual((status.last_input, status.HasField("lead")), (3, False))
        self.assertEqual([character.body_id for character in status.characters], [ann["id"]])
        self.assertAlmostEqual(status.characters[0].position[0], ann["position"][0], places=8)

    def test_inputs_are_put_in_order_and_each_counts_once(self):
        self.ann.play({2: [walk("ann", 0)], 0: [walk("ann", 6)]})
        self.ann.play({1: [walk("ann", 3)], 0: [walk("ann", -6)]})
        self.step(3)
        self.ann.play({1: [walk("ann", 6)], 2: [walk("ann", 6)]})
        self.assertAlmostEqual(x_of(self.step(5), "ann"), (6 + 3) / 60, places=5)

    def test_late_inputs_leave_no_backlog_and_lose_no_jump(self):
        self.step(20)
        self.ann.play({tick: [walk("ann", tick / 10, jump=tick == 7)] for tick in range(5, 16)})
        ann = self.step()["ann"]
        status = self.ann.status()
        self.assertEqual((status.last_input, status.lead), (15, -5))
        self.assertAlmostEqual(ann["position"][0], 1.5 / 60, places=5)
        self.assertGreater(ann["linear_velocity"][1], 4)

    def test_inputs_that_are_too_early_or_of_another_epoch_are_ignored(self):
        self.ann.play({1: [walk("ann", 6)]}, epoch=self.ann.epoch - 1)
        self.ann.play({127: [], 2**64 - 1: [walk("ann", 6)], 128: [walk("ann", 6)]})
        self.assertEqual(x_of(self.step(140), "ann"), 0)
        status = self.ann.status()
        self.assertEqual((status.last_input, status.lead), (127, 128))

    def test_stamps_start_again_in_a_new_epoch(self):
        self.ann.play({9: [], 12: [walk("ann", -6)]})
        self.step(10)
        epoch = self.server.call("POST", "/v1/worlds/demo/rewind")["epoch"]
        self.ann.play({0: [walk("ann", 3)]}, epoch=epoch)
        self.assertAlmostEqual(x_of(self.step(20), "ann"), 1, places=4)

    def test_sending_more_gains_no_speed(self):
        bob = self.player("bob")
        self.step(100)
        for tick in range(100, 110):
            bob.play({tick: [walk("bob", 6)]})
            self.ann.play({stamp: [walk("ann", 1000)] * 4 for stamp in range(10 * (tick - 100), 10 * (tick - 99))})
            bodies = self.step()
        self.assertAlmostEqual(x_of(bodies, "bob"), 1, places=4)
        self.assertAlmostEqual(x_of(bodies, "ann"), 1, places=4)

    def test_a_tick_has_one_grab_and_one_release_and_the_rest_follow(self):
        rules = self.rules(events=["GRAB", "RELEASE"])
        self.step(10)
        self.ann.play({1: [GRAB, RELEASE, GRAB], 2: [RELEASE], 3: [GRAB]})
        self.step(5)
        events = [event for snapshot in rules.take("snapshot") for event in snapshot.events]
        self.assertEqual([event.tick - events[0].tick for event in events], [0, 0, 1, 1, 2])
        self.assertEqual(self.holder_of("crate"), 2)

    def test_a_silent_player_stops_after_half_a_second_but_keeps_hold(self):
        self.ann.play({0: [walk("ann", 1), GRAB, THROTTLE], 20: []})
        self.assertGreater(self.step(50)["car"]["linear_velocity"][2], 1)
        bodies = self.step(120)
        self.assertAlmostEqual(x_of(bodies, "ann"), 50 / 60, places=3)
        self.assertAlmostEqual(bodies["car"]["linear_velocity"][2], 0, places=2)
        self.assertEqual(self.holder_of("crate"), 2)


class Rights(GameCase):
    def test_a_refused_command_costs_only_itself_and_is_explained(self):
        bob = self.player("bob")
        refused = [
            walk("ann", 6),
            walk("nobody", 6),
            THROTTLE,
            GRAB,
            {"grab": {"body": "crate"}},
            {"set_pose": {"body": "bob", "position": [9, 9, 9]}},
            {"drive_vehicle": {"body": "bob"}},
        ]
        bob.play({0: [*refused, walk("bob", 6)]})
        bodies = self.step(10)
        self.assertAlmostEqual(x_of(bodies, "bob"), 1, places=4)
        self.assertEqual(bodies["ann"]["position"][0], 0)
        self.assertAlmostEqual(bodies["car"]["linear_velocity"][2], 0, places=2)
        self.assertIsNone(self.holder_of("crate"))
        refusals = bob.take("refusal")
        self.assertEqual(sorted((each.tick, each.code) for each in refusals), [(0, "forbidden")] * 6 + [(0, "invalid")])
        self.assertEqual(refusals[1].message, refusals[2].message)
        self.assertRegex(next(each.message for each in refusals if each.code == "invalid"), "^drive_vehicle: body 3")

    def test_refusals_do_not_flood(self):
        bob = self.player("bob")
        bob.play({0: [walk("bob", 6)] * 9} | {tick: [walk("ann", 6)] for tick in range(1, 65)})
        self.assertEqual(x_of(self.step(65), "bob"), 0)
        first = bob.take("refusal")
        self.assertEqual(first[0].code, "too_large")
        self.assertIn(len(first), (8, 9, 10))

    def test_a_hidden_body_cannot_be_grabbed_or_told_from_none(self):
        self.command({"create_body": crate("secret", 1, 0, layers=2)})
        ann = self.connect(self.token("PLAYER", "ann", layers=1)).join()
        told = []
        for tick, name in enumerate(("secret", "nothing")):
            ann.play({tick: [{action: {"body": name, "holder": "ann"}} for action in ("grab", "release")]})
            self.step()
            told.append([(each.code, each.message) for each in ann.take("refusal")])
        self.assertEqual(told, [[("not_found", "grab: there is no such body")]] * 2)

    def test_a_body_that_changes_hands_stops_and_obeys_its_new_owner_alone(self):
        ann, bob = self.player("ann"), self.player("bob")
        ann.play({tick: [walk("ann", 6)] for tick in range(20)})
        bob.play({15: [walk("ann", -6)]})
        self.step(10)
        self.command({"update_body": {"body": "ann", "owner": "bob"}})
        self.assertAlmostEqual(x_of(self.step(5), "ann"), 1, places=4)
        self.assertAlmostEqual(x_of(self.step(5), "ann"), 0.5, places=4)
        self.assertEqual([len(player.status().characters) for player in (ann, bob)], [0, 2])


class Transports(GameCase):
    def test_players_on_the_same_terms_each_get_their_own_status(self):
        players = [self.player(name, encoding="COMPACT") for name in ("ann", "bob")]
        watcher = self.rules(encoding="COMPACT")
        for stamp, player in enumerate(players):
            player.play({stamp: [walk("ann", 1)]})
        self.step(2)
        snapshots = [session.take("snapshot")[-1] for session in (*players, watcher)]
        self.assertEqual([each.player.last_input for each in snapshots[:2]], [0, 1])
        self.assertEqual([[one.body_id for one in each.player.characters] for each in snapshots], [[2], [3], []])
        self.assertEqual({each.compact for each in snapshots}, {snapshots[0].compact})
        self.assertFalse(snapshots[2].HasField("player"))

    def test_a_json_websocket_plays_too(self):
        hello = {"hello": {"protocol_version": 1, "token": self.token("PLAYER", "ann")}}
        session = self.enterContext(WebSocket(self.server, "/v1/worlds/demo/stream?encoding=json"))
        request = {"request_id": 1, "inputs": {"inputs": [{"tick": 0, "commands": [walk("ann", 6)]}]}}
        for message in (hello, request):
            session.write(session.frame(json.dumps(message).encode(), opcode=1))
        while "done" not in json.loads(session.read_frame()[1]):
            pass
        self.step()
        while (snapshot := json.loads(session.read_frame()[1]).get("snapshot", {})).get("tick") != 1:
            pass
        self.assertEqual(snapshot["player"]["last_input"], 0)
        self.assertAlmostEqual(snapshot["player"]["characters"][0]["position"][0], 0.1, places=5)

    def open_udp(self, name):
        player = self.connect(self.token("PLAYER", name))
        channel = Channel(player.ask(open_udp={}).udp_channel)
        player.join(encoding="COMPACT")
        way = self.enterContext(socket.socket(type=socket.SOCK_DGRAM))
        way.settimeout(PATIENCE)
        way.connect(("127.0.0.1", self.server.game_port))
        way.send(channel.seal(challenge=bytes(8)))
        return player, channel, way, channel.open(way.recv(2000)).challenge

    def test_inputs_come_by_udp_too_and_repeats_count_once(self):
        ann, channel, way, challenge = self.open_udp("ann")
        stamped = {0: [walk("ann", 6)], 1: [walk("ann", 0)]}
        for _ in range(3):
            way.send(channel.seal(challenge=challenge, inputs=inputs(stamped, ann.epoch)))
        way.send(b"?")
        wait_until(lambda: self.server.metric("refused_datagrams_total"))
        ann.play({0: [walk("ann", -6)]})
        self.assertAlmostEqual(x_of(self.step(5), "ann"), 0.1, places=5)

    def test_the_first_datagram_of_a_crowded_frame_has_the_status(self):
        crowd = drifters(2000)
        crowd["bodies"] += [avatar(f"ann{i}", 5 * i + 5) | {"owner": "ann"} for i in range(6)]
        self.server.put("demo", crowd, query="")
        ann, channel, way, challenge = self.open_udp("ann")
        way.send(channel.seal(challenge=challenge, inputs=inputs({0: []}, ann.epoch)))
        first = channel.open(way.recv(2000))
        self.assertEqual((first.part, first.more, len(first.snapshot.player.characters)), (0, True, 4))
        self.assertTrue(first.snapshot.compact and first.snapshot.player.HasField("last_input"))
        self.assertLess(first.snapshot.player.lead, 1)
        self.assertFalse(channel.open(way.recv(2000)).snapshot.HasField("player"))


class Journal(GameCase):
    def test_a_live_match_replays_to_the_same_hash(self):
        chance = random.Random(8)
        players = {name: self.player(name) for name in ("ann", "bob")}
        self.command({"resume": {}})
        for beat in range(15):
            for name, player in players.items():
                tick = player.until("snapshot").snapshot.tick
                hand = chance.choice([GRAB, RELEASE, THROTTLE, {"move_hold": {"holder": name, "target": [0, 1, 1]}}])
                move = walk(name, chance.uniform(1, 9), jump=chance.random() < 0.2, heading=beat / 9)
                player.write(player.frame(encode(inputs=inputs({tick + chance.randint(-2, 4): [move, hand]}))))
        players["ann"].close()
        wait_until(lambda: self.present() == ["bob"])
        self.command({"pause": {}})
        played = self.server.step("demo", 10)
        self.assertGreater(played["bodies"][2]["position"][0], 0)
        self.server.put("replay", self.server.request("GET", "/v1/worlds/demo/recording").body)
        self.assertEqual(self.server.step("replay", played["tick"])["hash"], played["hash"])

    def test_repeats_are_not_journaled(self):
        summaries = []
        for repeats in (False, True):
            self.server.put("demo", ARENA)
            ann = self.player("ann")
            commands = [walk("ann", 99, heading=1), THROTTLE, {"move_hold": {"holder": "ann", "target": [0, 1, 1]}}]
            ann.play({tick: commands if repeats else [] for tick in range(60)} | {0: [GRAB, *commands]})
            self.step(60)
            recording = self.write("demo.recording", self.server.request("GET", "/v1/worlds/demo/recording").body)
            summaries.append(re.search(r"with \d+ commands", tumble("replay", recording).stdout)[0])
        self.assertEqual(summaries[0], summaries[1])

    def test_after_a_crash_absent_players_stop_and_let_go(self):
        data = self.write("unused", "").parent / "data"
        self.start("--data", data)
        self.player("ann").play({0: [walk("ann", 1), GRAB, THROTTLE]})
        before = self.step(20)
        self.server.kill()
        self.server = self.serve("--data", data, token=self.server.token)
        after = self.step(90)
        self.assertAlmostEqual(x_of(after, "ann"), x_of(before, "ann"), places=3)
        self.assertAlmostEqual(after["car"]["linear_velocity"][2], 0, places=2)
        self.assertIsNone(self.holder_of("crate"))
