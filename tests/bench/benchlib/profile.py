# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Where the time of a row goes, by function."""

import bisect
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from .table import show

FOLDER = Path("build/profiles")
SHOWN = 40


class Symbols:
    """A guest's /proc/kallsyms."""

    def __init__(self, lines: Sequence[str]) -> None:
        table = sorted((int(words[0], 16), " ".join(words[2:]))
                       for words in map(str.split, lines) if words[1] in "tTwW")
        self.starts = [start for start, _ in table]
        self.names = [name for _, name in table]

    def find(self, address: int) -> str | None:
        index = bisect.bisect(self.starts, address)
        inside = index and address - self.starts[index - 1] < 1 << 16
        return self.names[index - 1] if inside else None


def report(title: str, costs: Sequence[tuple[str, float]]) -> None:
    """`costs` are parts of one operation, each with its function."""
    sums: defaultdict[str, float] = defaultdict(float)
    for name, cost in costs:
        sums[name] += cost
    total = sum(sums.values())
    ours = sum(cost for name, cost in sums.items() if name.endswith("[swroce]"))
    rows = [("All", total), ("All of the module", ours),
            *sorted(sums.items(), key=lambda item: -item[1])[:SHOWN]]
    show(title, ["Function", "Share", "Of an operation"],
         [[name, f"{cost / total:.1%}", f"{cost:,.0f}"] for name, cost in rows if cost])
