# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""In the default guest, sends bad packets from veth0 to swr1 and watches its counters.

Prints one verdict a case, as suite.sh does.
"""

import random
import socket
import struct
import sys
import time
from pathlib import Path

from icrc import ETHERTYPE_IPV4, ETHERTYPE_IPV6, ICRC_SIZE, ROCE_PORT, UDP, UDP_SIZE, Packet

COUNTERS = Path("/sys/class/infiniband/swr1/ports/1/hw_counters")
DROPS = ["rx_malformed", "rx_icrc_errors", "rx_unknown_qp", "rx_bad_source", "rx_bad_pkey",
         "rx_bad_qkey", "rx_bad_state", "rx_bad_transport"]
RC_SEND_ONLY, RC_WRITE_ONLY, RC_READ_REQUEST, RC_ACK, RC_FETCH_ADD = 0x04, 0x0A, 0x0C, 0x11, 0x14
UD_SEND_ONLY = 0x64
GSI_QKEY = 0x80010000
NO_SUCH_QP = 0xABCDEF


def bth(opcode: int, qp: int = 1, pad: int = 0, version: int = 0, pkey: int = 0xFFFF) -> bytes:
    return struct.pack(">BBHII", opcode, pad << 4 | version, pkey, qp, 0)


def mad(qkey: int = GSI_QKEY) -> bytes:
    return struct.pack(">II", qkey, 1) + bytes(256)


def ipv4_header(size: int) -> bytes:
    header = struct.pack(">BBHHHBBH4s4s", 0x45, 0, 20 + size, 7, 0x4000, 64, UDP, 0,
                         socket.inet_aton("192.0.2.1"), socket.inet_aton("192.0.2.2"))
    checksum = -int.from_bytes(header, "big") % 0xFFFF
    return header[:10] + struct.pack(">H", checksum) + header[12:]


def ipv6_header(size: int) -> bytes:
    ends = [socket.inet_pton(socket.AF_INET6, f"2001:db8::{end}") for end in (1, 2)]
    return struct.pack(">IHBB16s16s", 6 << 28, size, UDP, 64, *ends)


def frame(network: str, payload: bytes) -> bytes:
    size = UDP_SIZE + len(payload)
    ethertype, header = ((ETHERTYPE_IPV4, ipv4_header(size)) if network == "IPv4" else
                         (ETHERTYPE_IPV6, ipv6_header(size)))
    return (bytes.fromhex("020000000002 020000000001") + struct.pack(">H", ethertype) + header +
            struct.pack(">HHHH", 0xC000, ROCE_PORT, size, 0) + payload)


def sealed(network: str, transport: bytes) -> bytes:
    """A frame whose ICRC is right, so that only the fault under test is there to find."""
    data = frame(network, transport + bytes(ICRC_SIZE))
    packet = Packet(network, data[14:], len(data) - 14 - len(transport) - ICRC_SIZE)
    return data[:-ICRC_SIZE] + packet.icrc()


def flipped(data: bytes, offset: int) -> bytes:
    changed = bytearray(data)
    changed[offset] ^= 1
    return bytes(changed)


def cases(network: str) -> list[tuple[str, str, list[bytes]]]:
    def seal(*transports: bytes) -> list[bytes]:
        return [sealed(network, transport) for transport in transports]

    datagram = bth(UD_SEND_ONLY) + mad()
    good = sealed(network, datagram)
    return [
        ("less than a BTH and an ICRC", "rx_malformed",
         [frame(network, datagram[:size]) for size in range(16)]),
        ("an unknown opcode", "rx_malformed", seal(bth(0x1F) + mad(), bth(0xFF) + mad())),
        ("an unknown version", "rx_malformed", seal(bth(UD_SEND_ONLY, version=1) + mad())),
        ("more pad than payload", "rx_malformed", seal(bth(UD_SEND_ONLY, pad=3) + mad()[:8])),
        ("a length that is no multiple of 4", "rx_malformed", seal(datagram + b"x")),
        ("a cut extension header", "rx_malformed",
         seal(bth(UD_SEND_ONLY) + bytes(4), bth(RC_WRITE_ONLY) + bytes(12), bth(RC_ACK),
              bth(RC_READ_REQUEST) + bytes(8), bth(RC_FETCH_ADD) + bytes(24))),
        ("a wrong ICRC", "rx_icrc_errors", [flipped(good, -1), flipped(good, -100)]),
        ("an unknown QP", "rx_unknown_qp", seal(bth(RC_SEND_ONLY, NO_SUCH_QP) + bytes(8))),
        ("a foreign P_Key", "rx_bad_pkey", seal(bth(UD_SEND_ONLY, pkey=0x1234) + mad())),
        ("a wrong Q_Key", "rx_bad_qkey", seal(bth(UD_SEND_ONLY) + mad(qkey=5))),
        ("an RC packet for a UD QP", "rx_bad_transport", seal(bth(RC_SEND_ONLY) + bytes(8))),
    ]


def noise(network: str) -> list[bytes]:
    source = random.Random(1)
    return [sealed(network, bth(opcode, NO_SUCH_QP, pad=source.randrange(4)) +
                   source.randbytes(source.choice([0, 3, 4, 16, 28, 1024, 4096])))
            for opcode in range(256)]


def read_drops() -> dict[str, int]:
    return {name: int((COUNTERS / name).read_text()) for name in DROPS}


def drops_from(link: socket.socket, frames: list[bytes]) -> dict[str, int]:
    before = read_drops()
    for data in frames:
        link.send(data)
    deadline = time.monotonic() + 5
    while True:
        risen = {name: now - before[name] for name, now in read_drops().items()
                 if now != before[name]}
        if sum(risen.values()) >= len(frames) or time.monotonic() > deadline:
            return risen


def verdict(name: str, good: bool, sent: int, counted: dict[str, int]) -> None:
    print(f"ok {name}" if good else f"not ok {name}\n# sent {sent}, counted {counted}")


def main() -> int:
    (COUNTERS / "lifespan").write_text("0")
    link = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
    link.bind(("veth0", 0))
    for network in ("IPv4", "IPv6"):
        for name, counter, frames in cases(network):
            counted = drops_from(link, frames)
            verdict(f"{network}: {name} counts as {counter}", counted == {counter: len(frames)},
                    len(frames), counted)
        frames = noise(network)
        counted = drops_from(link, frames)
        verdict(f"{network}: random bytes under every opcode are each dropped once",
                sum(counted.values()) == len(frames), len(frames), counted)
    return 0


if __name__ == "__main__":
    sys.exit(main())
