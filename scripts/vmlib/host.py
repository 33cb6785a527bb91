# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What a run needs of the host: fetched where there is apt, and named where there is not."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from . import INSTALLED, TOP, Failure
from .options import Options

# Each program, and the project that it comes from.
FOR_ANY = {"qemu-system-x86_64": "QEMU", "bsdtar": "libarchive", "bsdcat": "libarchive",
           "busybox": "BusyBox, linked statically", "depmod": "kmod", "make": "GNU Make",
           "gcc": "GCC", "ip": "iproute2", "rdma": "iproute2"}
FOR_CHECKOUT = {"g++": "GCC", "pkg-config": "pkgconf"}
FOR_CAPTURE = {"tcpdump": "tcpdump", "ethtool": "ethtool"}
FOR_NODES = {"tc": "iproute2", "nsenter": "util-linux", "unshare": "util-linux"}


def provide_packages(options: Options) -> None:
    """Starts this program again under scripts/with-packages, unless it is under it already."""
    sections = ["module", "guests"] + ([] if INSTALLED else ["programs"])
    if options.kernel in ("debug", "kcsan"):
        sections.append("debug-kernel")
    if options.trixie or options.kernel in ("7.3", "sid", "6.12-arm64", "7.3-arm64"):
        sections.append("matrix")
    if os.environ.pop("SWROCE_SECTIONS", None) != " ".join(sections):
        script = str(TOP / "scripts/with-packages")
        os.execv(script, [script, " ".join(sections), str(TOP / "scripts/vm"), *sys.argv[1:]])


def check_programs(options: Options) -> None:
    wanted = FOR_ANY | ({} if INSTALLED else FOR_CHECKOUT)
    wanted |= (FOR_CAPTURE if options.capture else {}) | (FOR_NODES if options.nodes else {})
    missing = [f"{name} ({origin})" for name, origin in wanted.items() if not shutil.which(name)]
    if missing:
        raise Failure(f"this machine lacks {', '.join(missing)}")


def busybox() -> Path:
    path = Path(shutil.which("busybox") or "busybox")
    if subprocess.run(["ldd", path], capture_output=True).returncode == 0:
        raise Failure(f"{path} is linked dynamically, and a guest boots only with a static one")
    return path
