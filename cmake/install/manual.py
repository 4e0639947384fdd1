"""Writes the man page, whose commands and options are whatever the program's own help says."""

import argparse
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Command:
    name: str
    usage: str
    about: str
    options: list[tuple[str, str]]  # such as ("-o, --out FILE", "what it does")


def output(program: Path, *arguments: str) -> str:
    return subprocess.run([program, *arguments], stdout=subprocess.PIPE, text=True, check=True).stdout


def commands(program: Path) -> Iterator[Command]:
    for name in re.findall(r"^  (?!help )(\w[\w-]*) ", output(program, "--help"), re.MULTILINE):
        head, _, options = output(program, name, "--help").partition("\n\nOptions:\n")
        usage, _, about = head.removeprefix("Usage: ").partition("\n\n")
        rows = re.findall(r"^  ((?:-\w, )?--[\w-]+(?: \S+)?) +(.*)", options, re.MULTILINE)
        yield Command(name, usage, about, rows)


def roff(text: str) -> str:
    escaped = text.replace("\\", r"\e").replace("-", r"\-").replace("`", r"\(ga")
    return re.sub(r"^(?=[.'])", r"\\&", escaped, flags=re.MULTILINE)


def section(command: Command) -> Iterator[str]:
    yield from (f".SS {roff(command.usage)}", roff(command.about))
    for form, meaning in command.options:
        if not form.endswith("--help"):
            yield from (".TP", f".B {roff(form)}", roff(meaning))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("template", type=Path)
    parser.add_argument("page", type=Path)
    arguments = parser.parse_args()
    sections = "\n".join(line for command in commands(arguments.program) for line in section(command))
    version = output(arguments.program, "--version").strip()
    template = arguments.template.read_text(encoding="utf-8")
    arguments.page.write_text(template.replace("@version", version).replace("@commands", sections), encoding="utf-8")


if __name__ == "__main__":
    main()
