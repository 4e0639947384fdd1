"""The package builds and installs with no network, from the system's setuptools, wheel, NumPy and protobuf."""

import os
import shutil
import subprocess
import sys
import unittest
import venv
import zipfile

from support import ROOT, new_folder

PIP = ["-m", "pip", "--isolated", "--disable-pip-version-check", "--no-cache-dir"]
USE = """
import importlib.metadata, sys, tumble
assert tumble.__file__.startswith(sys.prefix), tumble.__file__
with tumble.start() as client:
    assert client.server_version == importlib.metadata.version("tumble")
    print(client.upload({"bodies": [{}]}).step(60).linear_velocity[0, 1])
"""


class Package(unittest.TestCase):
    def test_a_wheel_works_in_a_new_environment(self):
        folder = new_folder(self)

        def call(*command):
            environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
            result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
            self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
            return result.stdout

        shutil.copy(ROOT / "LICENSE", folder)
        shutil.copytree(ROOT / "proto" / "tumble", folder / "proto" / "tumble")
        shutil.copytree(
            ROOT / "clients/python", folder / "clients/python", ignore=shutil.ignore_patterns("v1", "build")
        )
        call(sys.executable, *PIP, "wheel", "--no-index", "--no-build-isolation", "--no-deps", "./clients/python")
        (wheel,) = folder.glob("tumble-*-py3-none-any.whl")
        with zipfile.ZipFile(wheel) as content:
            self.assertLessEqual({"tumble/py.typed", "tumble/v1/scene_pb2.pyi"}, set(content.namelist()))
            self.assertTrue(any(name.endswith("/LICENSE") for name in content.namelist()))

        venv.create(folder / "venv", system_site_packages=True, symlinks=True)
        call(folder / "venv/bin/python", *PIP, "install", "--no-index", wheel)
        self.assertAlmostEqual(float(call(folder / "venv/bin/python", "-c", USE)), -9.81, places=3)
