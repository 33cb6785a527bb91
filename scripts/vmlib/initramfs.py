# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The archive a guest boots from: just enough to mount the host's files."""

import stat
from pathlib import Path

from . import TOP
from .kernel import Kernel

BOOT_MODULES = ["virtio_pci", "virtio_console", "9pnet_virtio", "9p", "overlay"]


def cpio_member(name: str, mode: int, data: bytes) -> bytes:
    fields = [0, mode, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(name) + 1, 0]
    header = ("070701" + "".join(f"{field:08x}" for field in fields) + name + "\0").encode()
    return b"".join(part + bytes(-len(part) % 4) for part in (header, data))


def write(path: Path, kernel: Kernel, busybox: Path, settings: bytes) -> None:
    files = {
        "init": (TOP / "scripts/guest/init").read_bytes(),
        "busybox": busybox.read_bytes(),
        "settings": settings,
    }
    for index, module in enumerate(kernel.load_order(BOOT_MODULES)):
        files[f"{index:02}-{module.name}"] = module.read_bytes()
    members = [cpio_member(name, stat.S_IFREG | 0o755, data) for name, data in files.items()]
    path.write_bytes(b"".join(members) + cpio_member("TRAILER!!!", 0, b""))
