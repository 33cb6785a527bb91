# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The command line."""

import argparse
import re
import sys
from pathlib import Path
from typing import Any, NoReturn

from . import EXIT_BROKEN, INSTALLED, PROGRAM, kernel

MOST_NODES = 250

DESCRIPTION = """\
Boot a guest with two linked RDMA devices and run COMMAND in it, as root, in the
current folder. The guest sees this machine's files; only what it writes under
the current folder is kept. It has no network but its own.

  one guest     swr0 on veth0: 192.0.2.1, 2001:db8::1
                swr1 on veth1: 192.0.2.2, 2001:db8::2
  with --peer   each guest has swr0 on eth0; COMMAND's is .1, the peer is .2
  with --nodes  host nodeI has swrI on eth0: 192.0.2.I, 2001:db8::I. COMMAND runs
                on node1; "on NODE COMMAND" reaches another, "wire" its link
"""

EPILOG = f"""\
exit status: COMMAND's (or the peer's, if that failed first); 124 at the time
limit; 125 for a bad option, a guest that did not start, or a kernel warning.

examples:
  {PROGRAM} -- ibv_devinfo
  {PROGRAM} --peer 'rping -s -C 3' -- sh -c 'sleep 3; rping -c -a 192.0.2.2 -C 3 -v'
  {PROGRAM} --nodes 4 -- mpirun ./my-program
"""


class Options(argparse.Namespace):
    command: list[str]
    kernel: str | Path | None
    nodes: int | None
    append: list[str]
    qemu: list[str]
    trixie: bool
    driver: str
    peer: str | None
    peer_driver: str | None
    strict: bool
    bare: bool
    nic: list[str]
    shell: bool
    env: list[str]
    timeout: int | None
    memory: int
    cpus: int | None
    meter: str | None
    accel: str
    capture: Path | None
    console: Path | None
    verbose: bool


def positive(text: str) -> int:
    if not re.fullmatch(r"[1-9][0-9]*", text):
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive whole number")
    return int(text)


def kernel_choice(text: str) -> str | Path:
    if text in (*kernel.NAMES, "host"):
        return text
    if not text or not Path(text).exists():
        raise argparse.ArgumentTypeError(
            f"'{text}' is no file or folder, nor one of {', '.join(kernel.NAMES)}, host")
    return Path(text).resolve()


def megabytes(text: str) -> int:
    match = re.fullmatch(r"([0-9]+)([MG]?)", text.upper())
    size = int(match[1]) * (1024 if match[2] == "G" else 1) if match else 0
    if size < 256:
        raise argparse.ArgumentTypeError(f"'{text}' is not a size of 256M or more, such as 2G")
    return size


def assignment(text: str) -> str:
    if not re.match(r"[A-Za-z_][A-Za-z0-9_]*=", text):
        raise argparse.ArgumentTypeError(f"'{text}' is not NAME=VALUE")
    return text


def output_file(text: str) -> Path:
    path = Path(text).absolute()
    if path.is_dir() or not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f"cannot create a file at '{text}'")
    return path


class Once(argparse.Action):
    """For an option whose first value would be lost to a second, and not just overridden."""

    def __call__(self, parser: argparse.ArgumentParser, options: argparse.Namespace, value: Any,
                 option: str | None = None) -> None:
        if getattr(options, self.dest) is not None:
            parser.error(f"{option} can be given only once")
        setattr(options, self.dest, value)


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(EXIT_BROKEN, f"vm: {message} (see --help)\n")


