"""What every suite of the benchmark is given."""

from dataclasses import dataclass
from pathlib import Path

from engines import Engine


@dataclass(frozen=True)
class Setting:
    build: Path
    folder: Path  # for the suite's files
    engines: list[Engine]
    seed: int
    scale: float  # multiplies the amount of work
    repeats: int
