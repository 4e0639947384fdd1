"""Draining, and each step of a hand-over, with a crash or a lost reply after it."""

import json
import resource
import shutil
import subprocess
import tempfile

from harness import FALLING_BALL, ROOT, TUMBLE, TestCase, ball, environment, tumble, wait_until
from sessions import Tcp, kind
from tumble.v1.fleet_pb2 import Handover

KEYED = {"commands": [{"create_body": ball("late", (3, 5, 0))}], "idempotency_key": "kept"}
COMMANDS = "/v1/worlds/w/commands"


def game_url(server):
    return f"tcp://127.0.0.1:{server.game_port}"


def ask(server, token="", **fields):
    with Tcp(server) as session:
        session.hello(token)
        return session.call(**fields)


def running_on(*servers):
    listed = [(server, server.call("GET", "/v1/worlds")["worlds"]) for server in servers]
    return [server for server, worlds in listed if any("handover" not in world for world in worlds)]


class Handovers(TestCase):
    def node(self, *arguments, folder=None):
        folder = folder or self.enterContext(tempfile.TemporaryDirectory())
        server = self.serve("--data", folder, "--threads", 1, *arguments)
        server.folder = folder
        return server

    def restart(self, server, *arguments):
        server.kill()
        return self.node(*arguments, folder=server.folder)

    def pair(self):
        source, target = self.node(), self.node()
        source.put("w", FALLING_BALL)
        return source, target

    def release(self, source, target):
        return ask(source, world="w", release_world={"to": ask(target, get_status={}).status.node})

    def drain(self, source, *targets, status=0):
        result = tumble("drain", "--reconnect=0", *map(game_url, (source, *targets)))
        self.assertEqual(result.returncode, status, result.stderr)
        return result

    def test_an_upload_tells_its_owner(self):
        server = self.serve()
        self.assertEqual(
            server.put("w", FALLING_BALL)["node"], {"url": server.url, "game_url": game_url(server), "id": ""}
        )
        server = self.serve("--public-url", "https://[::1]:8443/a/")
        node = server.put("w", FALLING_BALL)["node"]
        self.assertEqual((node["url"], node["game_url"]), ("https://[::1]:8443/a", f"tcp://[::1]:{server.game_port}"))
        for flag in ("url=a.example", "url=http://a\r\nb", "url=http://", "game-url=tcp://a", "game-url=tcp://a:1/w"):
            self.assertEqual(tumble("serve", "--port=0", "--game-port=0", f"--public-{flag}").returncode, 2, flag)

    def test_a_draining_node_is_not_ready_and_keeps_its_worlds(self):
        server = self.serve()
        server.put("w", FALLING_BALL)
        server.call("POST", "/v1/drain")
        for method, path in (("GET", "/readyz"), ("PUT", "/v1/worlds/new"), ("POST", "/v1/worlds/w/fork?name=new")):
            self.assertEqual(server.request(method, path, FALLING_BALL).status, 503)
        server.put("w", FALLING_BALL)
        self.assertEqual((server.step("w")["tick"], server.metric("draining")), (1, 1))
        server.call("DELETE", "/v1/drain")
        self.assertEqual(server.request("GET", "/readyz").status, 200)

    def test_a_crash_of_both_after_any_step_leaves_one_owner_with_the_same_state_and_keys(self):
        for steps in range(1, 5):
            source, target = self.pair()
            answer = source.call("POST", COMMANDS, KEYED)
            state = source.step("w", 10)
            parcel = self.release(source, target).parcel
            if steps > 1:
                self.assertEqual(kind(ask(target, world="w", adopt_world=parcel)), "world_info")
            if steps > 2:
                decided = ask(target, decide_handover=parcel.handover).handover
            if steps > 3:
                ask(source, world="w", settle_handover=decided)
            source, target = self.restart(source, self.write("w.json", FALLING_BALL)), self.restart(target)
            self.assertEqual(running_on(source, target), [target] if steps > 1 else [])
            self.drain(source, target)
            target = self.restart(target)
            self.assertEqual((running_on(source, target), target.state("w")), ([target], state))
            self.assertEqual(target.call("POST", COMMANDS, KEYED), answer)
            for method, path in (("PUT", "/v1/worlds/w?paused=true"), ("DELETE", "/v1/worlds/w"), ("POST", COMMANDS)):
                moved = source.request(method, path, KEYED)
                self.assertEqual(moved.status, 307)
                self.assertEqual(moved.headers["Location"], moved.json["error"]["moved_to"]["url"] + path)

    def test_a_parcel_that_comes_late_or_twice_or_elsewhere_is_refused(self):
        source, target = self.pair()
        late = self.release(source, target).parcel
        self.assertEqual(ask(source, world="w", adopt_world=late).error.code, "conflict")
        self.drain(source)
        self.assertEqual(ask(target, world="w", adopt_world=late).error.code, "conflict")
        self.assertEqual(source.step("w")["tick"], 1)

        parcel = self.release(source, target).parcel
        ask(source, world="w", settle_handover={"id": late.handover.id, "outcome": Handover.DECLINED})
        self.assertEqual(running_on(source, target), [])
        ask(target, world="w", adopt_world=parcel)
        target.call("DELETE", "/v1/worlds/w")
        self.assertEqual(ask(target, world="w", adopt_world=parcel).error.code, "conflict")
        self.assertEqual(ask(target, decide_handover=parcel.handover).handover.outcome, Handover.ADOPTED)

    def test_requests_wait_for_the_outcome_and_nothing_else_changes_the_world(self):
        source, target = self.pair()
        parcel = self.release(source, target).parcel
        for method in ("PUT", "DELETE"):
            self.assertEqual(source.request(method, "/v1/worlds/w", FALLING_BALL).status, 503)
        with Tcp(source) as session:
            session.hello()
            session.send(world="w", step_world={})
            ask(target, world="w", adopt_world=parcel)
            self.drain(source)
            self.assertIn(session.receive().error.code, ("moved", "unavailable"))
        self.assertEqual(target.state("w")["tick"], 0)

    def test_a_world_that_cannot_go_goes_on(self):
        source, target = self.pair()
        self.assertIn("needs --data", self.drain(source, self.serve(), status=1).stderr)
        target.put("w", {})
        self.assertIn('there is already a world "w"', self.drain(source, target, status=1).stderr)
        self.assertEqual((len(source.step("w")["bodies"]), len(target.step("w")["bodies"])), (2, 0))

        limits = resource.prlimit(source.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(source.process.pid, resource.RLIMIT_FSIZE, (0, limits[1]))
        self.assertEqual(self.release(source, target).error.code, "unavailable")
        resource.prlimit(source.process.pid, resource.RLIMIT_FSIZE, limits)
        self.assertEqual(source.step("w")["tick"], 2)

    def test_a_target_that_cannot_write_is_passed_over_and_is_not_ready(self):
        (source, full), spare = self.pair(), self.node()
        limits = resource.prlimit(full.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(full.process.pid, resource.RLIMIT_FSIZE, (0, limits[1]))
        self.drain(source, full, spare)
        self.assertEqual(running_on(source, full, spare), [spare])
        self.assertEqual(full.request("GET", "/readyz").status, 503)

        resource.prlimit(full.process.pid, resource.RLIMIT_FSIZE, limits)
        full.put("other", FALLING_BALL)
        self.assertEqual(full.request("GET", "/readyz").status, 200)

    def test_only_the_admin_moves_a_world_and_only_to_a_sound_address(self):
        source, target = self.pair()
        token = source.call("POST", "/v1/worlds/w/tokens?role=rules")["token"]
        for request in ("set_draining", "release_world", "adopt_world", "decide_handover", "settle_handover"):
            self.assertEqual(
                ask(source, token, world="w", **{request: {"id": "a"} if "hand" in request else {}}).error.code,
                "forbidden",
            )
        node = ask(target, get_status={}).status.node
        node.url += "\r\nSet-Cookie: a"
        self.assertEqual(ask(source, world="w", release_world={"to": node}).error.code, "invalid")
        self.assertEqual(self.release(source, source).error.code, "invalid")

    def test_a_recording_moves_and_a_world_can_come_back(self):
        source, target = self.pair()
        state = source.step("w", 20)
        source.put("film", source.request("GET", "/v1/worlds/w/recording").body)
        self.assertEqual(self.drain(source, target).stdout, f"film moved to {target.url}\nw moved to {target.url}\n")
        self.assertEqual(tumble("drain", "--cancel", game_url(source)).returncode, 0)
        self.drain(target, source)
        source = self.restart(source)
        self.assertEqual((source.state("w"), source.step("film", 20)["hash"]), (state, state["hash"]))

    def test_the_c_client_follows_its_stream_and_its_request(self):
        source, target = self.pair()
        source.commands("w", {"resume": {}})

        def watch(scheme):
            command = [TUMBLE, "watch", f"{scheme}://127.0.0.1:{source.game_port}/w", "--json", "--reconnect=0"]
            watcher = self.enterContext(subprocess.Popen(command, stdout=subprocess.PIPE, env=environment()))
            self.addCleanup(watcher.terminate)
            watcher.stdout.readline()
            return watcher

        watchers = [watch("tcp"), watch("udp")]
        self.drain(source, target)
        watchers.append(watch("tcp"))
        wait_until(lambda: target.metric("subscribers") == 3)
        source.stop()
        late = target.commands("w", {"create_body": ball("late")})["results"][0]["body_id"]
        for watcher in watchers:
            self.assertTrue(any(json.loads(line)["bodies"][-1]["id"] == late for line in watcher.stdout))

    def test_each_release_s_hand_overs_are_remembered(self):
        folders = sorted((ROOT / "tests" / "fixtures").glob("*/handovers"))
        self.assertTrue(folders)
        for folder in folders:
            copy = self.enterContext(tempfile.TemporaryDirectory())
            shutil.copytree(folder, copy, dirs_exist_ok=True)
            node = self.node(folder=copy)
            location = node.request("GET", "/v1/worlds/gone/state").headers["Location"]
            self.assertEqual(location, "https://other.example/v1/worlds/gone/state")
            arrived, leaving = node.call("GET", "/v1/worlds")["worlds"]
            self.assertEqual((arrived["name"], leaving["handover"]["to"]["url"]), ("arrived", "https://other.example"))
            handover = {"id": "a" * 32, "to": ask(node, get_status={}).status.node}
            self.assertEqual(ask(node, decide_handover=handover).handover.outcome, Handover.ADOPTED)

    def test_metrics_have_histograms_of_step_time_and_lateness(self):
        server = self.serve()
        server.put("w", FALLING_BALL, "")
        wait_until(lambda: server.metric("tick_lateness_seconds_count"))
        server.commands("w", {"pause": {}})
        for name in ("step_seconds", "tick_lateness_seconds"):
            self.assertEqual(server.metric(f'{name}_bucket{{le="+Inf"}}'), server.metric(f"{name}_count"))
        self.assertEqual(server.metric("step_seconds_count"), server.state("w")["tick"])
