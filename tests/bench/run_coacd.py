"""run_coacd.py MESH.obj PARTS.obj TOLERANCE decomposes a mesh with CoACD. Run it with the Python of CoACD's prefix."""

import os
import sys
from pathlib import Path

import numpy as np
from wavefront import read_obj, write_obj


def main(mesh: str, parts: str, tolerance: str) -> None:
    os.environ["CONDA_PREFIX"] = sys.prefix  # the import finds its library there
    import coacd

    # Welded, since CoACD first remeshes whatever is not closed.
    corners = np.concatenate(read_obj(Path(mesh))).reshape(-1, 3)
    vertices, indices = np.unique(corners, axis=0, return_inverse=True)
    coacd.set_log_level("error")
    # CoACD scales the longest side to 2.
    hulls = coacd.run_coacd(coacd.Mesh(vertices, indices.reshape(-1, 3)), threshold=2 * float(tolerance))
    write_obj(Path(parts), hulls)


if __name__ == "__main__":
    main(*sys.argv[1:])
