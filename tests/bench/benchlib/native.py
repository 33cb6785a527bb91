# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Real time on this machine's own CPU: the drivers in User-Mode Linux, and the copy alone."""

import subprocess
from dataclasses import dataclass
from statistics import median, quantiles

from . import Result, Run, build, guest, profile, run_here, say
from .cost import USUAL
from .table import at_most, number, ratio, show

DRIVERS = ["rxe", "swroce"]
LAPS = 41
LAP_BYTES = 16 << 20
COLD = 128 << 20  # of each buffer, which is several times any last-level cache


@dataclass
class Row:
    name: str
    title: str
    shape: str = ""
    target: float | None = None  # swroce's cost over TCP's
    link: str = USUAL
    size: int = 65536

    def operations(self) -> int:
        return (COLD if "span=" in self.shape else LAP_BYTES) // max(self.size, 8192)


ROWS = [
    Row("write-64k", "WRITE 64 KiB", "", 0.8),
    Row("read-64k", "READ 64 KiB", "verb=read", 0.8),
    Row("send-64k", "SEND 64 KiB", "verb=send", 0.8),
    Row("write-64k-cold", "WRITE 64 KiB, cold buffers", f"span={COLD}", 0.85),
    Row("write-16k", "WRITE 16 KiB", size=16384),
    Row("write-16k-list", "WRITE 16 KiB, as a list", "list=1", 1.05, size=16384),
    Row("write-64", "WRITE 64 B, depth 1", "depth=1", 0.7, size=64),
    Row("read-64", "READ 64 B, depth 1", "verb=read depth=1", 0.7, size=64),
    Row("write-64k-mtu1024", "WRITE 64 KiB, path MTU 1024", "mtu=1024", 0.9, "1500 on off"),
    Row("write-64k-mtu1024-plain", "The same, offloads off", "mtu=1024", 1.0, "1500 off off"),
    Row("write-64k-singly", "The same, no batches", "mtu=1024", None, "1500 on off singly"),
    Row("write-64k-singly-gro", "The same, no batches, offloads off, GRO on", "mtu=1024", None,
        "1500 off on singly"),
    Row("write-64k-qdisc", "The same, batches, fq_codel", "mtu=1024", None, "1500 on off qdisc"),
    Row("write-64k-firewall", "The same, batches, firewall", "mtu=1024", None,
        "1500 on off firewall"),
]
NAMES = [*(row.name for row in ROWS), "copy"]


def sum_up(result: Result, least_bytes: int) -> Result:
    if "error" in result:
        return result
    if result["link_bytes"] < least_bytes:
        return {"error": "the data did not cross the veth pair"}
    ratios = [ours / theirs for ours, theirs in zip(result["rdma_ns"], result["tcp_ns"])]
    return {"ns_per_operation": median(result["rdma_ns"]), "tcp_ns": median(result["tcp_ns"]),
            "over_tcp": quantiles(ratios, method="inclusive")}


def boot(driver: str, rows: list[Row], laps: int, longer: int = 1,
         wrapper: list[str] | None = None) -> tuple[dict[str, Result], list[str]]:
    """Returns the rows' results, and the kernel's symbols."""
    lines = [f"load {driver} || exit"]
    for row in rows:
        lines += [f"set_link {row.link}", f"measure {row.name} meter {row.shape} size={row.size} "
                  f"operations={row.operations() * longer} laps={laps}"]
    lines.append("sed 's/^/symbol /' /proc/kallsyms" if wrapper else "")
    output = subprocess.run([*(wrapper or []), "tests/bench/uml/run", "\n".join(lines)],
                            stdout=subprocess.PIPE, text=True).stdout
    return (guest.parse(output, [row.name for row in rows]),
            [line[7:] for line in output.splitlines() if line.startswith("symbol ")])


def show_profiles(driver: str, rows: list[Row]) -> None:
    data = profile.FOLDER / "native.data"
    results, lines = boot(driver, rows, 1, 20, ["perf", "record", "-q", "-N", "-e", "cpu-clock",
                                                "-c", "50021", "-k", "realtime", "-o", str(data)])
    symbols, samples = profile.Symbols(lines), []
    for line in subprocess.check_output(["perf", "script", "-i", str(data), "--ns", "-F", "time,ip"],
                                        text=True).splitlines():
        time, address = line.split(":")
        samples.append((float(time) * 1e9, symbols.find(int(address, 16)) or "The host"))
    for name, result in results.items():
        for carrier in ("rdma", "tcp") if "error" not in result else ():
            begin, end = result[f"{carrier}_window"]
            hits = [function for time, function in samples if begin <= time <= end]
            profile.report(f"Nanoseconds of {name} on {carrier.replace('rdma', driver)}",
                           [(function, result[f"{carrier}_ns"][0] / len(hits)) for function in hits])


def measure(run: Run) -> None:
    rows = [row for row in ROWS if run.wants(row.name)]
    for driver in run.drivers(*DRIVERS) if rows else ():
        say(f"Measuring {driver} against TCP in User-Mode Linux...")
        results = boot(driver, rows, LAPS)[0]
        for row in rows:
            run.record(driver, row.name,
                       sum_up(results[row.name], 2 * LAPS * row.operations() * row.size))
        if run.options.profile:
            show_profiles(driver, rows)
    if run.drivers("swroce") and run.wants("copy"):
        say("Measuring the copy and the CRC...")
        run.record("swroce", "copy", run_here([build("crc-bench")]))


def over_tcp(run: Run, driver: str, row: Row) -> str:
    result = run.result(driver, row.name)
    if "over_tcp" not in result:
        return "failed" if "error" in result else ""
    low, middle, high = result["over_tcp"]
    return f"{middle:.2f} ({low:.2f} to {high:.2f})"


def report(run: Run) -> None:
    rows = []
    for row in ROWS:
        cost = run.result("swroce", row.name).get("over_tcp", [None] * 3)[1]
        rows.append([row.name, row.title, run.cell("swroce", row.name, ",.0f", "tcp_ns"),
                     run.cell("swroce", row.name, ",.0f"), over_tcp(run, "swroce", row),
                     at_most(cost, row.target) if cost and row.target else "",
                     over_tcp(run, "rxe", row)])
    show("Native nanoseconds per operation, both ends together, and the median and quartiles of "
         "the ratios of adjacent laps",
         ["Row", "Work", "tcp", "swroce", "swroce/tcp", "Target", "rxe/tcp"], rows, labels=2)

    copy = run.result("swroce", "copy")
    speeds = {name: figures["gb_per_second"] for name, figures in copy.items() if name != "error"}
    show("Copy and CRC of 4 KiB blocks streamed from memory, natively",
         ["Loop", "GB/s", "Of memcpy"],
         [[name, f"{speed:.2f}", number(ratio(speed, speeds["memcpy"]), ".2f")]
          for name, speed in speeds.items()])
