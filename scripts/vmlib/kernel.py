# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A test kernel, and swroce built for it."""

import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path

from . import TOP, Failure


class Kernel:
    def __init__(self, name: str) -> None:
        found = subprocess.run([TOP / "scripts/kernel", name], stdout=subprocess.PIPE, text=True)
        if found.returncode:
            raise Failure(f"could not prepare kernel {name}")
        self.name = name
        self.directory = Path(found.stdout.strip())
        self.release = (self.directory / "release").read_text().strip()
        self.image = self.directory / "vmlinuz"

    def build_swroce(self, verbose: bool) -> None:
        (TOP / "build").mkdir(exist_ok=True)
        # Variables and jobs of a calling make, perhaps another project's, must not reach ours.
        env = {k: v for k, v in os.environ.items() if k not in ("MAKEFLAGS", "MFLAGS", "MAKELEVEL")}
        with open(TOP / "build/vm.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            made = subprocess.run(
                ["make", *([] if verbose else ["-s"]), f"-j{os.cpu_count()}",
                 f"KERNEL={self.name}", "module", "provider", "tool"],
                stdin=subprocess.DEVNULL, stdout=sys.stderr if verbose else subprocess.PIPE,
                stderr=subprocess.STDOUT, cwd=TOP, env=env, text=True)
        if made.returncode:
            raise Failure(f"swroce did not build\n{made.stdout or ''}")

    def index_modules(self, root: Path, with_swroce: bool) -> Path:
        """Returns a directory that can stand for /lib/modules/<release>."""
        stock = self.directory / "lib/modules" / self.release
        if not with_swroce:
            return stock
        modules = root / "lib/modules" / self.release
        modules.mkdir(parents=True)
        for name in ("kernel", "modules.order", "modules.builtin", "modules.builtin.modinfo"):
            (modules / name).symlink_to(stock / name)
        shutil.copy(TOP / "build" / self.release / "swroce.ko", modules)
        subprocess.run(["depmod", "-b", str(root), self.release], check=True)
        return modules

    def load_order(self, names: list[str]) -> list[Path]:
        """The files of these modules, each after those it depends on."""
        plan = subprocess.check_output(
            ["modprobe", "-C", "/dev/null", "-d", str(self.directory), "-S", self.release,
             "--show-depends", "-a", *names], text=True)
        files = [line[7:].strip() for line in plan.splitlines() if line.startswith("insmod ")]
        return [Path(file) for file in dict.fromkeys(files)]
