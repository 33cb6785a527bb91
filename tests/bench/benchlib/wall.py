# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Stock perftest in real time, as medians of runs that alternate between the drivers."""

import math
from statistics import median

from . import Result, Run, guest
from .table import at_least, at_most, number, ratio, show

LINKS = {"veth": "veth", "virtio": "two guests, virtio-net"}
ROUNDS = {"veth": 5, "virtio": 3}
NAMES = list(LINKS)
DRIVERS = ["rxe", "swroce"]
PROGRAMS = {"bw": "ib_write_bw -s 65536 -n 500 -N", "lat": "ib_send_lat -s 64 -n 1000"}
NO_CLOCK = "Can't produce a report"
# The title, the program and the column of its result line.
FIGURES = {"mib_per_second": ("ib_write_bw, MiB/s", "bw", 3),
           "median_us": ("ib_send_lat, median µs", "lat", 4),
           "p99_us": ("ib_send_lat, 99th percentile µs", "lat", 7)}


def scripts(link: str, drivers: list[str]) -> tuple[list[str], list[str]]:
    """For the guest and for its peer. perftest checks no data, so verbs-bench goes first."""
    lines, peer, port = [], [], 18000
    for turn in range(ROUNDS[link]):
        for driver in drivers:
            lines.append(f"use_driver {driver} {'veth0 veth1' if link == 'veth' else 'eth0'}")
            peer.append(f"use_driver {driver} eth0")
            if turn == 0:
                check = ("time operations=64" if link == "veth" else
                         "client device=swr0 address=192.0.2.1 server=192.0.2.2 milliseconds=50")
                lines.append(f"measure {driver}/check verbs_bench {check}")
                peer.append("verbs_bench serve device=swr0 address=192.0.2.2 clients=1")
            for name, program in PROGRAMS.items():
                port += 1
                client = f"measure {driver}/{name}/{turn} perftest_client"
                peer.append(f"perftest_server {port} swr0 {program}")
                if link == "veth":
                    lines += [f"perftest_server {port} swr1 {program} &",
                              f"{client} 127.0.0.1 {port} {program}", "wait"]
                else:
                    lines.append(f"{client} 192.0.2.2 {port} {program}")
    return lines, peer


def sum_up(results: dict[str, Result], driver: str, rounds: int) -> Result:
    """On a busy host perftest can fail to calibrate its clock. Such a run is left out."""
    for name, result in results.items():
        if name.startswith(driver) and "error" in result and NO_CLOCK not in result["error"]:
            return {"error": f"{name}: {result['error']}"}
    runs = {}
    for key, (_, program, column) in FIGURES.items():
        lines = [results[f"{driver}/{program}/{turn}"].get("line") for turn in range(rounds)]
        values = [float(line.split()[column]) for line in lines if line]
        runs[key] = [value for value in values if 0 < value < math.inf]
        if len(runs[key]) <= rounds // 2:
            return {"error": "perftest could not calibrate its clock; the host is too busy"}
    return {**{key: median(values) for key, values in runs.items()}, "runs": runs}


def measure(run: Run) -> None:
    drivers = run.drivers(*DRIVERS)
    for link in filter(run.wants, LINKS):
        lines, peer = scripts(link, drivers)
        options = ["--meter", "wall", *(["--peer", guest.script(peer)] if link == "virtio" else [])]
        results = guest.collect(run, f"perftest over {link}", options, lines, seconds=600)
        for driver in drivers:
            run.record(driver, link, sum_up(results, driver, ROUNDS[link]))


def report(run: Run) -> None:
    rows = []
    for link, words in LINKS.items():
        for key, (title, program, _) in FIGURES.items():
            gain = ratio(run.value("swroce", link, key), run.value("rxe", link, key))
            target = at_least(gain, 2) if program == "bw" else at_most(gain, 0.5)
            rows.append([words, title, *(run.cell(driver, link, ",.0f", key) for driver in DRIVERS),
                         number(gain, ".2f"), target if gain and link == "veth" else ""])
    show("Stock perftest in real time, under emulation",
         ["Link", "Figure", *DRIVERS, "swroce/rxe", "Target"], rows, labels=2)
