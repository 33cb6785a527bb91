# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The rate of the host's time-stamp counter, which an emulated guest reads as its own.

A guest that calibrates it on a busy host can be wrong several times over, and all its
timeouts with it.
"""

import ctypes
import mmap
import platform
import time
from typing import Callable

# rdtsc; shl $32, %rdx; or %rdx, %rax; ret
READ_TSC = bytes.fromhex("0f31 48c1e220 4809d0 c3")


def sample(read: Callable[[], int]) -> tuple[int, int]:
    """Ticks and nanoseconds at one moment: of several tries, the one least interrupted."""
    tries = [(time.monotonic_ns(), read(), time.monotonic_ns()) for _ in range(20)]
    before, ticks, after = min(tries, key=lambda reading: reading[2] - reading[0])
    return ticks, (before + after) // 2


def khz() -> int | None:
    """None where it cannot be measured."""
    if platform.machine() != "x86_64":
        return None
    try:
        code = mmap.mmap(-1, mmap.PAGESIZE, prot=mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
    except PermissionError:
        return None
    code.write(READ_TSC)
    read = ctypes.CFUNCTYPE(ctypes.c_uint64)(ctypes.addressof(ctypes.c_char.from_buffer(code)))
    first_ticks, first_ns = sample(read)
    time.sleep(0.05)
    ticks, ns = sample(read)
    return (ticks - first_ticks) * 1_000_000 // (ns - first_ns)
