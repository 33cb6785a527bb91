# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Tables that read well in a terminal and are Markdown too."""

from collections.abc import Sequence

from tabulate import tabulate  # type: ignore[import]


def ratio(above: float | None, below: float | None) -> float | None:
    return above / below if above is not None and below else None


def number(value: float | None, form: str) -> str:
    return "" if value is None else format(value, form)


def at_least(value: float | None, target: float | None, form: str = "g") -> str:
    if target is None:
        return ""
    return format(target, form) + (", missed" if value is not None and value < target else "")


def at_most(value: float | None, target: float, form: str = "g") -> str:
    return format(target, form) + (", missed" if value is not None and value > target else "")


def show(title: str, head: Sequence[str], rows: Sequence[Sequence[str]], labels: int = 1) -> None:
    """Leaves out the rows and columns that have no figures. The first `labels` columns are text."""
    rows = [row for row in rows if any(row[labels:])]
    if not rows:
        return
    kept = [i for i in range(len(head)) if any(row[i] for row in rows)]
    table = tabulate([[row[i] for i in kept] for row in rows], [head[i] for i in kept], "pipe",
                     colalign=["left" if i < labels else "right" for i in kept],
                     disable_numparse=True)
    print(f"\n{title}\n\n{table}", flush=True)
