#!/usr/bin/python3
"""Draws the pictures of choosing-collision.md from what `tumble cook` makes of some generated meshes.

Run it after ./dev build. It needs Debian's python3-numpy, python3-pil and fonts-dejavu-core.
"""

import colorsys
import json
import math
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
sys.path.append(str(ROOT / "tests" / "bench"))

import meshes  # noqa: E402
from wavefront import Floats, read_obj  # noqa: E402

CELL = 440  # pixels, before the picture is halved to smooth its edges
CAPTION = 96
GREY = np.array([0.72, 0.72, 0.74])
LIGHT = np.array([-0.35, 0.6, 0.72])


@dataclass(frozen=True)
class Cell:
    title: str
    mesh: Floats
    collision: dict[str, object] | None = None  # None shows the mesh alone
    shows_mesh: bool = False  # through the colliders
    shows_edges: bool = False


def turn(axis: int, angle: float) -> Floats:
    matrix = np.eye(3)
    a, b = (axis + 1) % 3, (axis + 2) % 3
    matrix[[a, a, b, b], [a, b, a, b]] = math.cos(angle), math.sin(angle), -math.sin(angle), math.cos(angle)
    return matrix


VIEW = turn(1, -0.5) @ turn(0, 0.45)


def cook(cell: Cell) -> tuple[list[Floats], str]:
    """The colliders' triangles, and what the report says of them."""
    mesh = {"name": "m", "vertices": cell.mesh.ravel().tolist(), "indices": list(range(3 * len(cell.mesh)))}
    with tempfile.TemporaryDirectory() as folder:
        scene, parts = Path(folder, "scene.json"), Path(folder, "parts.obj")
        scene.write_text(json.dumps({"meshes": [mesh], "bodies": [{"mesh": "m", "collision": cell.collision}]}))
        command = [str(ROOT / "build" / "tumble"), "cook", str(scene), "--json", "--obj", str(parts)]
        [body] = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)["bodies"]
        count = len(body["colliders"])
        size = f"{count} collider{'s' * (count > 1)}"
        if "triangle_mesh" in body["colliders"][0]:
            size = f"{body['complex_triangles']:,} triangles"
        return read_obj(parts), f"{size}, error {body['error']:.3f}"


def paint(surfaces: list[tuple[Floats, Floats]], shows_edges: bool) -> tuple[Floats, Floats]:
    """The colour and depth of each pixel, from pairs of triangles, in pixels, and their colour."""
    colors, depths = np.ones((CELL, CELL, 3)), np.full((CELL, CELL), -np.inf)
    for triangles, color in surfaces:
        for corners in triangles:
            normal = np.cross(corners[1] - corners[0], corners[2] - corners[0])
            if abs(normal[2]) < 1e-6:
                continue
            low, high = np.clip([corners.min(axis=0), corners.max(axis=0) + 1], 0, CELL).astype(int)
            window = np.s_[low[1] : high[1], low[0] : high[0]]
            y, x = np.mgrid[window]
            edges = [(corners[i - 2], corners[i - 1] - corners[i - 2]) for i in range(3)]
            shares = np.array([(way[0] * (y - at[1]) - way[1] * (x - at[0])) / normal[2] for at, way in edges])
            depth = np.tensordot(corners[:, 2], shares, 1)
            seen = (shares >= -1e-9).all(axis=0) & (depth > depths[window] + 0.05)  # of two in a plane, the first stays
            light = 0.5 + 0.5 * max(0, normal @ LIGHT / math.copysign(np.linalg.norm(normal), normal[2]))
            heights = np.array([abs(normal[2]) / math.hypot(*way[:2]) for _, way in edges])
            is_edge = shows_edges & ((shares[:, seen] * heights[:, None]).min(axis=0) < 0.6)
            depths[window][seen] = depth[seen]
            colors[window][seen] = np.where(is_edge, 0.55, 1)[:, None] * light * color
    return colors, depths


def draw_cell(cell: Cell, parts: list[Floats], center: Floats, zoom: float) -> Image.Image:
    def in_pixels(triangles: Floats) -> Floats:
        return np.asarray((triangles @ VIEW - center) * zoom + CELL / 2)

    hues = [np.array(colorsys.hsv_to_rgb((0.06 + 0.382 * i) % 1, 0.55, 1)) for i in range(len(parts))]
    colors, depths = paint(list(zip(map(in_pixels, parts), hues, strict=True)), cell.shows_edges)
    if cell.shows_mesh or not parts:
        behind, _ = paint([(in_pixels(cell.mesh), GREY)], cell.shows_edges)
        colors = np.where(np.isfinite(depths)[..., None], colors * (0.55 + 0.45 * behind), behind)
    return Image.fromarray((255 * colors[::-1]).astype(np.uint8))


def draw(name: str, rows: list[list[Cell]]) -> None:
    picture = Image.new("RGB", (CELL * max(map(len, rows)), (CELL + CAPTION) * len(rows)), "white")
    pen = ImageDraw.Draw(picture)
    fonts = [ImageFont.truetype("DejaVuSans-Bold.ttf", 28), ImageFont.truetype("DejaVuSans.ttf", 26)]
    for row, cells in enumerate(rows):
        results = [cook(cell) if cell.collision else ([], f"{len(cell.mesh):,} triangles") for cell in cells]
        points = np.concatenate([cells[0].mesh, *(part for parts, _ in results for part in parts)]) @ VIEW
        low, high = points.min(axis=(0, 1)), points.max(axis=(0, 1))
        for column, (cell, (parts, facts)) in enumerate(zip(cells, results, strict=True)):
            left, top = CELL * column, (CELL + CAPTION) * row
            picture.paste(draw_cell(cell, parts, (low + high) / 2, 0.9 * CELL / max((high - low)[:2])), (left, top))
            for line, text in enumerate((cell.title, facts)):
                pen.text((left + CELL / 2, top + CELL + 38 * line), text, "#222", fonts[line], anchor="ma")
    picture.reduce(2).save(HERE / f"collision_{name}.png", optimize=True)


def main() -> None:
    profile = [(0, 0), (0.1, 0), (0.17, 0.15), (0.19, 0.35), (0.14, 0.55), (0.07, 0.72), (0.09, 0.9), (0.06, 1), (0, 1)]
    pin = meshes.lathe(profile, 24) @ turn(2, -0.6)
    singles = ["aabb", "box", "sphere", "capsule", "tapered_capsule", "cylinder", "hull"]
    cells = [Cell("the mesh", pin), *(Cell(mode, pin, {"mode": mode}, shows_mesh=True) for mode in singles)]
    draw("single", [cells[:4], cells[4:]])

    table, mug = meshes.welded(meshes.table()), meshes.mug()
    hollow = ["hull", "auto", "level_set"]
    draw("concave", [[Cell("the mesh", m), *(Cell(mode, m, {"mode": mode}) for mode in hollow)] for m in (table, mug)])

    ring = meshes.torus(0.35, 0.15, 48) @ turn(0, 0.5)
    fits = [Cell(f"tolerance {share}", ring, {"tolerance": share}) for share in (0.1, 0.05, 0.02, 0.01)]
    levels = [Cell(f"lod {lod}", ring, {"mode": "mesh", "lod": lod}, shows_edges=True) for lod in (0, 1, 3, 4)]
    draw("tolerance", [fits])
    draw("lod", [levels])


if __name__ == "__main__":
    main()
