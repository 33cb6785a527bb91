# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Runs a copy of rdma-core's tests and prints verdicts as suite.sh does.

usage: run_upstream.py FOLDER OPTION...    FOLDER is named tests; the options are run_tests.py's

Each case that passes or fails gets a verdict. Those that skip share one for each reason.
"""

import functools
import importlib
import os
import sys
import unittest
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

VENDORS = ("test_mlx5", "test_efa", "test_cuda")
# Cases that fail in strict mode by a bug of their own.
STRICT_BUGS = {"test_cq.CQTest.test_resize_cq": "it counts on completions that it never waits for"}


def enable_rdma_cm_cases(base: Any) -> None:
    """Upstream looks for the netdev under a parent device, which a software device lacks."""
    addresses = functools.cache(base.get_ip_mac_address)

    def add_address(case: Any, device: str, port: int, gid: int) -> None:
        netdev = Path(f"/sys/class/infiniband/{device}/ports/{port}/gid_attrs/ndevs/{gid}")
        case.args.append([device, port, gid, *addresses(netdev.read_text().strip())])

    base._get_ip_mac = add_address


def cases(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for member in suite:
        if isinstance(member, unittest.TestSuite):
            yield from cases(member)
        else:
            yield member


def run(suite: unittest.TestSuite) -> bool:
    skips: Counter[str] = Counter()
    good = True
    for case in cases(suite):
        name = case.id().removeprefix("tests.")
        result = unittest.TestResult()
        unittest.TestSuite([case]).run(result)
        faults = result.errors + result.failures + result.expectedFailures
        if faults and os.environ.get("STRICT") and name in STRICT_BUGS:
            print(f"skip {name}: fails in strict mode, as {STRICT_BUGS[name]}")
        elif faults:
            good = False
            print(f"not ok {name}")
            for _, trace in faults:
                print("\n".join(f"# {line}" for line in trace.splitlines()))
        elif not result.skipped:
            print(f"ok {name}")
        elif name.startswith(VENDORS):
            skips["They are for one vendor's hardware"] += 1
        else:
            skips[result.skipped[0][1]] += 1
    for reason, count in skips.most_common():
        print(f"skip {count} of rdma-core's cases: {reason}")
    return good


def main() -> int:
    folder = Path(sys.argv.pop(1))
    sys.path[:0] = [str(folder), str(folder.parent)]
    importlib.import_module("args_parser").parser.parse_args()
    tests = importlib.import_module("tests")
    enable_rdma_cm_cases(importlib.import_module("tests.base").RDMATestCase)
    return 0 if run(unittest.defaultTestLoader.loadTestsFromModule(tests)) else 1


if __name__ == "__main__":
    sys.exit(main())
