"""Compares the public surface of a build with the record in this folder: a file for each part, a line for each fact.

A line that is no longer true is a breaking change. With --record, new lines are added, but none is ever taken away.
"""

import argparse
import subprocess
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

import c_libraries
import program
import protobuf
import python_client

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]


def typescript(_: Path) -> list[str]:
    return subprocess.check_output(["node", HERE / "typescript.mjs"], text=True).splitlines()


PARTS: dict[str, Callable[[Path], Iterable[str]]] = {
    "protobuf": lambda _: protobuf.facts(ROOT),
    "command-line": lambda build: program.command_line(ROOT, build),
    "http": lambda build: program.routes(ROOT, build),
    "metrics": program.metrics,
    "c": c_libraries.facts,
    "python": lambda _: python_client.facts(ROOT / "clients/python/tumble"),
    "typescript": typescript,
}


def compare(record: Path, facts: set[str], may_add: bool) -> list[str]:
    """What is wrong, as paragraphs for the developer."""
    recorded = set(record.read_text(encoding="utf-8").splitlines()) if record.exists() else set()
    if may_add:
        record.write_text("".join(f"{fact}\n" for fact in sorted(recorded | facts)), encoding="utf-8")
    lost = "These were removed or changed, which breaks users. Restore them, or if none can break, edit the record:"
    new = "These are new. If they are to be public for good, record them with `./dev surface`:"
    return [
        "\n    ".join([f"{record.name}: {advice}", *sorted(lines)])
        for advice, lines in ((lost, recorded - facts), (new, set() if may_add else facts - recorded))
        if lines
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--record", action="store_true")
    arguments = parser.parse_args()
    faults = [
        fault
        for part, read in PARTS.items()
        for fault in compare(HERE / "record" / f"{part}.txt", set(read(arguments.build)), arguments.record)
    ]
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
