# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The host side of scripts/vm. The guest side is in scripts/guest/."""

import os
from pathlib import Path

# A checkout, or PREFIX/share/swroce, which has only the scripts and the module's source.
TOP = Path(__file__).resolve().parents[2]
INSTALLED = not (TOP / "Makefile").exists()
PROGRAM = "swroce-vm" if INSTALLED else "scripts/vm"
CACHE = Path(
    os.environ.get("SWROCE_CACHE")
    or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "swroce"
).absolute()

EXIT_TIMEOUT = 124
EXIT_BROKEN = 125


class Failure(Exception):
    """The run failed for a reason other than the command's own exit status."""

    def __init__(self, message: str, status: int = EXIT_BROKEN) -> None:
        super().__init__(message)
        self.status = status
