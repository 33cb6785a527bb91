# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Finding a guest's kernel: one of ours, an installed one, or a built tree."""

import os
import platform
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from . import TOP, Failure

NAMES = ["6.1", "6.12", "6.12-cloud", "7.3", "sid", "6.12-arm64", "7.3-arm64", "debug", "kcsan"]
DEFAULT = "6.12"
# How scripts/kernel says that this machine has no way to Debian's archive.
NO_DEBIAN = 3
TREE_IMAGE = "arch/x86/boot/bzImage"


@dataclass
class Kernel:
    release: str
    image: Path
    headers: Path
    # Holds modules.order, modules.builtin and the modules: /lib/modules/<release>, or a tree.
    modules: Path
    architecture: str = "amd64"

    def configured(self, option: str) -> bool:
        config = self.headers / ".config"
        return config.exists() and f"\nCONFIG_{option}=y\n" in config.read_text()


def release_of(image: Path) -> str:
    """Reads it where Documentation/arch/x86/boot.rst says."""
    if not os.access(image, os.R_OK):
        raise Failure(f"only root may read {image}; run: sudo chmod a+r {image}")
    with open(image, "rb") as file:
        setup = file.read(1 << 16)
    if setup[0x202:0x206] != b"HdrS":
        raise Failure(f"{image} is not an x86 kernel image (a vmlinuz or bzImage)")
    return setup[0x200 + int.from_bytes(setup[0x20E:0x210], "little"):].split()[0].decode()


def built(tree: Path) -> Kernel:
    for part in (TREE_IMAGE, "Module.symvers", "modules.order"):
        if not (tree / part).exists():
            raise Failure(f"{tree} is not a built kernel tree with CONFIG_MODULES: it has no {part}")
    return Kernel(release_of(tree / TREE_IMAGE), tree / TREE_IMAGE, tree, tree)


def installed(image: Path) -> Kernel:
    release = release_of(image)
    root = image.parent.parent
    places = [image.parent, *(top / "lib/modules" / release
                              for top in (image.parent, root, root / "usr", Path("/")))]
    for modules in places:
        if (modules / "modules.order").exists():
            return Kernel(release, image, modules / "build", modules)
    raise Failure(f"the modules of {image} are not in {places[-1]}")


def host() -> Kernel:
    """The running kernel, or in a container, which has not got that one, the newest it has."""
    running = platform.release()
    images = [*Path("/boot").glob("vmlinuz-*"), *Path("/lib/modules").glob("*/vmlinuz")]
    if not images:
        raise Failure("this machine has no kernel in /boot or /lib/modules; install one with its "
                      "modules and headers, or name one with --kernel PATH")
    return installed(max(images, key=lambda image: (
        running in (image.name.removeprefix("vmlinuz-"), image.parent.name),
        image.stat().st_mtime)))


def named(name: str | None) -> Kernel:
    found = subprocess.run([TOP / "scripts/kernel", name or DEFAULT], stdout=subprocess.PIPE,
                           text=True)
    if found.returncode == NO_DEBIAN and name is None:
        print("vm: so the guest boots this machine's own kernel", file=sys.stderr)
        return host()
    if found.returncode:
        raise Failure(f"could not prepare kernel {name or DEFAULT}; --kernel also takes a path, "
                      "or 'host' for this machine's own")
    folder = Path(found.stdout.strip())
    release = (folder / "release").read_text().strip()
    return Kernel(release, folder / "vmlinuz", folder / "build", folder / "lib/modules" / release,
                  "arm64" if name and name.endswith("-arm64") else "amd64")


def find(choice: str | Path | None) -> Kernel:
    if not isinstance(choice, Path):
        return host() if choice == "host" else named(choice)
    if choice.is_dir():
        return built(choice)
    return built(choice.parents[3]) if choice.match(TREE_IMAGE) else installed(choice)
