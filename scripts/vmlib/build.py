# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Building swroce for a guest. A build is silent unless it fails."""

import fcntl
import hashlib
import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator

from . import CACHE, INSTALLED, TOP, Failure
from .kernel import Kernel


def folder() -> Path:
    if not INSTALLED:
        return TOP / "build"
    # An upgrade brings files older than what was built before it, so make would miss it.
    sources = sorted(file for part in ("kernel", "include") for file in (TOP / part).rglob("*.*"))
    digest = hashlib.sha256(bytes(TOP) + b"".join(file.read_bytes() for file in sources))
    return CACHE / "build" / digest.hexdigest()[:12]


@contextmanager
def locked() -> Iterator[Path]:
    out = folder()
    out.mkdir(parents=True, exist_ok=True)
    with open(out / "vm.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield out


def run(command: list[str]) -> None:
    # Variables and jobs of a calling make, perhaps another project's, must not reach ours.
    env = {k: v for k, v in os.environ.items() if k not in ("MAKEFLAGS", "MFLAGS", "MAKELEVEL")}
    made = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, cwd=TOP, env=env, text=True)
    if made.returncode:
        raise Failure(f"swroce did not build\n{made.stdout}")


def module(kernel: Kernel, destination: Path) -> Path:
    """Returns a copy, as the next build may be for another kernel of the same release."""
    if not (kernel.headers / "Makefile").exists():
        raise Failure(f"the headers of Linux {kernel.release} are not in {kernel.headers}; "
                      "their package is called linux-headers or kernel-devel")
    with locked() as out:
        run(["env", "MAKEFLAGS=-s", f"OUT={out}", "scripts/build-module", str(kernel.headers)])
        return Path(shutil.copy(out / kernel.release / "swroce.ko", destination))


def make(goals: list[str]) -> None:
    with locked():
        run(["make", "-s", f"-j{os.cpu_count()}", *goals])
