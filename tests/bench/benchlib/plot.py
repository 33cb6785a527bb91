# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Plots as SVG. The same figures give the same bytes."""

import io
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

COLOURS = {"swroce": "#0072b2", "rxe": "#d55e00", "siw": "#009e73", "tcp": "#777"}
PALETTE = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8c564b", "#777"]
STYLE = {
    "svg.fonttype": "none", "svg.hashsalt": "swroce",
    "font.size": 9, "font.sans-serif": ["DejaVu Sans"], "axes.titlesize": "medium",
    "figure.titlesize": "medium", "figure.titleweight": "bold", "legend.frameon": False,
    "axes.grid": True, "axes.axisbelow": True, "grid.color": "#e4e4e4", "lines.linewidth": 1.2,
    "xtick.bottom": False, "ytick.left": False,
    **{f"axes.spines.{side}": False for side in ("left", "right", "top", "bottom")},
}
LEGEND_INCHES = 0.3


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


def short(value: float, _position: int) -> str:
    unit, suffix = (1e6, "M") if value >= 1e6 else (1e3, "k") if value >= 1e3 else (1, "")
    return f"{value / unit:g}{suffix}"


def decades(values: Sequence[float]) -> tuple[float, float]:
    """Limits for a logarithmic axis, which then has two labels at least."""
    return 10.0**math.floor(math.log10(min(values))), 10.0**math.floor(math.log10(max(values)) + 1)


@contextmanager
def drawing(file: Path, title: str, width: float, height: float) -> Iterator[Any]:
    """Yields a figure of so many inches, then adds its legend and saves it."""
    # Imported here, so that what draws nothing runs without it.
    from matplotlib import figure, style  # type: ignore[import]

    svg = io.StringIO()
    with style.context(["default", STYLE]):
        sheet = figure.Figure(figsize=(width, height), layout="constrained")
        sheet.suptitle(title, x=0.01, ha="left")
        yield sheet
        keys = {label: handle for axes in sheet.axes
                for handle, label in zip(*axes.get_legend_handles_labels())}
        if keys:
            sheet.legend(keys.values(), keys, loc="lower center", ncols=len(keys))
            share = LEGEND_INCHES / height
            sheet.get_layout_engine().set(rect=(0, share, 1, 1 - share))
        sheet.savefig(svg, format="svg",
                      metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))

    # Nobody sees the indentation, the groups' names, a turn by 0° or a hundredth of a point.
    text = re.sub(r'(?m)^ +| id="[a-z.0-9]+_\d+"| transform="rotate\(-0 [^"]*"', "",
                  svg.getvalue().replace(" \n", " "))
    text = re.sub(r"<[^>]+>", lambda tag: re.sub(r"(\.\d)\d{2,}", r"\1", tag[0]),
                  text[text.index("<svg"):])
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("<!-- SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB -->\n" + text)


def panels(file: Path, title: str, wanted: Sequence[Panel], log: bool = False) -> None:
    """Line plots side by side."""
    drawn = [panel for panel in wanted if any(line.points for line in panel.lines)]
    if not drawn:
        return
    with drawing(file, title, 3.3 * max(len(drawn), 2), 3.2) as sheet:
        for axes, panel in zip(sheet.subplots(1, len(drawn), squeeze=False)[0], drawn):
            for line in panel.lines:
                if line.points:
                    axes.plot(*zip(*line.points), "--" if line.dashed else "-", color=line.colour,
                              label=line.label, clip_on=False)
            axes.set(title=panel.title, xlabel=panel.x_title, yscale="log" if log else "linear")
            axes.set_xticks(list(panel.x_ticks), panel.x_ticks.values())
            axes.yaxis.set_major_formatter(short)
            axes.minorticks_off()
            axes.grid(False, axis="x")
            if log:
                axes.set_ylim(decades([y for line in panel.lines for _, y in line.points]))
            else:
                axes.locator_params(axis="y", nbins=5, steps=[1, 2, 5, 10])
                axes.set_ylim(0, max(y for line in panel.lines for _, y in line.points) or 1)
                axes.set_ylim(top=axes.get_yticks()[-1])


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
    with drawing(file, title, 7.5, 1 + 0.19 * len(rows)) as sheet:
        axes = sheet.subplots()
        for driver in dict.fromkeys(driver for values in rows.values() for driver in values):
            points = [(values[driver], y) for y, values in enumerate(rows.values())
                      if driver in values]
            axes.plot(*zip(*points), "o", markersize=5, color=COLOURS[driver], label=driver)
        axes.set(xscale="log", ylim=(len(rows) - 0.5, -0.5),
                 xlim=decades([value for values in rows.values() for value in values.values()]))
        axes.set_yticks(range(len(rows)), rows)
        axes.xaxis.set_major_formatter(short)
        axes.minorticks_off()
