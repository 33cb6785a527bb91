# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""One running QEMU process and the channels to it."""

import ctypes
import os
import re
import shlex
import signal
import socket
import subprocess
import sys
from pathlib import Path

from . import Failure

PR_SET_PDEATHSIG = 1
KERNEL_REPORT = re.compile(
    r"^\[[ 0-9.]+\] +(-+\[ cut here|WARNING:|(kernel |watchdog: )?BUG[: ]|Oops|Kernel panic|UBSAN:"
    r"|INFO: (task|trying)|rcu: INFO:|Call Trace:|unregister_netdevice: waiting|kmemleak: .* new)",
    re.MULTILINE)


def escape(path: Path) -> str:
    return str(path).replace(",", ",,")


def share(tag: str, path: Path, extra: str = "") -> list[str]:
    return ["-virtfs",
            f"local,path={escape(path)},mount_tag={tag},security_model=none,multidevs=remap{extra}"]


def port(name: str, backend: str) -> list[str]:
    return ["-chardev", f"{backend},id={name}",
            "-device", f"virtserialport,chardev={name},name={name}"]


def settings(values: dict[str, str]) -> bytes:
    return os.fsencode("".join(f"{key}={shlex.quote(value)}\n" for key, value in values.items()))


def die_with_parent() -> None:
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)


class Guest:
    """Speaks with scripts/guest/main: ready, go, exit N, stop, clean."""

    def __init__(self, name: str, directory: Path) -> None:
        self.name = name
        self.directory = directory
        self.initramfs = directory / "initramfs"
        self.exchange = directory / "exchange"
        self.exchange.mkdir(parents=True)
        for log in ("stdout", "stderr", "console", "qemu"):
            (directory / log).touch()
        # Files never block QEMU, so no output is left in a queue when the guest ends.
        self.streams = [(open(directory / "stdout", "rb"), sys.stdout.buffer),
                        (open(directory / "stderr", "rb"), sys.stderr.buffer)]
        self.control, self.far_control = socket.socketpair()
        self.heard = ""
        self.process: subprocess.Popen[bytes] | None = None

    def start(self, command: list[str], link: socket.socket | None, shell: bool) -> None:
        command = [
            *command, "-initrd", str(self.initramfs),
            "-chardev", f"file,id=console,path={escape(self.directory / 'console')}",
            "-serial", "chardev:console",
            *share("root", Path("/"), ",readonly=on"),
            *share("work", Path.cwd()),
            *share("exchange", self.exchange),
            "-device", "virtio-serial-pci",
            *port("control", f"socket,fd={self.far_control.fileno()}"),
            *port("stdout", f"file,path={escape(self.directory / 'stdout')}"),
            *port("stderr", f"file,path={escape(self.directory / 'stderr')}"),
        ]
        if shell:
            command += ["-chardev", "stdio,id=tty,signal=off", "-device", "virtconsole,chardev=tty"]
        inherited = [end for end in (self.far_control, link) if end]
        with open(self.directory / "qemu", "wb") as log:
            self.process = subprocess.Popen(
                command, stdin=None if shell else subprocess.DEVNULL, stdout=None if shell else log,
                stderr=log, pass_fds=[end.fileno() for end in inherited],
                preexec_fn=die_with_parent)
        for end in inherited:
            end.close()

    def running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def halt(self) -> None:
        if self.process is None:
            return
        # Not SIGKILL at once: QEMU has a terminal to restore.
        self.process.terminate()
        try:
            self.process.wait(5)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()

    def pump(self) -> None:
        try:
            self.heard += self.control.recv(4096, socket.MSG_DONTWAIT).decode()
        except (BlockingIOError, ConnectionError):
            pass
        for source, sink in self.streams:
            sink.write(source.read())
            sink.flush()

    def tell(self, word: str) -> None:
        try:
            self.control.sendall(f"{word}\n".encode())
        except ConnectionError:
            raise self.lost() from None

    def said(self, word: str) -> bool:
        return f"{word}\n" in self.heard

    def status(self) -> int | None:
        match = re.search(r"exit (\d+)\n", self.heard)
        return int(match[1]) if match else None

    def console(self) -> str:
        return (self.directory / "console").read_text(errors="replace")

    def kernel_report(self) -> Failure | None:
        log = self.console()
        match = KERNEL_REPORT.search(log)
        if not match:
            return None
        lines = log[:match.start()].splitlines()[-3:] + log[match.start():].splitlines()[:150]
        return Failure("\n".join([f"the {self.name}'s kernel reported a problem:", *lines]))

    def lost(self) -> Failure:
        lines = self.console().splitlines()[-30:] + [(self.directory / "qemu").read_text()]
        return Failure("\n".join([f"the {self.name} ended without reporting success:", *lines]))
