# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The instructions that an operation costs, both ends together."""

from dataclasses import dataclass

from . import Run, build, guest, plot, profile
from .table import at_least, at_most, number, ratio, show

DRIVERS = ["rxe", "siw", "tcp", "swroce"]
CONNECT = {"siw": "cm", "tcp": "tcp"}
# The arguments of set_link: MTU, segmentation offloads, GRO, and one more condition.
USUAL = "4200 on off"


@dataclass
class Row:
    name: str
    title: str
    shape: str
    operations: int
    target: float | None = None  # rxe's cost over swroce's
    link: str = USUAL
    only: str | None = None  # the one driver that can do it


ROWS = [
    Row("write-1m", "WRITE 1 MiB, depth 4", "size=1048576 depth=4", 64),
    Row("write-64k", "WRITE 64 KiB, depth 16", "size=65536", 512, 4.8),
    Row("read-64k", "READ 64 KiB, depth 16", "verb=read size=65536", 512, 4.8),
    Row("send-64k", "SEND 64 KiB, depth 16", "verb=send size=65536", 512, 4.8),
    Row("write-64k-4", "WRITE 64 KiB, depth 4", "size=65536 depth=4", 512),
    Row("write-64k-1", "WRITE 64 KiB, depth 1", "size=65536 depth=1", 512),
    Row("write-64k-mtu1024", "WRITE 64 KiB, path MTU 1024", "mtu=1024", 256, 10.5, "1500 on off"),
    Row("write-64k-mtu1024-plain", "The same, offloads off", "mtu=1024", 256, 2.6, "1500 off off"),
    Row("write-64k-singly", "The same, no batches", "mtu=1024", 256, None, "1500 on off singly"),
    Row("write-64k-singly-gro", "The same, no batches, offloads off, GRO on", "mtu=1024", 256,
        None, "1500 off on singly"),
    Row("write-64k-qdisc", "The same, batches, fq_codel", "mtu=1024", 256, None,
        "1500 on off qdisc"),
    Row("write-64k-plain", "WRITE 64 KiB, offloads off", "", 512, 2.2, "4200 off off"),
    Row("write-64k-gro", "WRITE 64 KiB, offloads off, GRO on", "", 512, None, "4200 off on"),
    Row("write-64k-same", "WRITE 64 KiB, same device", "path=same", 512, 6),
    Row("write-16k", "WRITE 16 KiB, depth 16", "size=16384", 1024, 3.7),
    Row("write-4k", "WRITE 4 KiB, depth 16", "size=4096", 2048),
    Row("write-4k-1", "WRITE 4 KiB, depth 1", "size=4096 depth=1", 2048),
    Row("write-512", "WRITE 512 B, depth 16", "size=512", 4096),
    Row("write-64-deep", "WRITE 64 B, depth 64", "size=64 depth=64", 4096, 5),
    Row("write-64-16", "WRITE 64 B, depth 16", "size=64", 4096),
    Row("write-64-4", "WRITE 64 B, depth 4", "size=64 depth=4", 4096),
    Row("write-64", "WRITE 64 B, depth 1", "size=64 depth=1", 4096, 3.4),
    Row("send-64", "SEND 64 B, depth 1", "verb=send size=64 depth=1", 4096, 3),
    Row("read-64", "READ 64 B, depth 1", "verb=read size=64 depth=1", 4096, 3.4),
    Row("write-64-qps", "WRITE 64 B, depth 1, 4,096 QPs", "size=64 depth=1 qps=4096", 16384),
    *(Row(f"{name}-{kind}", f"{title}, {what}", f"{shape} {option}", operations, only="swroce")
      for kind, what, option in [("demand", "on demand", "pages=demand"),
                                 ("xrc", "XRC", "service=xrc")]
      for name, title, shape, operations in [
          ("write-64k", "WRITE 64 KiB, depth 16", "size=65536", 512),
          ("read-64k", "READ 64 KiB, depth 16", "verb=read size=65536", 512),
          ("send-64", "SEND 64 B, depth 1", "verb=send size=64 depth=1", 4096)]),
    # Connection tracking cannot be switched off again, so this comes last.
    Row("write-64k-firewall", "WRITE 64 KiB, path MTU 1024, firewall", "mtu=1024", 256, None,
        "1500 on off firewall"),
]
NAMES = [row.name for row in ROWS]


def script(rows: list[Row], driver: str) -> list[str]:
    lines, link = [], USUAL
    for row in rows:
        if row.link != link:
            link = row.link
            lines.append(f"set_link {link}")
        lines.append(f"measure {row.name} verbs_bench time {row.shape} "
                     f"operations={row.operations} connect={CONNECT.get(driver, 'hand')}")
    return lines


def measure_with_profiles(run: Run, driver: str, rows: list[Row]) -> None:
    """QEMU does the counting, so the guest runs just as it would without."""
    counts, names = profile.FOLDER / "counts", profile.FOLDER / "symbols"
    plugin = ["--qemu=-plugin", f"--qemu={build('counter.so')},out={counts}"]
    guest.measure(run, driver, [*guest.COUNT, *plugin],
                  [*script(rows, driver), f"cat /proc/kallsyms >{names}"])
    if not rows or any("error" in run.result(driver, row.name) for row in rows):
        return
    symbols = profile.Symbols(names.read_text().splitlines())
    for row, line in zip(rows, counts.read_text().splitlines(), strict=True):
        numbers = [int(word) for word in line.split()]
        profile.report(f"Instructions of {row.name} on {driver}", [
            (symbols.find(address) or "User space", count / row.operations)
            for address, count in zip(numbers[::2], numbers[1::2])])


def measure(run: Run) -> None:
    for driver in run.drivers(*DRIVERS):
        rows = [row for row in ROWS
                if run.wants(row.name) and row.only in (None, driver)
                and not (driver == "tcp" and "qps=" in row.shape)]
        if run.options.profile:
            measure_with_profiles(run, driver, rows)
        else:
            guest.measure(run, driver, guest.COUNT, script(rows, driver))


def report(run: Run) -> None:
    title = "Instructions per operation, both ends together, counted under emulation"
    rows, dots = [], {}
    for row in ROWS:
        costs = {driver: cost for driver in DRIVERS if (cost := run.value(driver, row.name))}
        gain = ratio(costs.get("rxe"), costs.get("swroce"))
        dots[row.title] = costs
        rows.append([row.name, row.title,
                     *(run.cell(driver, row.name, ",") for driver in DRIVERS),
                     number(gain, ".2f"), at_least(gain, row.target if gain else None),
                     number(ratio(costs.get("siw"), costs.get("swroce")), ".2f")])
    show(title, ["Row", "Work", *DRIVERS, "rxe/swroce", "Target", "siw/swroce"], rows, labels=2)
    plot.dots(run.options.plots / "cost.svg", title, dots)

    spread = {driver: ratio(run.value(driver, "write-64-qps"), run.value(driver, "write-64"))
              for driver in DRIVERS}
    show("The cost of a message over 4,096 QPs, against one QP", ["Driver", "Ratio", "Target"],
         [[driver, f"{value:.2f}", at_most(value, 1.3) if driver == "swroce" else ""]
          for driver, value in spread.items() if value])
