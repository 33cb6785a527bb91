# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The fused copy and CRC against memcpy, on this machine's own CPU."""

from . import Run, build, run_here, say
from .table import at_least, show

NAMES: list[str] = []


def measure(run: Run) -> None:
    if run.drivers("swroce"):
        say("Measuring the copy and the CRC...")
        run.record("swroce", "copy", run_here([build("crc-bench")]))


def report(run: Run) -> None:
    result = run.result("swroce", "copy")
    if "memcpy" not in result:
        return
    rows = []
    for name, figures in result.items():
        share = figures["gb_per_second"] / result["memcpy"]["gb_per_second"]
        rows.append([name, f"{figures['gb_per_second']:.2f}", f"{share:.2f}",
                     at_least(share, None if name == "memcpy" else 0.5)])
    show("Copy and CRC of 4 KiB blocks streamed from memory, natively",
         ["Loop", "GB/s", "Of memcpy", "Target"], rows)
