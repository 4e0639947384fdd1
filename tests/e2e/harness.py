"""Runs the real program for the end-to-end tests.

TUMBLE_BIN names it (default: build/tumble). The `e2e_modules` target generates the protobuf modules beside it.
"""

import http.client
import json
import os
import select
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TUMBLE = Path(os.environ.get("TUMBLE_BIN", ROOT / "build" / "tumble")).resolve()
sys.path += [str(TUMBLE.parent / "tests" / "e2e" / "python"), str(ROOT / "tests")]

# Only a hang should ever reach this, even under a sanitizer on a busy machine.
PATIENCE = 60

GROUND = {"name": "ground", "type": "static", "colliders": [{"plane": {"normal": [0, 1, 0], "offset": 0}}]}


def ball(name="ball", position=(0, 5, 0)):
    return {"name": name, "position": list(position), "colliders": [{"sphere": {"radius": 0.5}}]}


FALLING_BALL = {"bodies": [GROUND, ball()]}


def is_sanitized():
    """Whether the program was built with a sanitizer, whose memory says nothing of the program's own."""
    return any(name in TUMBLE.read_bytes() for name in (b"__asan_init", b"__tsan_init"))


def environment(extra=None):
    kept = {key: value for key, value in os.environ.items() if key == "TUMBLE_SIMD" or not key.startswith("TUMBLE_")}
    return kept | (extra or {})


def tumble(*arguments, env=None, **options):
    """Runs the program to its end, and returns the CompletedProcess with its output as text."""
    command = [TUMBLE, *map(str, arguments)]
    return subprocess.run(
        command, capture_output=True, text=True, timeout=PATIENCE, env=environment(env), check=False, **options
    )


def wait_until(condition):
    """Polls `condition` until it returns something true, and returns that."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError("the condition never held")
        time.sleep(0.01)
    return result


def metrics_in(text):
    pairs = (line.removeprefix("tumble_").split() for line in text.splitlines() if not line.startswith("#"))
    return {name: float(value) for name, value in pairs}


@dataclass
class Response:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Server:
    """`tumble serve` on free ports of loopback. Leaving a `with` block stops it and asserts a clean exit."""

    def __init__(self, *arguments, token=None, env=None, program=TUMBLE, ports=(0, 0), **options):
        self.token = token
        self._log = tempfile.NamedTemporaryFile()  # noqa: SIM115
        command = [program, "serve", *map(str, ("--port", ports[0], "--game-port", ports[1], *arguments))]
        command += ["--token", token] if token else []
        self.process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=self._log, env=environment(env), **options
        )
        started = select.select([self.process.stdout], [], [], PATIENCE)[0]
        line = self.process.stdout.readline() if started else b""
        if not line:
            self.stop()
            raise AssertionError("the server never listened")
        listening = json.loads(line)
        self.url = listening["url"]
        self.port = int(self.url.rsplit(":", 1)[1])
        self.game_port = listening["game_port"]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def log(self):
        return Path(self._log.name).read_text(errors="replace")

    def stop(self, how=signal.SIGTERM):
        if self._log.closed:
            return
        with self._log, self.process:
            self.process.send_signal(how)
            try:
                self.process.wait(PATIENCE)
            finally:
                self.process.kill()
            if self.process.returncode != 0:
                raise AssertionError(f"the server exited with {self.process.returncode}:\n{self.log()}")

    def kill(self):
        """Ends it as a crash would."""
        with self._log, self.process:
            self.process.kill()

    def request(self, method, path, body=None, headers=None):
        """One request on a connection of its own. A dict as the body is sent as JSON."""
        authorization = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        try:
            content = json.dumps(body) if isinstance(body, dict) else body
            connection.request(method, path, content, authorization | (headers or {}))
            response = connection.getresponse()
            return Response(response.status, response.headers, response.read())
        finally:
            connection.close()

    def call(self, method, path, body=None):
        """The JSON answer to a request that must succeed."""
        response = self.request(method, path, body)
        assert 200 <= response.status < 300, f"{method} {path}: {response.status} {response.body!r}"
        return response.json

    def metrics(self):
        return metrics_in(self.request("GET", "/metrics").body.decode())

    def metric(self, name):
        return self.metrics()[name]

    def put(self, world, scene, query="paused=true"):
        return self.call("PUT", f"/v1/worlds/{world}?{query}", scene)

    def step(self, world, ticks=1):
        return self.call("POST", f"/v1/worlds/{world}/step?ticks={ticks}")

    def state(self, world):
        return self.call("GET", f"/v1/worlds/{world}/state")

    def commands(self, world, *commands):
        return self.call("POST", f"/v1/worlds/{world}/commands", {"commands": commands})


class TestCase(unittest.TestCase):
    def serve(self, *arguments, **options):
        """A server that stops when the test ends."""
        return self.enterContext(Server(*arguments, **options))

    def write(self, name, content):
        """The path of a new temporary file. A dict is written as JSON."""
        if not hasattr(self, "_folder"):
            self._folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        content = json.dumps(content) if isinstance(content, dict) else content
        path = self._folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path
