# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What idle QPs cost, and the system calls of polling mode."""

from . import Run, guest
from .table import at_most, show

NAMES = ["idle", "polling"]
MODULES = {"rxe": "rdma_rxe", "swroce": "swroce"}
MESSAGES = "verb=send size=64 depth=16 wait=spin"


def measure(run: Run) -> None:
    for driver in run.drivers(*MODULES) if run.wants("idle") else []:
        guest.measure(run, driver, guest.COUNT,
                      [f"measure idle idle {MODULES[driver]} size=64 depth=1 entries=16 qps=2048"])
        if run.value(driver, "idle", "busy_wakeups") == 0:
            run.failures.append(f"{driver}: the trace misses even the wake-ups of busy QPs")
    if run.drivers("swroce") and run.wants("polling"):
        guest.measure(run, "swroce", ["--meter", "wall"],
                      [f"measure doorbells traced {MESSAGES} operations=2000",
                       "swroce set swr0 poll_ms 1000",
                       f"measure polling traced {MESSAGES} operations=100000"])
        if run.value("swroce", "doorbells", "system_calls") == 0:
            run.failures.append("strace misses even the doorbells outside polling mode")


def report(run: Run) -> None:
    def row(title: str, name: str, key: str, target: int | None = None) -> list[str]:
        ours = run.value("swroce", name, key)
        return [title, *(run.cell(driver, name, ",", key) for driver in MODULES),
                "" if target is None or ours is None else at_most(ours, target, ",")]

    show("Footprint", ["Figure", *MODULES, "Target"], [
        row("Bytes for a connected idle QP with 16-entry queues", "idle", "bytes_per_qp", 32768),
        row("Wake-ups in 10 s with 4,096 idle QPs", "idle", "idle_wakeups", 0),
        row("Wake-ups while they carried 4,096 messages", "idle", "busy_wakeups"),
        row("System calls for 100,000 messages in polling mode", "polling", "system_calls", 0),
        row("System calls for 2,000 messages outside it", "doorbells", "system_calls")])
