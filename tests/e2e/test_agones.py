"""The Agones adapter and a real node, against a mock of the REST SDK that is written from its documentation."""

import http.server
import json
import os
import runpy
import signal
import subprocess
import sys
import threading
import urllib.request

from harness import FALLING_BALL, PATIENCE, ROOT, TUMBLE, TestCase, environment, wait_until

ADAPTER = ROOT / "docker" / "agones" / "adapter.py"
PORTS = [{"name": "http", "port": 7010}, {"name": "game-tcp", "port": 7020}, {"name": "game-udp", "port": 7020}]


class MockSdk(http.server.BaseHTTPRequestHandler):
    """Its first answer is a failure, as from a sidecar that has yet to start."""

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        calls = self.server.calls
        calls.append((self.command, self.path, json.loads(body or "null")))
        state = "Allocated" if ("POST", "/allocate", {}) in calls else "Ready"
        reply = {"status": {"state": state, "address": "node.example", "ports": PORTS}}
        self.send_response(200 if len(calls) > 1 else 503)
        self.end_headers()
        self.wfile.write(json.dumps(reply if self.path == "/gameserver" else {}).encode())

    do_GET = do_POST = do_PATCH = answer

    def log_message(self, *_):
        pass


class Agones(TestCase):
    def setUp(self):
        sdk = self.enterContext(http.server.HTTPServer(("127.0.0.1", 0), MockSdk))
        self.calls = sdk.calls = []
        threading.Thread(target=sdk.serve_forever, args=[0.01]).start()
        self.addCleanup(sdk.shutdown)
        command = [sys.executable, ADAPTER, "--period=0.02", "--linger=0", TUMBLE, "serve", "--port=0", "--game-port=0"]
        settings = environment({"AGONES_SDK_HTTP_PORT": str(sdk.server_port), "TUMBLE_TOKEN": "sesame"})
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        self.adapter = self.enterContext(subprocess.Popen(command, env=settings, **pipes))
        self.addCleanup(self.adapter.terminate)
        self.url = json.loads(self.adapter.stdout.readline())["url"]
        self.hear("POST", "/ready", {})

    def hear(self, *call):
        wait_until(lambda: call in self.calls)

    def call(self, method, path, body=None):
        request = urllib.request.Request(self.url + path, body, {"Authorization": "Bearer sesame"}, method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=PATIENCE) as response:
            return json.load(response)

    def test_a_node_is_ready_counts_its_worlds_and_shuts_down_once_drained(self):
        node = self.call("PUT", "/v1/worlds/w", json.dumps(FALLING_BALL).encode())["node"]
        self.assertEqual((node["url"], node["game_url"]), ("http://node.example:7010", "tcp://node.example:7020"))
        self.call("POST", "/v1/drain")
        self.hear("PATCH", "/v1beta1/counters/worlds", {"count": "1"})
        self.hear("POST", "/allocate", {})
        self.assertIsNone(self.adapter.poll())
        self.call("DELETE", "/v1/worlds/w")
        self.assertEqual(self.adapter.wait(PATIENCE), 0)
        self.assertEqual(
            self.calls[-2:], [("PATCH", "/v1beta1/counters/worlds", {"count": "0"}), ("POST", "/shutdown", {})]
        )

    def test_health_stops_with_the_node(self):
        child = int(subprocess.check_output(["pgrep", "-P", str(self.adapter.pid)]))
        os.kill(child, signal.SIGSTOP)
        try:
            next(line for line in self.adapter.stderr if "timed out" in line)
            pings = self.calls.count(("POST", "/health", {}))
            self.assertGreater(pings, 0)
        finally:
            os.kill(child, signal.SIGKILL)
        self.assertNotEqual(self.adapter.wait(PATIENCE), 0)
        self.assertEqual((self.calls.count(("POST", "/health", {})), self.calls[-1][1]), (pings, "/shutdown"))


class Pulse(TestCase):
    def test_it_stops_only_if_ticks_are_due_and_none_is_run(self):
        pulse = runpy.run_path(ADAPTER)["Pulse"](0.2)

        def is_beating(world, ticks, unstored=0):
            return pulse.is_beating([world], {"tumble_ticks_total": ticks, "tumble_unstored_worlds": unstored})

        running = {"paused": False}
        for excuse in ((running, 1), ({"paused": True}, 0), (running | {"handover": {}}, 0), (running, 0, 1)):
            wait_until(lambda: not is_beating(running, 0))
            self.assertTrue(is_beating(*excuse))
