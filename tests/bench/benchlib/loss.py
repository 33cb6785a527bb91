# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Goodput by the count meter when single packets are lost, in both directions."""

from dataclasses import dataclass

from . import Run, guest, plot
from .table import at_least, number, ratio, show

# One packet in so many is dropped.
RATES = {"0%": 0, "0.1%": 1000, "1%": 100, "5%": 20}
CONNECTS = {"hand": "by hand", "cm": "rdma_cm"}


@dataclass
class Row:
    name: str
    title: str
    shape: str
    size: int
    # For each rate. Most losses are met at 1%, where the targets are.
    operations: list[int]
    target: float  # rxe's cost over swroce's at 1%


ROWS = [
    Row("write-64k", "WRITE 64 KiB", "depth=16", 65536, [256, 2048, 3072, 768], 6),
    Row("read-64k", "READ 64 KiB", "verb=read depth=16", 65536, [256, 2048, 8192, 768], 5.5),
    Row("write-64", "WRITE 64 B, depth 1", "depth=1", 64, [2048, 24000, 10000, 3072], 20),
]
NAMES = [row.name for row in ROWS]


def key(row: Row, connect: str, rate: str) -> str:
    """TCP has no READ, so its one stream stands beside both large rows."""
    name = row.name.replace("read", "write") if connect == "tcp" else row.name
    return f"{name}/{connect}/{rate}"


def measure(run: Run) -> None:
    for driver in run.drivers("rxe", "tcp", "swroce"):
        lines = {}
        for i, (rate, one_in) in enumerate(RATES.items()):
            for row in (row for row in ROWS if run.wants(row.name)):
                for connect in ["tcp"] if driver == "tcp" else CONNECTS:
                    name = key(row, connect, rate)
                    # TCP's buffers take long to settle, and its timeouts are rare and long.
                    operations = row.operations[i] * (3 if driver == "tcp" else 1)
                    lines[name] = (f"measure {name} lossy {one_in} time {row.shape} "
                                   f"size={row.size} connect={connect} operations={operations}")
        guest.measure(run, driver, guest.COUNT, ["set_link 4200 off off", *lines.values()])

        for name in lines:
            result, one_in = run.result(driver, name), RATES[name.split("/")[-1]]
            if one_in and "dropped" in result and not (
                    0.4 < result["dropped"] * one_in / result["packets"] < 2):
                run.failures.append(f"{driver}, {name}: the link did not lose what it should")


def share(run: Run, driver: str, row: Row, connect: str, rate: str) -> str:
    if rate == "0%":
        return ""
    return number(ratio(run.value(driver, key(row, connect, "0%")),
                        run.value(driver, key(row, connect, rate))), ".1%")


def cost(run: Run, driver: str, name: str) -> str:
    """A lossless run repeats closely; its laps differ only by the filling of the pipeline."""
    error = 0 if name.endswith("/0%") else run.value(driver, name, "relative_error") or 0
    return run.cell(driver, name, ",") + (f" ±{error:.0%}" if error >= 0.02 else "")


def curve(run: Run, driver: str, row: Row, connect: str) -> plot.Line:
    costs = [run.value(driver, key(row, connect, rate)) for rate in RATES]
    return plot.Line(driver + (", rdma_cm" if connect == "cm" else ""), plot.COLOURS[driver],
                     [(x, row.size * 8000 / ns) for x, ns in enumerate(costs) if ns],
                     dashed=connect == "cm")


def report(run: Run) -> None:
    rows = []
    for row in ROWS:
        for connect, words in CONNECTS.items():
            for rate in RATES:
                name = key(row, connect, rate)
                gain = ratio(run.value("rxe", name), run.value("swroce", name))
                ways = [("rxe", connect), ("tcp", "tcp"), ("swroce", connect)]
                rows.append([row.title, words, rate,
                             *(cost(run, driver, key(row, way, rate)) for driver, way in ways),
                             number(gain, ".1f"),
                             at_least(gain, row.target if gain and rate == "1%" else None),
                             *(share(run, driver, row, way, rate) for driver, way in ways)])
    show("Count-meter nanoseconds per operation under loss, and shares of the lossless goodput",
         ["Work", "Connected", "Loss", "rxe", "tcp", "swroce", "rxe/swroce", "Target",
          "rxe keeps", "tcp keeps", "swroce keeps"], rows, labels=3)

    plot.panels(run.options.plots / "loss.svg",
                "Goodput in Mb/s against loss, on an emulated CPU of one instruction a nanosecond",
                [plot.Panel(row.title, "packets lost in each direction", dict(enumerate(RATES)),
                            [*(curve(run, driver, row, connect)
                               for driver in ("swroce", "rxe") for connect in CONNECTS),
                             curve(run, "tcp", row, "tcp")]) for row in ROWS], log=True)
