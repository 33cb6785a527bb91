# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The virtual hardware and the kernel's command line."""

import os
import subprocess
from pathlib import Path

from . import CACHE, Failure, tsc
from .kernel import Kernel
from .options import Options

PLAIN = ["-nodefaults", "-no-user-config", "-display", "none", "-no-reboot"]
QEMU = ["qemu-system-x86_64", *PLAIN]
# This CPU has 16 KiB pages, and none of the features that are slow to emulate.
ARM64 = ["qemu-system-aarch64", *PLAIN, "-machine", "virt", "-accel", "tcg", "-cpu", "neoverse-n1"]
KVM = ["-accel", "kvm", "-cpu", "host"]
# Emulated string instructions and PCLMULQDQ are slower than the code they replace.
TCG = ["-accel", "tcg", "-cpu", "max,-erms,-fsrm,-pclmulqdq"]
COUNT = ["-accel", "tcg", "-cpu", "max,-erms,-fsrm", "-icount", "shift=0,sleep=off"]


def trial_boot(kernel: Kernel) -> bool:
    """A kernel that gets as far as missing its root file system runs well enough."""
    try:
        trial = subprocess.run(
            [*QEMU, *KVM, "-m", "512", "-serial", "stdio", "-kernel", str(kernel.image),
             "-append", "console=ttyS0 quiet panic=-1 pci=noacpi"],
            stdin=subprocess.DEVNULL, capture_output=True, timeout=10)
    except subprocess.TimeoutExpired:
        return False
    return b"Unable to mount root" in trial.stdout


def kvm_works(kernel: Kernel) -> bool:
    if not os.access("/dev/kvm", os.R_OK | os.W_OK):
        return False
    # A cache may move between machines, so a verdict lasts until the host reboots.
    boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    record = CACHE / "kvm"
    verdict = record.read_text().split() if record.exists() else []
    if len(verdict) != 2 or verdict[0] != boot:
        verdict = [boot, "yes" if trial_boot(kernel) else "no"]
        CACHE.mkdir(parents=True, exist_ok=True)
        record.write_text(" ".join(verdict))
    return verdict[1] == "yes"


def use_kvm(options: Options, kernel: Kernel) -> bool:
    if options.meter or options.accel == "tcg" or kernel.architecture != "amd64":
        return False
    works = kvm_works(kernel)
    if options.accel == "kvm" and not works:
        raise Failure("--accel kvm: /dev/kvm is not accessible, or a trial boot on it failed")
    return works


def cabled_nics(models: list[str]) -> list[str]:
    result = []
    for cable, model in enumerate(models, 1):
        for end in (1, 2):
            name, mac = f"cable{cable}-{end}", f"52:54:00:00:{cable:02x}:{end:02x}"
            result += ["-netdev", f"hubport,id={name},hubid={cable}",
                       "-device", f"{model},netdev={name},romfile=,mac={mac}"]
    return result


def x86_line(kernel: Kernel, kvm: bool, counting: bool) -> list[str]:
    # noreplace-smp spares it patching every lock prefix back in when the other CPUs come up.
    line = ["console=ttyS0", "reboot=t", "noreplace-smp", "no_timer_check"]
    # This shortens the boot, but would leave a kernel that reads no MP table with one CPU.
    if kernel.configured("X86_MPPARSE"):
        line.append("pci=noacpi")
    if not kvm:
        line.append("tsc=reliable")
        if not counting and (khz := tsc.khz()):
            line.append(f"tsc_early_khz={khz}")
    return line


def arguments(options: Options, kernel: Kernel, kvm: bool) -> list[str]:
    counting = options.meter == "count"
    cpus = options.cpus or (1 if counting else 2)
    if kernel.architecture == "arm64":
        qemu, line = ARM64, ["console=ttyAMA0"]
    else:
        qemu = QEMU + (KVM if kvm else COUNT if counting else TCG)
        line = x86_line(kernel, kvm, counting)
    # With one CPU at first, QEMU 7.2 cannot race with the kernel patching its own text.
    line += ["maxcpus=1", "panic=-1", "oops=panic", "printk.time=1", "cryptomgr.notests",
             "mitigations=off", "loglevel=8" if options.console else "loglevel=5"]
    if kernel.configured("KASAN"):
        # With five-level paging, KASAN takes an interrupt in identify_cpu() for a wild access.
        line.append("no5lvl")
    if kernel.configured("KCSAN") and not kvm:
        # In the 20 us for which it watches an address by default, an emulated CPU does little.
        line += ["kcsan.udelay_task=400", "kcsan.udelay_interrupt=400"]
    if not kvm:
        # QEMU translates a program afresh at each new address, which doubles its start-up time.
        line.append("norandmaps")
    return [*qemu, "-smp", str(cpus), "-m", str(options.memory), "-kernel", str(kernel.image),
            "-append", " ".join(line + options.append), *cabled_nics(options.nic), *options.qemu]
