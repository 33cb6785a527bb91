# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The invariant CRC of RoCE frames, by zlib. It shares nothing with the module."""

import struct
import zlib
from dataclasses import dataclass

ETHERTYPE_IPV4, ETHERTYPE_IPV6, ETHERTYPE_VLAN, ETHERTYPE_ROCE_V1 = 0x0800, 0x86DD, 0x8100, 0x8915
ROCE_PORT = 4791
UDP, UDP_SIZE, BTH_SIZE, ICRC_SIZE = 17, 8, 12, 4


@dataclass
class Packet:
    """From the network header to the ICRC."""

    network: str
    data: bytes
    bth: int

    @property
    def opcode(self) -> int:
        return self.data[self.bth]

    @property
    def pad(self) -> int:
        return self.data[self.bth + 1] >> 4 & 3

    def variant_bits(self) -> dict[int, int]:
        """By offset, the bits that the network may change and the ICRC takes as ones."""
        if self.network == "IPv4":
            bits = {1: 0xFF, 8: 0xFF, 10: 0xFF, 11: 0xFF}
        else:
            bits = {0: 0x0F, 1: 0xFF, 2: 0xFF, 3: 0xFF, 7: 0xFF}
        if self.network != "GRH":
            bits |= {self.bth - 2: 0xFF, self.bth - 1: 0xFF}
        return bits | {self.bth + 4: 0xFF}

    def icrc(self) -> bytes:
        covered = bytearray(self.data[:-ICRC_SIZE])
        for offset, bits in self.variant_bits().items():
            covered[offset] |= bits
        return struct.pack("<I", zlib.crc32(b"\xff" * 8 + covered))

    def intact(self) -> bool:
        return len(self.data) >= self.bth + BTH_SIZE + ICRC_SIZE and self.data.endswith(self.icrc())


def number(data: bytes, offset: int) -> int:
    return int.from_bytes(data[offset:offset + 2], "big")


def parse(frame: bytes) -> Packet | None:
    """The RoCE packet in an Ethernet frame, if it holds one."""
    start = 12
    while number(frame, start) == ETHERTYPE_VLAN:
        start += 4
    ethertype, data = number(frame, start), frame[start + 2:]
    if ethertype == ETHERTYPE_ROCE_V1:
        return Packet("GRH", data[:40 + number(data, 4)], 40)
    if ethertype == ETHERTYPE_IPV4 and data[9] == UDP:
        network, udp, size = "IPv4", (data[0] & 15) * 4, number(data, 2)
    elif ethertype == ETHERTYPE_IPV6 and data[6] == UDP:
        network, udp, size = "IPv6", 40, 40 + number(data, 4)
    else:
        return None
    if number(data, udp + 2) != ROCE_PORT:
        return None
    return Packet(network, data[:size], udp + UDP_SIZE)
