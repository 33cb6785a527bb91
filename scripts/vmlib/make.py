# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Running the project's Makefile."""

import fcntl
import os
import subprocess
import sys

from . import TOP, Failure


def make(arguments: list[str], verbose: bool) -> None:
    (TOP / "build").mkdir(exist_ok=True)
    # Variables and jobs of a calling make, perhaps another project's, must not reach ours.
    env = {k: v for k, v in os.environ.items() if k not in ("MAKEFLAGS", "MFLAGS", "MAKELEVEL")}
    with open(TOP / "build/vm.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        made = subprocess.run(
            ["make", *([] if verbose else ["-s"]), f"-j{os.cpu_count()}", *arguments],
            stdin=subprocess.DEVNULL, stdout=sys.stderr if verbose else subprocess.PIPE,
            stderr=subprocess.STDOUT, cwd=TOP, env=env, text=True)
    if made.returncode:
        raise Failure(f"swroce did not build\n{made.stdout or ''}")
