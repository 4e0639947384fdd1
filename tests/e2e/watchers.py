"""`tumble watch --json` as a subscriber for tests, since it decodes compact poses and speaks UDP."""

import json
import math
import subprocess
import threading

from harness import GROUND, PATIENCE, TUMBLE, TestCase, ball, environment, wait_until


def crates(count, **world):
    """A scene whose crates tumble onto the ground, and come to rest within two seconds or so."""
    box = {"colliders": [{"box": {"half_extents": [0.3, 0.2, 0.25]}}], "angular_damping": 1}
    bodies = [
        {"position": [2 * (i % 25), 0.5 + i % 3 / 9, 2 * (i // 25)], "angular_velocity": [i % 5, 1, i % 3], **box}
        for i in range(count)
    ]
    return {"bodies": [GROUND, *bodies], **world}


def drifters(count, **world):
    """A scene whose balls fly and spin for ever, each at its own steady rate."""
    bodies = [
        ball(f"b{i}", (3 * i, 0, 0)) | {"linear_velocity": [0, 1 + i % 7, i % 3], "angular_velocity": [i % 4, 1, 0]}
        for i in range(count)
    ]
    return {"gravity": [0, 0, 0], "bodies": bodies, **world}


def mismatch(line, state, metres=0.001, radians=math.pi / 1800):
    """What a line has that is not within the precision of a State, or None."""
    if [body["id"] for body in line["bodies"]] != [body["id"] for body in state["bodies"]]:
        return "the ids differ"
    for held, true in zip(line["bodies"], state["bodies"], strict=True):
        # Each side is the shortest decimal for its float, which may be half a unit in the last place from that.
        offset = max(abs(a - b) - abs(b) * 2**-23 for a, b in zip(held["position"], true["position"], strict=True))
        chord = min(math.dist(held["rotation"], [sign * part for part in true["rotation"]]) for sign in (1, -1))
        if offset > metres or 4 * math.asin(chord / 2) > radians:
            return held, true
    return None


class Talker:
    """A program that prints lines of JSON, and is killed on leaving a `with` block."""

    def __init__(self, command):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.process = subprocess.Popen(command, env=environment(), **pipes)
        self._lines = []
        self._reader = threading.Thread(target=self._read)
        self._reader.start()

    def _read(self):
        for line in self.process.stdout:
            self._lines.append(line)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.process:
            self.process.kill()
            self._reader.join()

    def lines(self):
        return [json.loads(line) for line in self._lines[:]]

    def until(self, condition):
        """The newest line, once it meets the condition."""

        def look():
            assert self.process.poll() is None, self.process.stderr.read()
            return self._lines and condition(line := json.loads(self._lines[-1])) and line

        return wait_until(look)

    def finish(self):
        """The exit code and the standard error."""
        code = self.process.wait(PATIENCE)
        self._reader.join()
        return code, self.process.stderr.read().decode()


class Watcher(Talker):
    def __init__(self, url, *flags):
        super().__init__([TUMBLE, "watch", url, "--json", *map(str, flags)])

    def reach(self, tick):
        return self.until(lambda line: line["tick"] >= tick)

    def match(self, state):
        return self.until(lambda line: line["tick"] >= state["tick"] and not mismatch(line, state))


class WatchingCase(TestCase):
    def setUp(self):
        self.server = self.serve()

    def watch(self, scheme, *flags, port=None):
        """A compact subscriber to the world `demo`, once it has had its first snapshot."""
        url = f"{scheme}://127.0.0.1:{port or self.server.game_port}/demo"
        watcher = self.enterContext(Watcher(url, "--encoding", "compact", *flags))
        watcher.reach(0)
        return watcher

    def command(self, *commands):
        return self.server.commands("demo", *commands)

    def pause(self):
        self.command({"pause": {}})
        return self.server.state("demo")
