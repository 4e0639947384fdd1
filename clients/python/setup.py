"""Generates `tumble.v1` from the schema before a build. A source distribution has it already, and needs no protoc."""

import re
import shutil
import subprocess
from pathlib import Path

from setuptools import setup

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
SCHEMA = ROOT / "proto"
GENERATED = HERE / "tumble" / "v1"


def generate() -> None:
    if not shutil.which("protoc"):
        raise SystemExit("Building Tumble's Python client needs protoc 3.21 or later (Debian: protobuf-compiler).")
    shutil.rmtree(GENERATED, ignore_errors=True)
    files = sorted(SCHEMA.glob("tumble/v1/*.proto"))
    subprocess.run(["protoc", f"-I{SCHEMA}", f"--python_out={HERE}", f"--pyi_out={HERE}", *files], check=True)
    (GENERATED / "__init__.py").touch()


def oldest_runtime() -> str:
    """The modules of a recent protoc name their runtime, and refuse any older one."""
    named = re.search(r"^# Protobuf Python Version: ([\d.]+)", (GENERATED / "scene_pb2.py").read_text(), re.MULTILINE)
    return named[1] if named else "4.21"  # as Python numbers protobuf 3.21


if (SCHEMA / "tumble" / "v1").is_dir():
    generate()
    shutil.copy(ROOT / "LICENSE", HERE)
setup(install_requires=["numpy>=1.23", f"protobuf>={oldest_runtime()}"])
