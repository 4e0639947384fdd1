"""Players coming and going, and their messages."""

from games import GameCase, walk
from harness import wait_until
from sessions import kind
from tumble.v1.event_pb2 import Event

COMINGS_AND_GOINGS = ["PLAYER_JOINED", "PLAYER_LEFT"]


def story_of(session):
    """Its events about players and its messages, in order."""
    story = []
    for message in session.take():
        story += [f"{event.player} {Event.Kind.Name(event.kind)}" for event in message.snapshot.events]
        story += [f"{message.message.sender}: {message.message.data.decode()}"] * (kind(message) == "message")
    return story


class Roster(GameCase):
    def test_the_rules_hear_who_comes_and_goes_on_a_paused_world(self):
        rules, spectator = self.rules(events=["ALL"]), self.connect(self.token("SPECTATOR")).join(events=["ALL"])
        bob, ann = self.player("bob"), self.player("ann")
        self.assertEqual([each.name for each in self.rules().ask(list_players={}).players.players], ["ann", "bob"])
        ann.join(rate=10)
        ann.ask(unsubscribe={})
        bob.close()
        wait_until(lambda: self.present() == [])
        expected = ["bob PLAYER_JOINED", "ann PLAYER_JOINED", "ann PLAYER_LEFT", "bob PLAYER_LEFT"]
        self.assertEqual((story_of(rules), story_of(spectator)), (expected, []))

    def test_a_departed_player_stops_and_lets_go_at_once(self):
        ann = self.player("ann")
        ann.play({0: [walk("ann", 1), {"grab": {"body": "crate", "holder": "ann"}}], 12: [walk("ann", 6)]})
        before = self.step(10)["ann"]["position"]
        rules = self.rules(events=["RELEASE"])
        ann.close()
        self.assertEqual(rules.until("snapshot").snapshot.events[0].kind, Event.RELEASE)
        self.assertAlmostEqual(self.step(10)["ann"]["position"][0], before[0], places=4)

    def test_a_new_session_takes_the_place_of_the_old_unnoticed(self):
        old = self.player("ann")
        old.play({0: [{"grab": {"body": "crate", "holder": "ann"}}]})
        self.step()
        rules = self.rules(events=COMINGS_AND_GOINGS)
        new = self.player("ann")
        self.assertEqual(old.last_words()[1].code, "conflict")
        again = self.connect(self.token("PLAYER", "ann"), replaces=new.greeting.welcome.session_key)
        new.input.read()
        self.assertEqual(self.present(), ["ann"])
        again.join().play({0: [walk("ann", 6)]})
        self.assertAlmostEqual(self.step()["ann"]["position"][0], 0.1, places=4)
        self.assertEqual((story_of(rules), self.holder_of("crate")), ([], 2))

    def test_a_removed_player_is_told_why_and_needs_a_new_token(self):
        token, spare = self.token("PLAYER", "ann"), self.token("PLAYER", "ann")
        ann, idle, bob = self.connect(token).join(), self.connect(spare), self.player("bob")
        rules = self.rules(events=COMINGS_AND_GOINGS)
        self.assertEqual(bob.ask(remove_player={"player": "ann"}).error.code, "forbidden")
        self.server.call("DELETE", "/v1/worlds/demo/players/ann?reason=too%20rude")
        reason, error = ann.last_words()
        self.assertEqual((reason, error.code, error.message), ("too rude", "unauthorized", "too rude"))
        self.assertEqual(self.connect(token).greeting.error.code, "unauthorized")
        self.assertEqual(idle.ask(subscribe={}).error.code, "unauthorized")
        asked = self.server.request("GET", "/v1/worlds/demo/state", headers={"Authorization": f"Bearer {spare}"})
        self.assertEqual(asked.status, 401)
        self.player("ann")
        self.assertEqual(story_of(rules), ["ann PLAYER_LEFT", "ann PLAYER_JOINED"])

    def test_a_full_world_takes_only_those_who_replace_themselves(self):
        admin = self.connect()
        tokens = [admin.ask(mint_token={"role": "PLAYER", "player": f"p{i}"}).token.token for i in range(257)]
        for token in tokens[:256]:
            self.connect(token).ask(subscribe={})
        self.assertEqual(self.connect(tokens[256]).ask(subscribe={}).error.code, "unavailable")
        self.connect(tokens[0]).join()
        self.assertEqual(self.server.metric("players"), 256)
        self.server.call("DELETE", "/v1/worlds/demo")
        self.assertEqual(self.server.metric("players"), 0)

    def test_only_the_rules_may_hold_ticks(self):
        for token in (self.token("PLAYER", "ann"), self.token("SPECTATOR")):
            self.assertEqual(self.connect(token).ask(subscribe={"hold": 1}).error.code, "forbidden")


class Messages(GameCase):
    def test_they_reach_whom_they_should_in_order(self):
        rules, spectator = self.rules(events=COMINGS_AND_GOINGS), self.connect(self.token("SPECTATOR")).join()
        ann, bob = self.player("ann"), self.player("bob")
        ann.ask(send_message={"data": b"hello", "sender": "bob"})
        rules.ask(send_message={"data": b"psst", "recipients": ["bob", "gone", "bob"], "sender": "ann"})
        self.server.call("POST", "/v1/worlds/demo/messages", b"all")
        self.server.call("POST", "/v1/worlds/demo/messages?recipients=ann", b"bye")
        told = [story_of(session) for session in (ann, bob, spectator)]
        self.assertEqual(told, [[": all", ": bye"], [": psst", ": all"], [": all"]])
        ann.ask(unsubscribe={})
        self.assertEqual(story_of(rules)[1:], ["bob PLAYER_JOINED", "ann: hello", "ann PLAYER_LEFT"])

    def test_one_that_cannot_be_delivered_is_refused(self):
        ann = self.connect(self.token("PLAYER", "ann"))
        self.assertEqual(ann.ask(send_message={"data": b"early"}).error.code, "conflict")
        self.assertEqual(ann.join().ask(send_message={"data": b"anyone?"}).error.code, "unavailable")
        rules = self.rules()
        self.assertEqual(ann.ask(send_message={"recipients": ["bob"]}).error.code, "forbidden")
        self.assertEqual(rules.ask(send_message={"data": bytes(65537)}).error.code, "too_large")
        self.assertEqual((story_of(rules), story_of(ann)), ([], []))

    def test_a_player_that_does_not_read_them_is_disconnected(self):
        self.connect(self.token("PLAYER", "ann"), receive_buffer=4096).join()
        admin = self.connect()
        for _ in range(160):
            self.assertEqual(kind(admin.ask(send_message={"data": bytes(65536)})), "done")
        wait_until(lambda: self.present() == [])
