"""What the installed headers declare, which is also what the libraries export. The messages follow from the schema."""

import re
from collections.abc import Iterator
from pathlib import Path

from declarations import Declaration, declarations


def constants(body: str) -> Iterator[str]:
    """A count of the others is free to grow."""
    value = -1
    for name, given in re.findall(r"(\w+)(?: = (\d+))?\s*(?:,|$)", body):
        value = int(given) if given else value + 1
        yield name if name.endswith("_COUNT") else f"{name} = {value}"


def parts(one: Declaration) -> Iterator[str]:
    body = one.code.partition("{")[2].rpartition("}")[0]
    if one.kind == "enum":
        yield from constants(body)
    elif one.kind == "struct":
        members = [member.strip() for member in body.split(";")[:-1]]
        yield from (f"[{place:02}] {member};" for place, member in enumerate(members))
    else:
        yield one.code


def facts(build: Path) -> Iterator[str]:
    for header in build.glob("include/tumble/*.h"):
        for one in declarations(header.read_text(encoding="utf-8")):
            if one.kind not in ("note", "directive") and not one.name.startswith(("tb_msg_", "TB_VERSION")):
                yield from (f"{header.name} {one.name}: {part}" for part in parts(one))
