# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Eight senders into one shaped link that marks ECN, in a guest under the count meter."""

from statistics import mean

from . import Result, Run, guest, plot
from .table import at_least, at_most, show

NAMES: list[str] = []
DRIVERS = ["swroce", "rxe"]
SENDERS = 8
MBPS = 200
SECONDS = 10


def sum_up(result: Result) -> None:
    """Adds the figures of the second half."""
    rates = [mean(bins[len(bins) // 2:]) for bins in result["mbps"]]
    start, half, end = (next(qdisc for qdisc in sample if qdisc["kind"] == "red")
                        for sample in result.pop("qdiscs"))
    delivered = sum(map(mean, result["mbps"])) * result["seconds"] * 1e6 / 8
    result.update(share=sum(rates) / MBPS,
                  fairness=sum(rates)**2 / (SENDERS * sum(rate**2 for rate in rates) or 1),
                  late_drops=end["drops"] - half["drops"], drops=end["drops"] - start["drops"],
                  marked=end["marked"], crossed=end["bytes"] >= delivered)


def measure(run: Run) -> None:
    for driver in run.drivers(*DRIVERS):
        guest.measure(run, driver, [*guest.COUNT, "--bare"],
                      [f"build_incast {driver} {SENDERS} {MBPS}",
                       f"measure incast incast senders={SENDERS} seconds={SECONDS}"])
        result = run.result(driver, "incast")
        if "qdiscs" not in result:
            continue
        sum_up(result)
        if not result["crossed"]:
            run.failures.append(f"{driver}: the data did not cross the shaped link")
        if driver == "swroce" and result["failed_qps"]:
            run.failures.append("swroce: a QP failed")


def report(run: Run) -> None:
    def row(title: str, key: str, form: str, target: str = "") -> list[str]:
        return [title, *(run.cell(driver, "incast", form, key) for driver in DRIVERS), target]

    ours = run.result("swroce", "incast")
    show(f"{SENDERS} senders into {MBPS} Mb/s, for {SECONDS} s of guest time",
         ["Figure", *DRIVERS, "Target"],
         [row("Share of the link, second half", "share", ".1%",
              at_least(ours.get("share"), 0.9, ".0%")),
          row("Jain's index, second half", "fairness", ".3f", at_least(ours.get("fairness"), 0.95)),
          row("Drops, second half", "late_drops", ",", at_most(ours.get("late_drops"), 0)),
          row("Drops in all", "drops", ","), row("Marks in all", "marked", ","),
          row("QPs in error", "failed_qps", ",")])
    plot.panels(run.options.plots / "incast.svg",
                f"Goodput in Mb/s of {SENDERS} senders that start in turn, into {MBPS} Mb/s",
                [plot.over_time(driver, "seconds", result["seconds"],
                                {f"({i})": bins for i, bins in enumerate(result["mbps"])})
                 for driver in DRIVERS if "mbps" in (result := run.result(driver, "incast"))])
