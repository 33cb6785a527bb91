# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The archive a guest boots from: just enough to mount the host's files."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from . import TOP

BOOT_MODULES = ["virtio_pci", "virtio_console", "9pnet_virtio", "9p", "overlay"]


def write(path: Path, modules: list[Path], busybox: Path, settings: bytes) -> None:
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        shutil.copy(TOP / "scripts/guest/init", root)
        shutil.copy(busybox, root / "busybox")
        (root / "settings").write_bytes(settings)
        for index, module in enumerate(modules):
            (root / f"{index:02}.ko").write_bytes(subprocess.check_output(["bsdcat", module]))
        subprocess.run(["bsdtar", "-c", "--format=newc", "--uid=0", "--gid=0", "-f", path,
                        "-C", root, *(file.name for file in root.iterdir())], check=True)