def make_parser() -> Parser:
    parser = Parser(
        usage=f"{PROGRAM} [options] -- COMMAND [ARGUMENT...]\n       {PROGRAM} [options] --shell",
        description=DESCRIPTION,
        epilog=EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    drivers = ["swroce", "rxe"]
    add("--kernel", type=kernel_choice, metavar="NAME|PATH",
        help=f"{', '.join(kernel.NAMES)}, host, an installed kernel's image or a built tree; "
        f"default {kernel.DEFAULT}, or host where that cannot be had; debug is 6.12 with KASAN and "
        "lockdep and kcsan the same with KCSAN, both compiled on first use")
    add("--nodes", type=positive, metavar="N", help="hosts node1 to nodeN on one switch")
    add("--append", action="append", default=[], metavar="ARGUMENT",
        help="add this to the kernel's command line; may be repeated")
    add("--qemu", action="append", default=[], metavar="ARGUMENT",
        help="add this to QEMU's command line, as in --qemu=-s; may be repeated")
    add("--trixie", action="store_true",
        help="Debian 13's programs in place of this machine's /usr; implied on arm64")
    add("--driver", choices=drivers, default="swroce", help="default swroce")
    add("--peer", action=Once, metavar="SCRIPT",
        help="boot a second guest and run this bash script in it")
    add("--peer-driver", choices=drivers, help="default: the same as --driver")
    add("--strict", action="store_true",
        help="the swroce devices forgive nothing that an adapter need not")
    add("--bare", action="store_true", help="load and set up nothing; modprobe finds the modules")
    add("--nic", choices=["virtio-net", "e1000"], action="append", default=[],
        help="with --bare: two such NICs with a cable between them; may be repeated")
    add("--shell", action="store_true", help="an interactive shell in place of COMMAND")
    add("--env", type=assignment, action="append", default=[], metavar="NAME=VALUE",
        help="set a variable in the guests; may be repeated")
    add("--timeout", type=positive, metavar="SECONDS",
        help="time limit from boot to end; default 600, or none with --shell")
    add("--memory", type=megabytes, default=1024, metavar="SIZE", help="per guest; default 1G")
    add("--cpus", type=positive, metavar="N", help="per guest; default 2")
    add("--meter", choices=["count", "wall"],
        help="emulate for measuring; with count, a guest nanosecond is one instruction")
    add("--accel", choices=["auto", "kvm", "tcg"], default="auto",
        help="default auto: KVM if a trial boot works, else emulation")
    add("--capture", action=Once, type=output_file, metavar="FILE",
        help="save the link's packets as pcap")
    add("--console", action=Once, type=output_file, metavar="FILE", help="save the whole kernel log")
    add("--verbose", action="store_true", help="report each step on standard error")
    return parser


def conflict(options: Options) -> str | None:
    counting = options.meter == "count"
    arm64 = isinstance(options.kernel, str) and options.kernel.endswith("-arm64")
    rules = [
        (not options.command and not options.shell, "give a command after --, or --shell"),
        (options.command and options.shell, "--shell takes no command"),
        (options.shell and not sys.stdin.isatty(), "--shell needs a terminal"),
        (options.peer_driver and options.peer is None, "--peer-driver needs --peer"),
        (options.capture and options.bare and options.peer is None,
         "--capture has no link to watch in one --bare guest"),
        (options.strict and options.bare, "--strict has no device to set in a --bare guest"),
        (options.strict and "swroce" not in (options.driver, options.peer_driver),
         "--strict needs a swroce device"),
        ((options.nodes or 0) > MOST_NODES, f"--nodes takes at most {MOST_NODES}"),
        (options.nodes and options.bare, "--nodes sets up what --bare leaves out"),
        (options.nodes and options.peer is not None, "--nodes works in one guest, without --peer"),
        (options.nodes and options.driver == "rxe", "--nodes needs swroce: rxe serves one host"),
        (INSTALLED and (options.trixie or arm64),
         "Debian 13's programs and arm64 need the provider built anew: use a checkout's scripts/vm"),
        (options.nic and not options.bare, "--nic needs --bare"),
        (options.meter and options.accel == "kvm", "--meter needs emulation, not --accel kvm"),
        (arm64 and options.meter, "--meter works on x86-64 only"),
        (arm64 and options.accel == "kvm", "an arm64 guest needs emulation, not --accel kvm"),
        (counting and options.cpus not in (None, 1), "--meter count works on one CPU only"),
        (counting and options.peer is not None, "--meter count works on one guest only"),
        (Path.cwd() == Path("/"), "the current folder cannot be /"),
    ]
    return next((message for broken, message in rules if broken), None)


def parse(arguments: list[str]) -> Options:
    split = arguments.index("--") if "--" in arguments else len(arguments)
    parser = make_parser()
    options = Options()
    _, extra = parser.parse_known_args(arguments[:split], options)
    if extra and extra[0].startswith("-"):
        parser.error(f"unknown option {extra[0]}")
    if extra:
        parser.error(f"put -- before the command '{extra[0]}'")
    options.command = arguments[split + 1:]
    if message := conflict(options):
        parser.error(message)
    if options.timeout is None and not options.shell:
        options.timeout = 600
    return options
