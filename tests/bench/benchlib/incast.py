# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Eight senders into one shaped link that marks ECN, in a guest under the count meter."""

from statistics import mean

from . import Result, Run, guest, plot
from .table import show

NAMES: list[str] = []
# Marking is random, and runs differ.
RUNS = {"swroce": 3, "rxe": 1}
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
                  marked=end["marked"] - start["marked"],
                  crossed=end["bytes"] - start["bytes"] >= delivered)


def measure(run: Run) -> None:
    for driver in run.drivers(*RUNS):
        run.results[driver] = {}
        guest.measure(run, driver, [*guest.COUNT, "--bare"],
                      [f"build_incast {driver} {SENDERS} {MBPS}",
                       *(f"measure {turn + 1} incast senders={SENDERS} seconds={SECONDS}"
                         for turn in range(RUNS[driver]))])
        for result in run.results[driver].values():
            if "error" in result:
                continue
            sum_up(result)
            if not result["crossed"]:
                run.failures.append(f"{driver}: the data did not cross the shaped link")
            if driver == "swroce" and result["failed_qps"]:
                run.failures.append("swroce: a QP failed")


def verdict(result: Result) -> str:
    met = result["share"] >= 0.9 and result["fairness"] >= 0.95 and not result["late_drops"]
    return "met" if met else "missed"


def report(run: Run) -> None:
    rows, panels = [], []
    for driver in RUNS:
        results = {turn: result for turn, result in run.results.get(driver, {}).items()
                   if "error" not in result}
        rows += [[driver, turn, f"{result['share']:.1%}", f"{result['fairness']:.3f}",
                  *(f"{result[key]:,}" for key in ("late_drops", "drops", "marked", "failed_qps")),
                  verdict(result) if driver == "swroce" else ""]
                 for turn, result in results.items()]
        if results:
            worst = min(results.values(), key=lambda result: float(result["fairness"]))
            panels.append(plot.over_time(
                driver + (", the least fair run" if len(results) > 1 else ""), "seconds",
                worst["seconds"], {f"({i})": bins for i, bins in enumerate(worst["mbps"])}))
    show(f"{SENDERS} senders into {MBPS} Mb/s. Targets for the second half of {SECONDS} s: "
         "90% of the link, an index of 0.95, no drops",
         ["Driver", "Run", "Share of the link", "Jain's index", "Drops", "Drops in all",
          "Marks in all", "QPs in error", "Targets"], rows, labels=2)
    plot.panels(run.options.plots / "incast.svg",
                f"Goodput in Mb/s of {SENDERS} senders that start in turn, into {MBPS} Mb/s",
                panels)
