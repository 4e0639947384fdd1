"""Writes a public header from its template, and the linker script that exports just what it declares.

The sources' headers are the only definition of each type and function, and a template picks those that are public:

    @take HEADER NAME...    these declarations, with their comments; `intro` is the comment that opens the header
    @messages NAME...       the structs of these messages and of all that they hold, with nothing of nanopb's
"""

import argparse
import re
import sys
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from declarations import COMMENT, Declaration, declarations

DIRECTIVE = re.compile(r"^@(take|messages) (.*(?:\n    .*)*)\n+", re.MULTILINE)
CONSTANT = re.compile(r"(?:    //.*\n)*    (TB_\w+) = .*\n")


def read(header: str, folders: list[Path]) -> str:
    return next(folder / header for folder in folders if (folder / header).exists()).read_text(encoding="utf-8")


def paragraphs(chosen: list[Declaration]) -> str:
    runs = groupby(chosen, lambda one: (one.paragraph, one.comment))
    return "".join(comment + "".join(one.text for one in run) + "\n" for (_, comment), run in runs)


def without_other_constants(one: Declaration, names: list[str]) -> Declaration:
    """An enum without a name is only a list of constants, and not all need be public."""
    if not one.text.startswith("enum {"):
        return one
    return replace(one, text=CONSTANT.sub(lambda match: match[0] if match[1] in names else "", one.text))


def take(header: str, names: list[str], folders: list[Path]) -> str:
    source = read(header, folders)
    chosen = [without_other_constants(one, names) for one in declarations(source) if one.name in names]
    constants = {match[1] for one in chosen for match in CONSTANT.finditer(one.text)}
    if missing := set(names) - {one.name for one in chosen} - constants - {"intro"}:
        sys.exit(f"{header} does not declare {', '.join(sorted(missing))}, which a public header takes from it")
    intro = source.partition("#pragma once")[0] + "\n" if "intro" in names else ""
    return intro + paragraphs(chosen)


def messages(roots: list[str], folders: list[Path]) -> str:
    source = COMMENT.sub("", read("proto/messages.pb.h", folders)).replace("pb_size_t", "uint16_t")
    found = list(declarations(source))
    types = {one.name: one for one in found if one.kind in ("enum", "struct")}
    wanted = [f"tb_msg_{root}" for root in roots]
    for name in wanted:  # which grows
        wanted += {used for used in re.findall(r"tb_msg_\w+", types[name].text) if used in types} - set(wanted)
    members = {
        f"{name}_{member}_tag"
        for name in wanted
        for union in re.findall(r"union \{(.*?)\}", types[name].code)
        for member in re.findall(r"(\w+);", union)
    }
    tags = "".join(one.text for one in found if one.name in members)
    return "".join(one.text + "\n" for one in types.values() if one.name in wanted) + tags


def linker_script(header: str) -> str:
    """EXTERN draws the symbols out of the static libraries, and VERSION hides all that comes with them."""
    symbols = [one.name for one in declarations(header) if one.is_symbol]
    return f"EXTERN({' '.join(symbols)})\nVERSION {{ {{ global: {'; '.join(symbols)}; local: *; }}; }}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("template", type=Path)
    parser.add_argument("header", type=Path)
    parser.add_argument("script", type=Path)
    parser.add_argument("folders", type=Path, nargs="+", help="where the sources' headers are")
    arguments = parser.parse_args()

    def expand(match: re.Match[str]) -> str:
        words = match[2].split()
        return (
            take(words[0], words[1:], arguments.folders) if match[1] == "take" else messages(words, arguments.folders)
        )

    header = DIRECTIVE.sub(expand, arguments.template.read_text(encoding="utf-8")).rstrip() + "\n"
    arguments.header.write_text(header, encoding="utf-8")
    arguments.script.write_text(linker_script(header), encoding="utf-8")


if __name__ == "__main__":
    main()
