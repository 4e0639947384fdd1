#!/usr/bin/python3
"""Checks that every #include follows the layering: a folder uses only itself and those before it."""

import argparse
import re
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS = [
    "sim/base",
    "sim/math",
    "proto",
    "sim/shape",
    "sim/collide",
    "sim/dynamics",
    "sim/scene",
    "sim/import",
    "sim/cook",
    "sim/export",
    "server/store",
    "server/host",
    "server/stream",
    "server/net",
    "clients",
    "server/cli",
]
ENGINE = {"sim/base", "sim/math", "sim/shape", "sim/collide", "sim/dynamics"}
TOP_FOLDERS = sorted({layer.split("/")[0] for layer in LAYERS})

# What the engine may include: C17's headers, POSIX threads and their companions, and the compiler's intrinsics.
ENGINE_HEADER = re.compile(
    r"(assert|ctype|errno|fenv|float|inttypes|limits|locale|math|setjmp|signal|string|strings|threads|time"
    r"|std(align|arg|atomic|bool|def|int|io|lib|noreturn)"
    r"|pthread|sched|unistd|sys/(mman|types)|\w+intrin|cpuid|arm_neon|sanitizer/\w+)\.h"
)
INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)[>"]')


def layer_of(path: str) -> str | None:
    return next((layer for layer in LAYERS if path.startswith(f"{layer}/")), None)


def objection(user: str, header: str, quoted: bool) -> str | None:
    """Why the layer `user` may not include `header`, if it may not."""
    used = layer_of(header)
    if ".." in header.split("/") or (quoted and used is None):
        return "the project's headers are spelled from the root, and others' go in <>"
    if user in ENGINE and used not in ENGINE and not ENGINE_HEADER.fullmatch(header):
        return "the engine uses only itself, libc and threads"
    if used is None:
        return None
    if user == "proto" and used not in ("proto", "sim/base"):
        return "proto uses only sim/base"
    if user == "clients" and used.startswith("server/"):
        return "clients use nothing of server"
    if LAYERS.index(used) > LAYERS.index(user):
        return f"{used} comes after {user}"
    return None


def check_file(name: str, text: str) -> Iterator[str]:
    user = layer_of(name)
    if user is None:
        yield f"{name}: its folder has no place among the layers"
        return
    for number, line in enumerate(text.split("\n"), start=1):
        if (match := INCLUDE.match(line)) and (reason := objection(user, match[2], match[1] == '"')):
            yield f"{name}:{number}: includes {match[2]}, but {reason}"


def check_tree(root: Path) -> Iterator[str]:
    for folder in TOP_FOLDERS:
        for path in sorted((root / folder).rglob("*")):
            name = path.relative_to(root)
            if path.suffix in (".c", ".h", ".inc") and "node_modules" not in name.parts:
                yield from check_file(name.as_posix(), path.read_text(encoding="utf-8-sig", errors="replace"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", nargs="?", type=Path, default=Path(__file__).resolve().parents[2])
    faults = list(check_tree(parser.parse_args().root))
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
