# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Building swroce for a guest. A build is silent unless it fails."""

import fcntl
import hashlib
import os
import subprocess
from pathlib import Path

from . import CACHE, INSTALLED, TOP, Failure
from .kernel import Kernel


def folder() -> Path:
    if not INSTALLED:
        return TOP / "build"
    # An upgrade brings files older than what was built before it, so make would miss it.
    sources = sorted(file for part in ("kernel", "include") for file in (TOP / part).rglob("*.*"))
    digest = hashlib.sha256(bytes(TOP) + b"".join(file.read_bytes() for file in sources))
    return CACHE / "build" / digest.hexdigest()[:12]


def run(command: list[str], out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    # Variables and jobs of a calling make, perhaps another project's, must not reach ours.
    env = {k: v for k, v in os.environ.items() if k not in ("MAKEFLAGS", "MFLAGS", "MAKELEVEL")}
    with open(out / "vm.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        made = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, cwd=TOP, env=env | {"OUT": str(out)},
                              text=True)
    if made.returncode:
        raise Failure(f"swroce did not build\n{made.stdout}")


def module(kernel: Kernel) -> Path:
    if not (kernel.headers / "Makefile").exists():
        raise Failure(f"the headers of Linux {kernel.release} are not in {kernel.headers}; "
                      "their package is called linux-headers or kernel-devel")
    out = folder()
    run(["env", "MAKEFLAGS=-s", str(TOP / "scripts/build-module"), str(kernel.headers)], out)
    return out / kernel.release / "swroce.ko"


def make(goals: list[str]) -> None:
    run(["make", "-s", f"-j{os.cpu_count()}", *goals], folder())
