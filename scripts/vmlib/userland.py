# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A guest's programs, the host's or Debian 13's, and the provider and the tool that go with them."""

import subprocess
from pathlib import Path

from . import INSTALLED, TOP, Failure, build, host


class Userland:
    def __init__(self, architecture: str, trixie: bool) -> None:
        self.usr: Path | None = None
        self.build = TOP / "build"
        self.goals = ["provider", "tool"]
        if not trixie and architecture == "amd64":
            self.busybox = host.busybox()
            return
        found = subprocess.run([TOP / "scripts/trixie", architecture], stdout=subprocess.PIPE,
                               text=True)
        if found.returncode:
            raise Failure(f"could not prepare Debian 13 for {architecture}")
        self.usr = Path(found.stdout.strip()) / "usr"
        self.busybox = self.usr / "bin/busybox"
        self.build /= f"trixie-{architecture}"
        self.goals = [f"trixie-{architecture}"]

    def tool(self) -> Path:
        return TOP.parents[1] / "bin/swroce" if INSTALLED else self.build / "swroce"

    def provide_swroce(self) -> list[str]:
        """Returns the variables by which libibverbs finds the provider."""
        if INSTALLED:
            return []
        build.make(self.goals)
        return [f"RDMAV_DRIVERS={self.build}/libswroce"]
