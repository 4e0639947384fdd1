"""The benchmark's results as Markdown tables and as a chart."""

import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from figures import Readings

Item = TypeVar("Item")

COLORS = {"tumble": "#d9541e", "jolt": "#3b6ea5", "bullet": "#9aa0a6"}


@dataclass
class Result:
    """One engine on one scene with one thread count. Quality scenes have only readings."""

    scene: str
    bodies: int
    engine: str
    threads: int
    readings: Readings = field(default_factory=dict)
    milliseconds: list[float] = field(default_factory=list)  # a tick, for each repeat
    peak_megabytes: float = 0.0

    @property
    def median(self) -> float:
        return statistics.median(self.milliseconds)


def distinct(items: Iterable[Item]) -> list[Item]:
    return list(dict.fromkeys(items))


def by_scene(results: Iterable[Result]) -> dict[str, dict[str, Result]]:
    """Results by scene, then by engine. The first of several thread counts stands for them all."""
    rows: dict[str, dict[str, Result]] = {}
    for result in results:
        rows.setdefault(result.scene, {}).setdefault(result.engine, result)
    return rows


def timed_groups(results: Sequence[Result]) -> dict[str, list[Result]]:
    """The timed results, under a title for each thread count."""
    groups: dict[str, list[Result]] = {}
    for result in results:
        if result.milliseconds:
            title = f"Milliseconds a tick, {result.threads} thread{'s' if result.threads > 1 else ''}"
            groups.setdefault(title, []).append(result)
    return groups


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return f"### {title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


@dataclass
class Table:
    """What a suite measured."""

    title: str
    header: list[str]
    rows: list[list[str | float]]

    def markdown(self) -> str:
        rows = ([cell if isinstance(cell, str) else f"{cell:,g}" for cell in row] for row in self.rows)
        return table(self.title, self.header, rows)


def time_cell(result: Result) -> str:
    if len(result.milliseconds) == 1:
        return f"{result.median:.2f}"
    spread = (max(result.milliseconds) - min(result.milliseconds)) / result.median
    return f"{result.median:.2f} ({spread:.0%})"


def time_table(title: str, results: Sequence[Result]) -> str:
    engines = distinct(result.engine for result in results)
    compared = "tumble" in engines and "jolt" in engines
    rows, ratios = [], []
    for scene, row in by_scene(results).items():
        cells = [scene, f"{next(iter(row.values())).bodies:,}"]
        cells += [time_cell(row[engine]) if engine in row else "-" for engine in engines]
        if "tumble" in row and "jolt" in row:
            ratios.append(row["tumble"].median / row["jolt"].median)
            cells.append(f"{ratios[-1]:.2f}")
        elif compared:
            cells.append("-")
        rows.append(cells)
    if ratios:
        rows.append(["geometric mean", *[""] * (1 + len(engines)), f"{statistics.geometric_mean(ratios):.2f}"])
    return table(title, ["scene", "bodies", *engines, *(["tumble / jolt"] if compared else [])], rows)


def memory_table(results: Sequence[Result]) -> str:
    engines = distinct(result.engine for result in results)
    rows = (
        [scene, *(f"{row[engine].peak_megabytes:.0f}" if engine in row else "-" for engine in engines)]
        for scene, row in by_scene(results).items()
    )
    return table("Peak memory of the process, MB", ["scene", *engines], rows)


def reading_table(results: Sequence[Result]) -> str:
    engines = distinct(result.engine for result in results)
    rows = (
        [scene, label, *(f"{round(row[name].readings[label], 2) + 0:g}" if name in row else "-" for name in engines)]
        for scene, row in by_scene(results).items()
        for label in next(iter(row.values())).readings
    )
    return table("Quality", ["scene", "figure", *engines], rows)


def markdown(results: Sequence[Result]) -> str:
    tables = [time_table(title, group) for title, group in timed_groups(results).items()]
    if tables:
        tables.append(memory_table([result for result in results if result.milliseconds]))
    return "\n".join([*tables, reading_table(results)])


def chart(results: Sequence[Result]) -> str:
    """An SVG bar chart of step times, with a panel for each thread count. All panels share one scale."""
    margin, bar_left, bar_room, line, width = 16, 120, 480, 16, 720
    groups = timed_groups(results)
    longest = max(result.median for group in groups.values() for result in group)
    shapes, y = [], margin
    for title, group in groups.items():
        shapes.append(f'<text x="{margin}" y="{y + 12}" font-weight="bold">{title} (shorter is faster)</text>')
        y += 2 * line
        for scene, row in by_scene(group).items():
            shapes.append(f'<text x="{margin}" y="{y + 11}">{scene}</text>')
            for engine, result in row.items():
                length = bar_room * result.median / longest
                shapes += [
                    f'<rect x="{bar_left}" y="{y}" width="{length:.1f}" height="{line - 2}" fill="{COLORS[engine]}"/>',
                    f'<text x="{bar_left + length + 6:.1f}" y="{y + 11}">{engine} {result.median:.2f}</text>',
                ]
                y += line
            y += line // 2
        y += line
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{y}" viewBox="0 0 {width} {y}"'
        ' font-family="sans-serif" font-size="12" role="img">'
    )
    background = '<title>Step time by scene and engine</title><rect width="100%" height="100%" fill="white"/>'
    return "\n".join([opening, background, *shapes, "</svg>\n"])
