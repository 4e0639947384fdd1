#!/usr/bin/python3
"""Runs `tumble serve` as an Agones game server, and speaks for it to the REST SDK."""

import argparse
import http.client
import json
import os
import signal
import subprocess
import sys
import time
import urllib.parse
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any

ANSWER_SECONDS = 3.0
FAULTS = (OSError, http.client.HTTPException, ValueError)


@dataclass(frozen=True)
class Local:
    """An HTTP server in this pod."""

    port: int
    token: str = ""

    def ask(self, method: str, path: str, body: object = None) -> tuple[int, str]:
        headers = {"Content-Type": "application/json"} | (
            {"Authorization": f"Bearer {self.token}"} if self.token else {}
        )
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=ANSWER_SECONDS)) as connection:
            connection.request(method, path, None if body is None else json.dumps(body), headers)
            response = connection.getresponse()
            return response.status, response.read().decode()

    def call(self, method: str, path: str, body: object = None) -> str:
        status, text = self.ask(method, path, body)
        if status != http.client.OK:
            raise http.client.HTTPException(f"{method} {path}: {status} {text}")
        return text


class Pulse:
    """Tells whether the scheduler lives: whether ticks are being run, if any are due."""

    def __init__(self, patience: float) -> None:
        self._patience = patience
        self._ticks = 0.0
        self._beat_at = time.monotonic()

    def is_beating(self, worlds: list[Any], metrics: dict[str, float]) -> bool:
        # A full disk stops worlds too, and to be killed for that would lose them.
        is_due = any(not world["paused"] and "handover" not in world for world in worlds)
        if not is_due or metrics["tumble_unstored_worlds"] or metrics["tumble_ticks_total"] != self._ticks:
            self._ticks, self._beat_at = metrics["tumble_ticks_total"], time.monotonic()
        return time.monotonic() - self._beat_at < self._patience


class Reporter:
    def __init__(self, sdk: Local, node: Local, pulse: Pulse) -> None:
        self._sdk, self._node, self._pulse = sdk, node, pulse
        self._is_ready = self._is_allocated = False
        self._count: int | None = None

    def report(self) -> bool:
        """False once the node is drained and empty."""
        lines = self._node.call("GET", "/metrics").splitlines()
        metrics = {name: float(value) for name, value in (line.split() for line in lines if line[0] != "#")}
        worlds = json.loads(self._node.call("GET", "/v1/worlds"))["worlds"]
        if self._pulse.is_beating(worlds, metrics):
            self._sdk.call("POST", "/health", {})
        if not self._is_ready:
            self._sdk.call("POST", "/ready", {})
            self._is_ready = True
        elif worlds and not self._is_allocated:  # Agones deletes a server that is merely ready when it sees fit
            self._is_allocated = game_server(self._sdk)["state"] == "Allocated"
            if not self._is_allocated:
                self._sdk.call("POST", "/allocate", {})
        if len(worlds) != self._count:
            self._sdk.call("PATCH", "/v1beta1/counters/worlds", {"count": str(len(worlds))})
            self._count = len(worlds)
        return bool(worlds or metrics["tumble_uploads"] or not metrics["tumble_draining"])


def game_server(sdk: Local) -> Any:
    return json.loads(sdk.call("GET", "/gameserver"))["status"]


def public_addresses(sdk: Local, period: float) -> dict[str, str]:
    """The SDK's sidecar may start after us, and learn the address later still."""
    while True:
        try:
            if (status := game_server(sdk)).get("address"):
                break
        except FAULTS as fault:
            print(f"adapter: waiting for the SDK: {fault}", file=sys.stderr)
        time.sleep(period)
    ports = {port["name"]: port["port"] for port in status["ports"]}
    host = f"[{status['address']}]" if ":" in status["address"] else status["address"]
    return {
        "TUMBLE_PUBLIC_URL": f"http://{host}:{ports['http']}",
        "TUMBLE_PUBLIC_GAME_URL": f"tcp://{host}:{ports['game-tcp']}",
    }


def watch(server: subprocess.Popen[bytes], reporter: Reporter, period: float, linger: float) -> None:
    """A drained node stays a while, to tell clients where their worlds went."""
    needed_at = time.monotonic()
    while server.poll() is None:
        try:
            if reporter.report():
                needed_at = time.monotonic()
            elif time.monotonic() - needed_at >= linger:
                server.terminate()
                return
        except FAULTS as fault:
            print(f"adapter: {fault}", file=sys.stderr)
        with suppress(subprocess.TimeoutExpired):
            server.wait(period)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--period", type=float, default=2, help="seconds between reports")
    parser.add_argument("--stall", type=float, default=60, help="seconds with no tick, though due, that are unhealthy")
    parser.add_argument("--linger", type=float, default=60, help="seconds that a drained, empty node stays")
    parser.add_argument("command", nargs=argparse.REMAINDER, help="tumble serve, with any flags")
    options = parser.parse_args()
    if not options.command or not os.environ.get("AGONES_SDK_HTTP_PORT", "").isdigit():
        parser.error("it needs a command, and the AGONES_SDK_HTTP_PORT that Agones sets")
    sdk = Local(int(os.environ["AGONES_SDK_HTTP_PORT"]))
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    settings = public_addresses(sdk, options.period) | dict(os.environ)
    with subprocess.Popen(options.command, stdout=subprocess.PIPE, env=settings) as server:
        signal.signal(signal.SIGTERM, lambda *_: server.terminate())
        assert server.stdout
        if line := server.stdout.readline().decode():
            print(line, end="", flush=True)
            node = Local(urllib.parse.urlsplit(json.loads(line)["url"]).port or 0, settings.get("TUMBLE_TOKEN", ""))
            watch(server, Reporter(sdk, node, Pulse(options.stall)), options.period, options.linger)
    sdk.call("POST", "/shutdown", {})
    return server.returncode


if __name__ == "__main__":
    sys.exit(main())
