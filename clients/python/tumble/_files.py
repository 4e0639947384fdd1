"""A scene as the one file that an upload is."""

import io
import json
import os
import urllib.parse
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from tumble._connection import TumbleError

Source = str | os.PathLike[str] | bytes | Mapping[str, Any]


def pack(source: Source) -> tuple[bytes, str]:
    """The content and its name. A scene that names other files comes in a zip with them."""
    if isinstance(source, bytes):
        return source, ""
    if isinstance(source, Mapping):
        path, content = Path.cwd() / "scene.json", json.dumps(source, default=_plain).encode()
    else:
        path, content = Path(os.path.abspath(source)), Path(source).read_bytes()
    files = {path: content}
    _gather(path, files)
    if len(files) == 1:
        return content, path.name
    root = os.path.commonpath([file.parent for file in files])
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        for file, data in files.items():
            # An entry made from a name alone has a fixed date, so that the server knows the same upload again.
            writer.writestr(zipfile.ZipInfo(file.relative_to(root).as_posix()), data)
    return archive.getvalue(), path.name


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.ravel().tolist() if value.ndim else value.item()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise TumbleError("invalid", f"a scene cannot hold a {type(value).__name__}")


def _named_files(content: bytes) -> list[str]:
    """Those of Scene JSON or glTF. It is for the server to say what is wrong with either."""
    if content.startswith(b"glTF"):
        content = content[20 : 20 + int.from_bytes(content[12:16], "little")]
    try:
        document = json.loads(content)
        uris = [buffer.get("uri", "data:") for buffer in document.get("buffers", [])]
        names = [mesh["file"] for mesh in document.get("meshes", []) if "file" in mesh]
        names += [urllib.parse.unquote(uri) for uri in uris if not uri.startswith("data:")]
        return [name.replace("\\", "/") for name in names]
    except (ValueError, TypeError, AttributeError, RecursionError):
        return []


def _gather(path: Path, files: dict[Path, bytes]) -> None:
    for name in _named_files(files[path]):
        named = Path(os.path.normpath(path.parent / name))
        if named not in files and not os.path.isabs(name) and os.path.isfile(named):
            files[named] = named.read_bytes()
            _gather(named, files)
