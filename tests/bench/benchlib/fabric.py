# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The driver's transport in the simulator, at speeds that no guest reaches."""

from statistics import median

from . import Run, build, plot, run_here, say
from .table import at_least, show

ROWS = {
    "incast-256": ("256 to 1 at 100 Gb/s",
                   "senders=256 mbps=100000 buffer_mib=32 milliseconds=200"),
    "long-path": ("One QP, 10 Gb/s, 10 ms round trip", "round_trip_us=10000 milliseconds=400"),
}
NAMES = list(ROWS)


def measure(run: Run) -> None:
    for name, (title, arguments) in ROWS.items():
        if run.wants(name) and run.drivers("swroce"):
            say(f"Simulating: {title}...")
            run.record("swroce", name, run_here([build("fabric-bench"), *arguments.split()]))


def report(run: Run) -> None:
    rows, panels = [], []
    for name, (title, _) in ROWS.items():
        result = run.result("swroce", name)
        if "mbps" not in result:
            continue
        rows.append([title, f"{result['share']:.1%}", at_least(result["share"], 0.9, ".0%"),
                     f"{result['fairness']:.3f}", f"{result['mean_queue'] >> 10:,} KiB",
                     f"{result['late_drops']:,}", f"{result['drops']:,}"])
        bins, end = list(zip(*result["mbps"])), result["seconds"] * 1000
        panels.append(plot.over_time(title, "milliseconds", end, {"(all)": list(map(sum, bins))}))
        if len(result["mbps"]) > 1:
            panels.append(plot.over_time("Single senders of those", "milliseconds", end,
                                         {"median": list(map(median, bins)),
                                          "fastest": list(map(max, bins)),
                                          "slowest": list(map(min, bins))}))
    show("In the simulator, over the second half of each run",
         ["Fabric", "Share of the link", "Target", "Jain's index", "Mean queue", "Drops",
          "Drops in all"], rows)
    plot.panels(run.options.plots / "fabric.svg", "Goodput in Mb/s in the simulator", panels)
