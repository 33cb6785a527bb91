# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Checks every ICRC in a pcap file, or in a text file of 'hex: FRAME' lines.

usage: check_icrc.py FILE           prints each kind of packet met; fails on a wrong ICRC
       check_icrc.py --flip FILE    flips each bit of a few packets; fails unless exactly the
                                    flips of invariant bits are noticed
"""

import struct
import sys
from collections import Counter
from pathlib import Path

from icrc import Packet, parse

PCAP_MAGIC = struct.pack("<I", 0xA1B2C3D4)
PCAP_HEADER, RECORD_HEADER = 24, 16
# Class and flow label, or TOS and IP checksum; TTL; UDP checksum; one byte of the BTH.
VARIANT_BITS = {"IPv4": 8 + 16 + 8 + 16 + 8, "IPv6": 28 + 8 + 16 + 8, "GRH": 28 + 8 + 8}


def read_frames(path: Path) -> list[bytes]:
    data = path.read_bytes()
    if not data.startswith(PCAP_MAGIC):
        lines = data.decode().splitlines()
        return [bytes.fromhex(line[4:]) for line in lines if line.startswith("hex:")]
    frames, offset = [], PCAP_HEADER
    while offset < len(data):
        (size,) = struct.unpack_from("<I", data, offset + 8)
        offset += RECORD_HEADER + size
        frames.append(data[offset - size:offset])
    return frames


def check(packets: list[Packet]) -> bool:
    right = [packet for packet in packets if packet.intact()]
    kinds = Counter(f"{p.network} opcode {p.opcode:#04x} pad {p.pad}" for p in right)
    for kind, count in sorted(kinds.items()):
        print(f"{kind}: {count}")
    wrong = [packet for packet in packets if not packet.intact()]
    for packet in wrong[:5]:
        print(f"wrong ICRC, {len(packet.data)} bytes: {packet.data[:80].hex()}")
    print(f"{len(packets)} packets, {len(wrong)} wrong")
    return not wrong


def unnoticed_flips(packet: Packet) -> int:
    count = 0
    for bit in range(len(packet.data) * 8):
        data = bytearray(packet.data)
        data[bit // 8] ^= 1 << bit % 8
        count += Packet(packet.network, bytes(data), packet.bth).intact()
    return count


def check_flips(packets: list[Packet]) -> bool:
    good = True
    for packet in {(p.network, p.pad): p for p in packets}.values():
        unnoticed, expected = unnoticed_flips(packet), VARIANT_BITS[packet.network]
        print(f"{packet.network}: {unnoticed} flips went unnoticed, {expected} should")
        good &= packet.intact() and unnoticed == expected
    return good


def main() -> int:
    packets = [packet for frame in read_frames(Path(sys.argv[-1])) if (packet := parse(frame))]
    if not packets:
        print("no RoCE packets")
        return 1
    return 0 if (check_flips if sys.argv[1] == "--flip" else check)(packets) else 1


if __name__ == "__main__":
    sys.exit(main())
