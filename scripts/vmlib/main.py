# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""One run: prepare, boot, let the commands go, and judge."""

import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Callable

from . import EXIT_BROKEN, EXIT_TIMEOUT, TOP, Failure, build, host, initramfs, machine
from .guest import Guest, escape, settings
from .kernel import find
from .modules import Modules
from .options import Options, parse
from .userland import Userland

REPORT_GRACE = 2.0


class Run:
    def __init__(self, options: Options, directory: Path) -> None:
        self.options = options
        self.directory = directory
        self.guests: list[Guest] = []
        self.started = time.monotonic()
        self.next_check = 0.0

    def progress(self, message: str) -> None:
        if self.options.verbose:
            print(f"vm: {message}", file=sys.stderr)

    def boot(self) -> None:
        options = self.options
        roles = [("guest", options.driver, options.command)]
        if options.peer is not None:
            roles.append(("peer", options.peer_driver or options.driver,
                          ["bash", "-c", options.peer]))
        with_swroce = any(driver == "swroce" for _, driver, _ in roles)

        kernel = find(options.kernel)
        userland = Userland(kernel.architecture, options.trixie)
        swroce, environment = None, []
        if with_swroce:
            self.progress(f"building swroce for Linux {kernel.release}, if it has changed")
            swroce = build.module(kernel, self.directory)
            environment = userland.provide_swroce()
        modules = Modules(kernel, self.directory, swroce)
        boot_modules = modules.load_order(initramfs.BOOT_MODULES)
        if not options.bare:
            modules.load_order(["rdma_ucm", "virtio_net" if len(roles) == 2 else "veth"])
        modules.hand_over()
        kvm = machine.use_kvm(options, kernel)
        links = socket.socketpair() if len(roles) == 2 else (None,)

        self.progress(f"booting Linux {kernel.release} " + ("on KVM" if kvm else "by emulation"))
        self.started = time.monotonic()
        for number, ((name, driver, command), link) in enumerate(zip(roles, links), 1):
            guest = Guest(name, self.directory / name)
            self.guests.append(guest)
            shell = options.shell and number == 1
            initramfs.write(guest.initramfs, boot_modules, userland.busybox, settings({
                "top": str(TOP),
                "tool": str(userland.tool()),
                "borrowed": os.environ.get("SWROCE_BORROWED", ""),
                "usr": str(userland.usr or ""),
                "work": str(Path.cwd()),
                "modules": str(modules.folder),
                "stock": str(kernel.modules.resolve()),
                "name": "node1" if options.nodes else name,
                "number": str(number),
                "driver": driver,
                "topology": self.topology(),
                "nodes": str(options.nodes or ""),
                "capture": "yes" if options.capture and not link else "",
                "strict": "yes" if options.strict and driver == "swroce" else "",
                "terminal": self.terminal() if shell else "",
                "environment": shlex.join(environment + options.env),
                "command": shlex.join(command),
            }))
            hardware = machine.arguments(options, kernel, kvm)
            guest.start(hardware + self.network(guest, number, link), link, shell)

    def topology(self) -> str:
        if self.options.bare:
            return "bare"
        return "cluster" if self.options.nodes else "pair" if self.options.peer is None else "peer"

    @staticmethod
    def terminal() -> str:
        size = shutil.get_terminal_size()
        return f"{os.environ.get('TERM') or 'vt100'} {size.lines} {size.columns}"

    def network(self, guest: Guest, number: int, link: socket.socket | None) -> list[str]:
        if link is None:
            return []
        arguments = ["-netdev", f"socket,id=link,fd={link.fileno()}", "-device",
                     f"virtio-net-pci,netdev=link,romfile=,mac=52:54:00:00:00:0{number}"]
        if self.options.capture and number == 1:
            file = escape(guest.exchange / "capture")
            arguments += ["-object", f"filter-dump,id=dump,netdev=link,file={file}"]
        return arguments

    def check_kernels(self) -> None:
        for guest in self.guests:
            if guest.kernel_report():
                time.sleep(REPORT_GRACE)
                raise guest.kernel_report() or guest.lost()

    def wait_until(self, done: Callable[[], bool], doing: str) -> None:
        limit = self.options.timeout
        while True:
            ended = [guest for guest in self.guests if not guest.running()]
            for guest in self.guests:
                guest.pump()
            now = time.monotonic()
            if ended or now > self.next_check:
                self.next_check = now + 1
                self.check_kernels()
            for guest in ended:
                if not guest.said("clean"):
                    raise guest.lost()
            if done():
                return
            if limit and now - self.started > limit:
                raise Failure(f"time limit of {limit} s reached while {doing}", EXIT_TIMEOUT)
            time.sleep(0.05)

    def commands_done(self) -> bool:
        statuses = [guest.status() for guest in self.guests]
        return any(statuses) or None not in statuses or (self.options.shell and statuses[0] == 0)

    def execute(self) -> int:
        guests = self.guests
        self.boot()
        self.wait_until(lambda: all(guest.said("ready") for guest in guests), "booting")
        self.progress(f"ready after {time.monotonic() - self.started:.0f} s")
        for guest in guests:
            guest.tell("go")
        self.wait_until(self.commands_done, "running the command")
        status = next(filter(None, (guest.status() for guest in guests)), 0)
        if status and not guests[0].status():
            print(f"vm: the peer's script exited with status {status}", file=sys.stderr)
        for guest in guests:
            guest.tell("stop")
        self.wait_until(lambda: not any(guest.running() for guest in guests), "shutting down")
        self.wait_until(lambda: True, "shutting down")
        return status

    def finish(self) -> None:
        for guest in self.guests:
            guest.halt()
        if not self.guests:
            return
        if self.options.console:
            self.options.console.write_text("".join(guest.console() for guest in self.guests))
        capture = self.guests[0].exchange / "capture"
        if self.options.capture and capture.exists():
            shutil.copyfile(capture, self.options.capture)


def main() -> int:
    options = parse(sys.argv[1:])
    os.environ["PATH"] += ":/usr/sbin:/sbin"
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        host.provide_packages(options)
        host.check_programs(options)
        with tempfile.TemporaryDirectory(prefix="swroce-vm-") as directory:
            run = Run(options, Path(directory))
            try:
                return run.execute()
            finally:
                run.finish()
    except BrokenPipeError:
        os._exit(128 + signal.SIGPIPE)
    except (Failure, OSError, subprocess.CalledProcessError) as error:
        print(f"vm: {str(error).rstrip()}", file=sys.stderr)
        return error.status if isinstance(error, Failure) else EXIT_BROKEN
