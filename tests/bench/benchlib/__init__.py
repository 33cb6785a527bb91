# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Each part of the benchmark is a module with NAMES (its rows), measure(run) and report(run)."""

import argparse
import json
import subprocess
import sys
from dataclasses import dataclass, field
from typing import Any

PROGRAMS = "build/tests/bench"

# What one measurement printed. If it failed, there is only the key "error".
Result = dict[str, Any]


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def build(program: str) -> str:
    path = f"{PROGRAMS}/{program}"
    if subprocess.run(["make", "-s", path]).returncode:
        sys.exit(f"bench: {program} did not build")
    return path


def run_here(command: list[str]) -> Result:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        return {"error": done.stderr.partition("\n")[0] or f"exit status {done.returncode}"}
    result: Result = json.loads(done.stdout)
    return result


@dataclass
class Run:
    """One part's options, and its results by driver and row."""

    options: argparse.Namespace
    results: dict[str, dict[str, Result]]
    failures: list[str] = field(default_factory=list)

    def drivers(self, *supported: str) -> list[str]:
        return [driver for driver in supported if driver in self.options.drivers]

    def wants(self, row: str) -> bool:
        return not self.options.rows or row in self.options.rows

    def record(self, driver: str, row: str, result: Result) -> None:
        """Another driver may give up, which is a result. None may deliver wrong data."""
        self.results.setdefault(driver, {})[row] = result
        if error := result.get("error"):
            say(f"{driver}, {row}: {error}")
            if driver == "swroce" or "wrong data" in error:
                self.failures.append(f"{driver}, {row}: {error}")

    def result(self, driver: str, row: str) -> Result:
        return self.results.get(driver, {}).get(row, {})

    def value(self, driver: str, row: str, key: str = "ns_per_operation") -> float | None:
        value: float | None = self.result(driver, row).get(key)
        return value

    def cell(self, driver: str, row: str, form: str, key: str = "ns_per_operation") -> str:
        if "error" in self.result(driver, row):
            return "failed"
        value = self.value(driver, row, key)
        return "" if value is None else format(value, form)
