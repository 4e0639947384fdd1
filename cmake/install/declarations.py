"""Splits a C header into its declarations. It relies on the layout that clang-format and nanopb give."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)

# The first pattern that fits a declaration gives its kind and its name. An enum without one goes by its first constant.
KINDS = (
    ("macro", r"#define (\w+)"),
    ("directive", r"#(\w+)"),
    ("inline", r"static [^{]*?(\w+)\([^{]*\{"),
    ("enum", r"enum \{\s*(\w+)"),
    ("enum", r"typedef enum.*\} (\w+);"),
    ("struct", r"typedef struct.*\} (\w+);"),
    ("type", r"typedef [^(]*?(\w+)[(;]"),
    ("object", r"extern [^(]*?(\w+);"),
    ("function", r"[^(]*?(\w+)\("),
    ("other", r"()"),
)


@dataclass(frozen=True)
class Declaration:
    kind: str
    name: str
    text: str
    comment: str  # which may head several declarations
    paragraph: int

    @property
    def code(self) -> str:
        """On one line, without comments."""
        return " ".join(COMMENT.sub("", self.text).replace("\\\n", "").split())

    @property
    def is_symbol(self) -> bool:
        return self.kind in ("function", "object")


def is_whole(text: str) -> bool:
    code = COMMENT.sub("", text).strip()
    if code.startswith("#"):
        return not code.endswith("\\")
    return code.endswith((";", "}")) and code.count("{") == code.count("}")


def classify(text: str) -> tuple[str, str]:
    code = COMMENT.sub("", text).strip()
    return next((kind, match[1]) for kind, pattern in KINDS if (match := re.match(pattern, code, re.DOTALL)))


def declarations(header: str) -> Iterator[Declaration]:
    """A comment that stands apart from any declaration is a "note", named after the declaration that follows it."""
    header = re.sub(r"#ifdef __cplusplus\n.*\n#endif\n", "", header)
    text = comment = note = ""
    paragraph, is_comment_used = 0, False
    for line in header.splitlines(keepends=True):
        if not text and not line.strip():
            note = "" if is_comment_used else comment
            comment, paragraph, is_comment_used = "", paragraph + 1, False
        elif not text and line.startswith("//"):
            comment, is_comment_used = ("" if is_comment_used else comment) + line, False
        elif is_whole(text := text + line):
            kind, name = classify(text)
            if note:
                yield Declaration("note", name, note, "", -paragraph)
            yield Declaration(kind, name, text, comment, paragraph)
            text, note, is_comment_used = "", "", True
