"""Has bots play examples/arena against its own rules through a bad network, and then replays the match."""

import json
import os
import secrets
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from audience import TICK_HZ, ticks_for
from engines import RunError
from parts import Json
from report import Table
from serving import Sample, Server, fetch, processor_seconds
from setting import Setting

BOTS = 64
TICKS = 600 * TICK_HZ
ROUND_TRIP = 0.1
LOSS = 0.05
WORLD = "/v1/worlds/arena"

# So that the recording holds the match from its first tick.
RETENTION = ["--history-seconds", "3600", "--history-mib", "2048"]


@dataclass(frozen=True)
class Outcome:
    bots: Json  # the figures that tumble_bots prints
    server: Sample  # its growth over the match
    bot_seconds: float  # of the processor, the network's included
    rules_seconds: float


@contextmanager
def run_rules(setting: Setting, server: Server, token: str) -> Iterator[tuple[int, str]]:
    """Gives the process's id and the address of its site."""
    flags = ["--server", server.url, "--port", "0", "--opponents", "0"]
    command = ["node", str(setting.build / "arena/host.mjs"), *flags]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | {"TUMBLE_TOKEN": token}
    ) as rules:
        try:
            line = rules.stdout.readline() if rules.stdout else ""
            if not line:
                raise RunError("the arena's rules never started")
            yield rules.pid, line.split()[-1]
        finally:
            rules.terminate()


def play(setting: Setting, server: Server, rules: int, site: str) -> Outcome:
    tokens = [fetch("POST", f"{site}join?name=Bot").decode() for _ in range(BOTS)]
    numbers = [server.game_port, ticks_for(TICKS, setting.scale) / TICK_HZ, ROUND_TRIP, LOSS, setting.seed]
    command = [str(word) for word in (setting.build / "tests/bench/tumble_bots", *numbers, *tokens)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as bots:
        assert bots.stdout
        bots.stdout.readline()
        first, bots_before, rules_before = server.sample(), processor_seconds(bots.pid), processor_seconds(rules)
        printed = bots.stdout.readline()
        if not printed:
            raise RunError("the bots failed")
        grown = server.sample().since(first)
        used = processor_seconds(bots.pid) - bots_before, processor_seconds(rules) - rules_before
        server.request("POST", f"{WORLD}/commands", {"commands": [{"pause": {}}]})
    return Outcome(json.loads(printed), grown, *used)


def replay(setting: Setting, recording: Path, live: Json) -> float:
    """Fails unless it ends as the live world did. Returns the seconds that it took."""
    start = time.monotonic()
    done = subprocess.run(
        [setting.build / "tumble", "replay", recording, "--json"], stdout=subprocess.PIPE, check=False
    )
    if done.returncode != 0:
        raise RunError("the match does not replay")
    state = json.loads(done.stdout)
    if (state["tick"], state["hash"]) != (live["tick"], live["hash"]):
        raise RunError(f"the match ended with {live['hash']}, but its replay with {state['hash']}")
    return time.monotonic() - start


def describe(outcome: Outcome) -> list[list[str | float]]:
    bots, server = outcome.bots, outcome.server
    seconds, metrics = server.seconds, server.metrics
    lateness = [f"{1000 * server.bound('tick_lateness_seconds', share):g}" for share in (0.5, 0.99, 1)]
    rates = [f"{bots[way] / BOTS / seconds / 1000:.1f}" for way in ("bytes_down", "bytes_up")]
    corrections = [f"{1000 * bots[which]:.0f}" for which in ("median", "tail", "worst")]
    network = bots["network_seconds"]
    used = server.processor_seconds, outcome.rules_seconds, outcome.bot_seconds - network, network
    deeds = [str(bots[deed]) for deed in ("jumps", "grabs", "throws", "shots")]
    return [
        ["seconds played", round(seconds)],
        ["ticks a second", round(metrics["tick_lateness_seconds_count"] / seconds, 1)],
        ["frames a second, for each bot", round(bots["frames"] / BOTS / seconds, 1)],
        ["ticks start within, ms: half, 99%, all", ", ".join(lateness)],
        ["dropped, s", round(metrics["dropped_seconds_total"], 2)],
        ["kB/s for each player: down, up", ", ".join(rates)],
        ["late inputs, %", round(100 * bots["late_inputs"] / bots["frames"], 2)],
        ["ticks corrected, %", round(100 * bots["corrected"] / max(bots["checks"], 1), 1)],
        ["correction, mm: median, 99%, worst", ", ".join(corrections)],
        ["% of a core: server, rules, bots, network", ", ".join(f"{100 * each / seconds:.0f}" for each in used)],
        ["jumps, grabs, throws, shots", ", ".join(deeds)],
        ["seconds at the wheel", round(bots["driven_frames"] / TICK_HZ)],
    ]


def measure(setting: Setting) -> list[Table]:
    token = secrets.token_hex(32)
    recording = setting.folder / "match.recording"
    with Server(setting.build, *RETENTION, token=token) as server:
        with run_rules(setting, server, token) as (rules, site):
            outcome = play(setting, server, rules, site)
        live = json.loads(server.request("POST", f"{WORLD}/step"))
        if json.loads(server.request("GET", f"{WORLD}/history"))["oldest_tick"] != 0:
            raise RunError("the start of the match was not retained")
        recording.write_bytes(fetch("GET", f"{server.url}{WORLD}/recording", token=token))
    seconds = replay(setting, recording, live)
    size = recording.stat().st_size / 1e6
    replayed = f"{live['tick']} ticks, {size:.1f} MB, in {seconds:.1f} s"
    rows = describe(outcome)
    rows.append(["replayed to the same hash", replayed])
    return [Table(f"A match of {BOTS} bots", ["figure", "value"], rows)]
