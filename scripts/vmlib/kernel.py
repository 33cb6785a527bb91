# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A test kernel, and the module built for it."""

import shutil
import subprocess
from pathlib import Path

from . import TOP, Failure
from .make import make


class Kernel:
    def __init__(self, name: str) -> None:
        found = subprocess.run([TOP / "scripts/kernel", name], stdout=subprocess.PIPE, text=True)
        if found.returncode:
            raise Failure(f"could not prepare kernel {name}")
        self.name = name
        self.architecture = "arm64" if name.endswith("-arm64") else "amd64"
        self.directory = Path(found.stdout.strip())
        self.release = (self.directory / "release").read_text().strip()
        self.image = self.directory / "vmlinuz"

    def build_module(self, verbose: bool) -> None:
        make([f"KERNEL={self.name}", "module"], verbose)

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
