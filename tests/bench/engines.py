"""Runs one engine on one scene, as a process of its own."""

import json
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

from make_scenes import Benchmark
from parts import Json

NAMES = ["tumble", "jolt", "bullet"]


class RunError(Exception):
    """An engine did not finish a scene."""


@dataclass(frozen=True)
class Engine:
    name: str
    timer: list[str]  # the command that prints the last State, with step_seconds
    tracer: list[str]  # the command that prints every tick's State
    caster: list[str] | None  # the command that prints what rays hit, with ray_seconds
    weigher: list[str]  # the command that prints held_bytes

    def is_built(self) -> bool:
        return Path(self.timer[0]).exists()

    def time(self, benchmark: Benchmark, scene: Path, threads: int) -> tuple[Json, float]:
        """The last State, and the process's peak memory in MB."""
        flags = ["--warmup", str(benchmark.warmup_ticks), "--threads", str(threads)]
        # GNU time measures memory, because the kernel would count this process's own against a direct child.
        output, log = self._run(["time", "--quiet", "--format=%M", *self.timer], benchmark, scene, flags)
        return json.loads(output), int(log.split()[-1]) * 1024 / 1e6

    def trace(self, benchmark: Benchmark, scene: Path) -> list[Json]:
        output, _ = self._run(self.tracer, benchmark, scene, [])
        return [json.loads(line) for line in output.splitlines()]

    def weigh(self, benchmark: Benchmark, scene: Path) -> float:
        """The memory, in MB, that the world holds after all of the benchmark's ticks."""
        whole = replace(benchmark, ticks=benchmark.warmup_ticks + benchmark.ticks)
        return float(json.loads(self._run(self.weigher, whole, scene, [])[0])["held_bytes"]) / 1e6

    def cast(self, benchmark: Benchmark, scene: Path, rays: Path) -> Json:
        """The body and distance of each ray's hit after the benchmark's ticks, and the time that the rays took."""
        assert self.caster
        result: Json = json.loads(self._run(self.caster, benchmark, scene, ["--rays", str(rays)])[0])
        return result

    def _run(self, program: list[str], benchmark: Benchmark, scene: Path, flags: list[str]) -> tuple[str, str]:
        command = [*program, str(scene), "--ticks", str(benchmark.ticks), *flags]
        if benchmark.smooth_edges and self.name != "tumble":
            command.append("--smooth-edges")
        try:
            done = subprocess.run(command, capture_output=True, text=True, check=False)
        except OSError as error:
            raise RunError(f"cannot run {command[0]}: {error.strerror}") from error
        if done.returncode != 0:
            raise RunError(f"{self.name} failed on {benchmark.name} (exit {done.returncode}): {done.stderr.strip()}")
        return done.stdout, done.stderr


def locate(name: str, build: Path) -> Engine:
    if name == "tumble":
        tracer, caster, weigher = (str(build / f"tests/bench/tumble_{job}") for job in ("trace", "rays", "memory"))
        return Engine(name, [str(build / "tumble"), "run", "--json"], [tracer], [caster], [weigher])
    runner = str(build / "peers" / name)
    return Engine(name, [runner], [runner, "--trace"], [runner] if name == "jolt" else None, [runner, "--memory"])
