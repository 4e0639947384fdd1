import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import layering


def faults(name, header):
    return list(layering.check_file(name, f"// A file.\n#include {header}\n"))


class Layering(unittest.TestCase):
    def test_a_folder_may_use_itself_and_earlier_ones(self):
        for name, header in [
            ("sim/collide/a.c", '"sim/collide/a.h"'),
            ("sim/dynamics/solver/a.c", '"sim/base/pool.h"'),
            ("sim/dynamics/a.c", "<immintrin.h>"),
            ("sim/base/a.c", "<pthread.h>"),
            ("proto/a.c", '"sim/base/arena.h"'),
            ("sim/scene/a.c", '"proto/codec.h"'),
            ("server/net/a.c", "<uv.h>"),
            ("server/cli/a.c", '"clients/c/client.h"'),
        ]:
            self.assertEqual(faults(name, header), [])

    def test_each_rule_names_the_line_and_its_reason(self):
        for name, header, reason in [
            ("sim/shape/a.c", '"sim/collide/a.h"', "sim/collide comes after sim/shape"),
            ("server/host/a.h", "<server/net/a.h>", "server/net comes after server/host"),
            ("sim/dynamics/a.c", '"proto/codec.h"', "the engine uses only"),
            ("sim/base/a.c", "<uv.h>", "the engine uses only"),
            ("proto/a.c", '"sim/math/vector.h"', "proto uses only sim/base"),
            ("clients/c/a.c", '"server/stream/a.h"', "clients use nothing of server"),
            ("sim/shape/a.c", '"sim/shape/../collide/a.h"', "spelled from the root"),
            ("sim/scene/a.c", '"a.h"', "spelled from the root"),
        ]:
            (fault,) = faults(name, header)
            self.assertTrue(fault.startswith(f"{name}:2: "), fault)
            self.assertIn(reason, fault)

    def test_a_new_folder_must_be_given_a_place(self):
        self.assertIn("no place", faults("sim/shapes/a.c", "<math.h>")[0])

    def test_the_program_fails_only_on_the_projects_own_faults(self):
        with tempfile.TemporaryDirectory() as root:
            for folder, status in [("clients/node_modules/addon", 0), ("clients/c", 1)]:
                Path(root, folder).mkdir(parents=True)
                Path(root, folder, "a.c").write_text('  #  include "server/net/a.h"\n')
                done = subprocess.run([sys.executable, layering.__file__, root], capture_output=True)
                self.assertEqual(done.returncode, status, done.stderr)
