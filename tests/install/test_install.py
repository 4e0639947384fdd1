"""Installs the build into a temporary prefix, and uses that as someone without the checkout would."""

import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from declarations import declarations
from harness import GROUND, PATIENCE, ROOT, TUMBLE, Server, ball

BUILD = TUMBLE.parent
CACHE = dict(re.findall(r"^(\w+):\w+=(.*)", (BUILD / "CMakeCache.txt").read_text(), re.MULTILINE))
TRIANGLE_PLY = """ply
format ascii 1.0
element vertex 3
property float x
property float y
property float z
element face 1
property list uchar int vertex_indices
end_header
0 0 0
0 0 1
1 0 0
3 0 1 2
"""


class Install(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.prefix = cls.folder / "a prefix"
        cls.libraries = cls.prefix / CACHE["CMAKE_INSTALL_LIBDIR"]
        cls.call("cmake", "--install", BUILD, "--prefix", cls.prefix)
        shutil.copytree(ROOT / "examples/embedding", cls.folder / "source")

    @classmethod
    def call(cls, *command, **variables):
        result = subprocess.run(
            command, cwd=cls.folder, env=os.environ | variables, capture_output=True, text=True, check=False
        )
        assert result.returncode == 0, f"{command}: {result.stdout}{result.stderr}"
        return result.stdout

    def serve(self, *arguments):
        return self.enterContext(Server(*arguments, program=self.prefix / "bin/tumble"))

    def check_examples(self, folder):
        heights = [float(line) for line in self.call(folder / "drop").split()]
        self.assertAlmostEqual(heights[0], 5 - 9.81 * 0.5**2 / 2, delta=0.02)
        self.assertAlmostEqual(heights[-1], 0.5, delta=0.01)

        server = self.serve()
        server.put("demo", {"bodies": [ball(), GROUND]})
        command = [folder / "follow", f"tcp://127.0.0.1:{server.game_port}/demo"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as follower:
            first = follower.stdout.readline()
            server.request("DELETE", "/v1/worlds/demo")
            follower.communicate(timeout=PATIENCE)
        self.assertEqual((first, follower.returncode), ("body 1 is at height 5.000\n", 0))

    def test_programs_build_with_cmake(self):
        self.call("cmake", "-S", "source", "-B", "by-cmake", f"-DCMAKE_PREFIX_PATH={self.prefix}")
        self.call("cmake", "--build", "by-cmake")
        self.check_examples(self.folder / "by-cmake")

    def test_programs_build_with_pkg_config(self):
        for program, library in ("drop", "tumble-engine"), ("follow", "tumble-client"):
            flags = self.call("pkg-config", "--cflags", "--libs", library, PKG_CONFIG_PATH=self.libraries / "pkgconfig")
            strict = ["-std=c11", "-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-Wl,-rpath,{self.libraries}"]
            self.call("cc", *strict, f"source/{program}.c", "-o", program, *shlex.split(flags))
        self.check_examples(self.folder)

    def test_both_headers_fit_one_cpp_file(self):
        (self.folder / "both.cpp").write_text("#include <tumble/client.h>\n#include <tumble/engine.h>\n")
        self.call("c++", "-fsyntax-only", "-Wall", "-Werror", "-I", self.prefix / "include", "both.cpp")

    def test_a_library_exports_just_what_its_header_declares(self):
        for name in "engine", "client":
            header = (self.prefix / f"include/tumble/{name}.h").read_text()
            exported = self.call("nm", "-D", "--defined-only", "-j", self.libraries / f"libtumble-{name}.so").split()
            self.assertCountEqual(exported, [one.name for one in declarations(header) if one.is_symbol])

    def test_the_engine_needs_only_the_c_library(self):
        needed = re.findall(r"NEEDED +(\w+)", self.call("objdump", "-p", self.libraries / "libtumble-engine.so"))
        self.assertLessEqual(set(needed), {"libc", "libm", "libpthread", "ld"})

    def test_the_program_serves_imports_and_streams(self):
        server = self.serve(self.prefix / "share/tumble/playground.json")
        server.put("demo", TRIANGLE_PLY, "dynamic=true&ground=true")
        url = f"tcp://127.0.0.1:{server.game_port}/demo"
        snapshots = self.call(self.prefix / "bin/tumble", "watch", url, "--ticks", "1", "--json").splitlines()
        self.assertEqual(len(json.loads(snapshots[-1])["bodies"]), 2)
        if CACHE["TUMBLE_VIEWER"] == "ON":
            script = re.search(r'<script[^>]* src="\.?/?([^"]+)"', server.request("GET", "/").body.decode())[1]
            self.assertEqual(server.request("GET", f"/{script}").status, 200)
            notices = (self.prefix / "share/doc/tumble/viewer-notices.txt").read_bytes()
            self.assertRegex(notices, rb"== three \S+ MIT\s+The MIT License")
            self.assertEqual(server.request("GET", "/viewer-notices.txt").body, notices)

    def test_the_schema_compiles(self):
        include = self.prefix / "include"
        self.call("protoc", "-I", include, "-o", os.devnull, include / "tumble/v1/session.proto")

    def test_the_man_page_and_the_unit_describe_this_program(self):
        page = (self.prefix / "share/man/man1/tumble.1").read_text().replace("\\-", "-")
        for flag in re.findall(r"^ +(--[\w-]+)", self.call(TUMBLE, "serve", "--help"), re.MULTILINE):
            self.assertIn(f".B {flag}", page)
        unit = (self.prefix / "lib/systemd/system/tumble.service").read_text()
        self.assertIn(f'ExecStart="{self.prefix}/bin/tumble" serve', unit)

    def test_no_text_file_names_the_checkout(self):
        for file in self.prefix.rglob("*"):
            if file.is_file() and not (content := file.read_bytes()).startswith(b"\x7fELF"):
                self.assertNotIn(bytes(ROOT), content, file)
