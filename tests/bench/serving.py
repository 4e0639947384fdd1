"""Runs `tumble serve` for the benchmarks that measure the server, and reads its figures."""

import json
import os
import subprocess
import time
import urllib.request
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from engines import RunError
from parts import Json


@dataclass(frozen=True)
class Sample:
    """The server's counters at one moment, or their growth between two."""

    seconds: float
    processor_seconds: float
    metrics: dict[str, float]  # by name and labels, without the `tumble_` in front

    def since(self, earlier: Self) -> "Sample":
        grown = {name: value - earlier.metrics.get(name, 0) for name, value in self.metrics.items()}
        return Sample(self.seconds - earlier.seconds, self.processor_seconds - earlier.processor_seconds, grown)

    @property
    def cores(self) -> float:
        return self.processor_seconds / self.seconds

    def bound(self, histogram: str, share: float) -> float:
        """The lowest of a histogram's bounds that `share` of its values are within."""
        prefix = f'{histogram}_bucket{{le="'
        return min(
            float(name[len(prefix) : -2])
            for name, count in self.metrics.items()
            if name.startswith(prefix) and count >= share * self.metrics[f"{histogram}_count"]
        )


def fetch(method: str, url: str, content: bytes | None = None, token: str = "") -> bytes:
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    with opener.open(urllib.request.Request(url, content, headers, method=method)) as response:
        return bytes(response.read())


def processor_seconds(process_id: int) -> float:
    user, system = Path(f"/proc/{process_id}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


class Server:
    """On free ports of loopback, until its `with` block ends."""

    def __init__(self, build: Path, *flags: str, token: str = "") -> None:
        command = [str(build / "tumble"), "serve", "--port", "0", "--game-port", "0", "--log-level", "error", *flags]
        self.token = token
        environment = os.environ | {"TUMBLE_TOKEN": token}
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment)
        line = self.process.stdout.readline() if self.process.stdout else ""
        if not line:
            raise RunError("the server never listened")
        listening = json.loads(line)
        self.url: str = listening["url"]
        self.game_port: int = listening["game_port"]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self.process:
            self.process.terminate()

    def request(self, method: str, path: str, body: Json | None = None) -> str:
        content = None if body is None else json.dumps(body).encode()
        return fetch(method, self.url + path, content, self.token).decode()

    def ticks(self) -> dict[str, int]:
        return {world["name"]: world["tick"] for world in json.loads(self.request("GET", "/v1/worlds"))["worlds"]}

    def resident_bytes(self) -> int:
        return int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    def sample(self) -> Sample:
        lines = (line.rsplit(" ", 1) for line in self.request("GET", "/metrics").splitlines() if line[0] != "#")
        metrics = {name.removeprefix("tumble_"): float(value) for name, value in lines}
        return Sample(time.monotonic(), processor_seconds(self.process.pid), metrics)
