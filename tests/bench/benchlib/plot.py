# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Small SVG plots."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

COLOURS = {"swroce": "#0072b2", "rxe": "#d55e00", "siw": "#009e73", "tcp": "#777"}
PALETTE = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8c564b", "#777"]
WIDTH, HEIGHT, LEFT, TOP = 250, 180, 56, 52


@dataclass
class Line:
    label: str
    colour: str
    points: list[tuple[float, float]]
    dashed: bool = False


@dataclass
class Panel:
    title: str
    x_title: str
    x_ticks: dict[float, str]
    lines: list[Line]


@dataclass
class Scale:
    """From values to the range 0 to 1."""

    ticks: list[float]
    log: bool

    @staticmethod
    def fit(values: Sequence[float], log: bool) -> "Scale":
        if log:
            low, high = math.floor(math.log10(min(values))), math.floor(math.log10(max(values)))
            return Scale([10.0**power for power in range(low, high + 2)], log)
        top = max(values) or 1
        unit = 10.0**math.floor(math.log10(top / 5))
        step = next(unit * n for n in (1, 2, 5, 10) if top / (unit * n) <= 6)
        return Scale([step * n for n in range(math.ceil(top / step) + 1)], log)

    def __call__(self, value: float) -> float:
        if self.log:
            return math.log(value / self.ticks[0]) / math.log(self.ticks[-1] / self.ticks[0])
        return value / self.ticks[-1]


def short(value: float) -> str:
    unit, suffix = (1e6, "M") if value >= 1e6 else (1e3, "k") if value >= 1e3 else (1, "")
    return f"{value / unit:g}{suffix}"


def text(x: float, y: float, words: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def path(points: Sequence[tuple[float, float]], colour: str, dashed: bool = False) -> str:
    dashes = ' stroke-dasharray="5 3"' if dashed else ""
    steps = " ".join(f"{x:.0f},{y:.0f}" for x, y in points)
    return f'<path d="M{steps}" fill="none" stroke="{colour}"{dashes}/>'


def legend(lines: Sequence[Line], y: float) -> list[str]:
    shapes, x = [], LEFT
    for line in {line.label: line for line in lines if line.label}.values():
        shapes += [path([(x, y - 4), (x + 20, y - 4)], line.colour, line.dashed),
                   text(x + 25, y, line.label, "start")]
        x += 45 + 6 * len(line.label)
    return shapes


def save(file: Path, title: str, width: int, height: int, shapes: Sequence[str]) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("\n".join([
        "<!-- SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB -->",
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        'font-family="sans-serif" font-size="11" stroke-width="1.5">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        f'<g font-weight="bold">{text(10, 20, title, "start")}</g>', *shapes, "</svg>\n"]))


def draw_panel(panel: Panel, left: int, log: bool) -> list[str]:
    scale = Scale.fit([y for line in panel.lines for _, y in line.points], log)
    shapes = [text(left + WIDTH / 2, TOP - 10, panel.title),
              text(left + WIDTH / 2, TOP + HEIGHT + 32, panel.x_title)]

    def place(x: float, y: float) -> tuple[float, float]:
        return left + WIDTH * x / max(panel.x_ticks), TOP + HEIGHT * (1 - scale(y))

    for tick in scale.ticks:
        y = place(0, tick)[1]
        shapes += [path([(left, y), (left + WIDTH, y)], "#e4e4e4"),
                   text(left - 6, y + 4, short(tick), "end")]
    for x, label in panel.x_ticks.items():
        shapes.append(text(place(x, scale.ticks[0])[0], TOP + HEIGHT + 16, label))
    return shapes + [path([place(*point) for point in line.points], line.colour, line.dashed)
                     for line in panel.lines if line.points]


def panels(file: Path, title: str, wanted: Sequence[Panel], log: bool = False) -> None:
    """Line plots side by side."""
    drawn = [panel for panel in wanted if any(line.points for line in panel.lines)]
    if not drawn:
        return
    shapes = legend([line for panel in drawn for line in panel.lines if line.points],
                    TOP + HEIGHT + 54)
    for i, panel in enumerate(drawn):
        shapes += draw_panel(panel, LEFT + i * (WIDTH + LEFT), log)
    save(file, title, max(len(drawn), 2) * (WIDTH + LEFT) + 24, TOP + HEIGHT + 66, shapes)


def over_time(title: str, unit: str, end: float, lines: dict[str, Sequence[float]]) -> Panel:
    """Each line holds the values of equal bins from 0 to `end`. A label in () is not shown."""
    return Panel(title, unit, {end * n / 4: f"{end * n / 4:g}" for n in range(5)}, [
        Line("" if label.startswith("(") else label, PALETTE[i % len(PALETTE)],
             [((n + 0.5) * end / len(bins), value) for n, value in enumerate(bins)])
        for i, (label, bins) in enumerate(lines.items())])


def dots(file: Path, title: str, rows: dict[str, dict[str, float]]) -> None:
    """A line for each row, with a dot for each driver, on a logarithmic scale."""
    rows = {label: values for label, values in rows.items() if values}
    if not rows:
        return
    left, width, bottom = 250, 400, 36 + 18 * len(rows)
    scale = Scale.fit([value for values in rows.values() for value in values.values()], True)
    shapes = legend([Line(driver, COLOURS[driver], []) for row in rows.values() for driver in row],
                    bottom + 36)
    for tick in scale.ticks:
        x = left + width * scale(tick)
        shapes += [path([(x, 32), (x, bottom)], "#e4e4e4"), text(x, bottom + 14, short(tick))]
    for i, (label, values) in enumerate(rows.items()):
        y = 44 + 18 * i
        shapes += [text(left - 8, y + 4, label, "end"),
                   path([(left, y), (left + width, y)], "#eee")]
        shapes += [f'<circle cx="{left + width * scale(value):.0f}" cy="{y}" r="4" '
                   f'fill="{COLOURS[driver]}"/>' for driver, value in values.items()]
    save(file, title, left + width + 30, bottom + 48, shapes)
