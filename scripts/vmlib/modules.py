# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What a guest has as /lib/modules/<release>: links to its kernel's modules, and swroce."""

import hashlib
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from . import CACHE, Failure
from .kernel import Kernel

LISTS = ["modules.order", "modules.builtin", "modules.builtin.modinfo"]
# Where scripts/guest/init mounts Kernel.modules.
GUEST_STOCK = Path("/run/vm/stock-modules")


class Modules:
    def __init__(self, kernel: Kernel, root: Path, swroce: Path | None) -> None:
        self.kernel = kernel
        self.root = root
        self.folder = root / "lib/modules" / kernel.release
        self.folder.mkdir(parents=True)
        for name in LISTS:
            (self.folder / name).symlink_to(kernel.modules / name)
        self.link_stock()
        if swroce:
            swroce = swroce.rename(self.folder / swroce.name)
        self.index([subprocess.check_output(["modinfo", "-F", field, swroce])
                    for field in ("depends", "alias") if swroce])

    def link_stock(self) -> None:
        stock = self.kernel.modules
        if stock != self.kernel.headers:
            (self.folder / "kernel").symlink_to(stock / "kernel")
            return
        for line in (stock / "modules.order").read_text().split():
            name = Path(line).with_suffix(".ko")
            (self.folder / "kernel" / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / "kernel" / name).symlink_to(stock / name)

    def index(self, of_swroce: list[bytes]) -> None:
        """depmod takes many seconds over a distribution's modules, so its results are kept."""
        stock = sorted((file.name, file.stat().st_mtime_ns)
                       for file in (self.folder / "kernel").rglob("*.ko*"))
        key = hashlib.sha256(repr((self.kernel, stock, of_swroce)).encode()).hexdigest()[:12]
        kept = CACHE / "depmod" / key
        if kept.exists():
            shutil.copytree(kept, self.folder, dirs_exist_ok=True)
            return
        subprocess.run(["depmod", "-b", self.root, self.kernel.release], check=True)
        kept.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=kept.parent) as staging:
            shutil.copytree(self.folder, Path(staging, key),
                            ignore=shutil.ignore_patterns("kernel", "*.ko", *LISTS))
            # Another run may have got there first.
            subprocess.run(["mv", "-T", Path(staging, key), kept], stderr=subprocess.DEVNULL)

    def hand_over(self) -> None:
        """From here on the links are for the guest, whose /lib/modules is not the host's."""
        for link in self.folder.iterdir():
            if link.is_symlink():
                target = GUEST_STOCK / link.name
                link.unlink()
                link.symlink_to(target)

    def load_order(self, names: list[str]) -> list[Path]:
        """The files of these modules, each after those it depends on."""
        plan = subprocess.run(
            ["modprobe", "-C", "/dev/null", "-d", self.root, "-S", self.kernel.release,
             "--show-depends", "-a", *names], capture_output=True, text=True)
        if plan.returncode:
            missing = ", ".join(re.findall(r"Module (\S+) not found", plan.stderr)) or plan.stderr
            raise Failure(f"Linux {self.kernel.release} lacks modules that the guest needs: "
                          f"{missing}. Some distributions keep them in a package of extra modules")
        files = re.findall(r"^insmod (.*?) *$", plan.stdout, re.MULTILINE)
        return [Path(file).resolve() for file in dict.fromkeys(files)]
