# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""This host against `make bench-server` on another, with whatever RoCE devices they have."""

from . import Run, build, run_here, say
from .table import show

# The verb, the size and the depth.
ROWS = {
    "write-1m": ("write", 1 << 20, 4),
    "write-64k": ("write", 65536, 16),
    "read-64k": ("read", 65536, 16),
    "send-64k": ("send", 65536, 16),
    "write-4k": ("write", 4096, 16),
    "write-64-deep": ("write", 64, 64),
    "write-64": ("write", 64, 1),
    "send-64": ("send", 64, 1),
    "read-64": ("read", 64, 1),
}
NAMES = list(ROWS)


def measure(run: Run) -> None:
    options, program = run.options, build("verbs-bench")
    say(f"Measuring {options.device} against {options.server}...")
    for name in filter(run.wants, ROWS):
        verb, size, depth = ROWS[name]
        result = run_here([program, "client", f"verb={verb}", f"size={size}", f"depth={depth}",
                           "wait=spin", f"device={options.device}", f"address={options.address}",
                           f"server={options.server}"])
        run.record(options.device, name, result)
        if "error" in result:
            run.failures.append(f"stopped at {name}")
            return


def report(run: Run) -> None:
    rows = []
    for name, (verb, size, depth) in ROWS.items():
        if ns := run.value(run.options.device, name):
            rows.append([name, verb.upper(), f"{size:,}", str(depth),
                         run.cell(run.options.device, name, "d", "path_mtu"),
                         f"{size * 8000 / ns:,.1f}", f"{1e9 / ns:,.0f}", f"{ns / 1000:,.2f}"])
    show(f"{run.options.device} against {run.options.server}, in real time",
         ["Row", "Verb", "Bytes", "Depth", "Path MTU", "Mb/s", "Per second", "µs each"], rows,
         labels=2)
