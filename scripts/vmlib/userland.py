# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A guest's programs, the host's or Debian 13's, and the provider and the tool built for them."""

import subprocess
from pathlib import Path

from . import TOP, Failure
from .make import make


class Userland:
    def __init__(self, architecture: str, trixie: bool) -> None:
        self.usr: Path | None = None
        self.busybox = Path("/bin/busybox")
        self.build = TOP / "build"
        self.goals = ["provider", "tool"]
        if not trixie and architecture == "amd64":
            return
        found = subprocess.run([TOP / "scripts/trixie", architecture], stdout=subprocess.PIPE,
                               text=True)
        if found.returncode:
            raise Failure(f"could not prepare Debian 13 for {architecture}")
        self.usr = Path(found.stdout.strip()) / "usr"
        self.busybox = self.usr / "bin/busybox"
        self.build /= f"trixie-{architecture}"
        self.goals = [f"trixie-{architecture}"]

    def build_programs(self, verbose: bool) -> None:
        make(self.goals, verbose)
