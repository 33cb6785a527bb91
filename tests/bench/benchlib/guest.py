# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Runs a script of guest.sh's functions in a guest, and collects what `measure` prints."""

import json
import subprocess
import time
from collections.abc import Sequence

from . import Result, Run, build, say

COUNT = ["--meter", "count"]


def script(lines: Sequence[str]) -> str:
    return "\n".join(["set -e", ". tests/bench/guest.sh", *lines])


def parse(output: str, rows: Sequence[str]) -> dict[str, Result]:
    results: dict[str, Result] = {row: {"error": "not reached"} for row in rows}
    for line in output.splitlines():
        row, _, text = line.partition(" ")
        if row in results:
            results[row] = json.loads(text) if text.startswith("{") else {"error": text.strip()}
    return results


def collect(run: Run, title: str, options: Sequence[str], lines: Sequence[str],
            seconds: int = 1200) -> dict[str, Result]:
    rows = [line.split()[1] for line in lines if line.startswith("measure ")]
    if not rows:
        return {}
    build("verbs-bench")
    say(f"Measuring {title} on Linux {run.options.kernel}...")
    start = time.monotonic()
    guest = subprocess.run(
        ["scripts/vm", "--kernel", run.options.kernel, "--timeout", str(seconds), *options,
         "--", "bash", "-c", script(lines)], stdout=subprocess.PIPE, text=True)
    say(f"That took {time.monotonic() - start:.0f} s")
    if guest.returncode:
        run.failures.append(f"{title}: the guest ended with status {guest.returncode}")
    return parse(guest.stdout, rows)


def measure(run: Run, driver: str, options: Sequence[str], lines: Sequence[str]) -> None:
    """TCP and siw run in a guest that starts as rxe's."""
    if driver == "siw":
        module = subprocess.run(["tests/bench/build-siw", run.options.kernel],
                                stdout=subprocess.PIPE, text=True)
        if module.returncode:
            run.failures.append("siw did not build")
            return
        lines = [f"use_driver '{module.stdout.strip()}' veth0 veth1", *lines]
    if "--bare" not in options:
        options = [*options, "--driver", "swroce" if driver == "swroce" else "rxe"]
    for row, result in collect(run, driver, options, lines).items():
        run.record(driver, row, result)
