# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""usage: smc_pnet.py ID NETDEV DEVICE

Gives a netdev and an RDMA device the same PNET ID. Debian 12 does not package smc-tools.
"""
import os
import socket
import struct
import sys

NETLINK_GENERIC, NLMSG_ERROR, NLM_F_REQUEST, NLM_F_ACK = 16, 2, 1, 4
GENL_ID_CTRL, CTRL_CMD_GETFAMILY, CTRL_ATTR_FAMILY_ID, CTRL_ATTR_FAMILY_NAME = 16, 3, 1, 2
SMC_PNETID_ADD, SMC_PNETID_NAME, SMC_PNETID_ETHNAME, SMC_PNETID_IBNAME = 2, 1, 2, 3
HEADERS = struct.Struct("IHHIIBBH")


def request(family: int, command: int, flags: int, strings: dict[int, str]) -> bytes:
    """Returns the attributes of the reply."""
    body = b""
    for kind, text in strings.items():
        value = text.encode() + b"\0"
        body += struct.pack("HH", 4 + len(value), kind) + value + bytes(-len(value) % 4)
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, NETLINK_GENERIC) as s:
        s.send(HEADERS.pack(HEADERS.size + len(body), family, flags, 0, 0, command, 1, 0) + body)
        reply = s.recv(4096)
    kind, error = struct.unpack_from("4xH10xi", reply)
    if kind == NLMSG_ERROR and error:
        sys.exit(f"smc_pnet.py: {os.strerror(-error)}")
    return reply[HEADERS.size:]


def find_family(name: str) -> int:
    rest = request(GENL_ID_CTRL, CTRL_CMD_GETFAMILY, NLM_F_REQUEST, {CTRL_ATTR_FAMILY_NAME: name})
    while True:
        length, kind, value = struct.unpack_from("HHH", rest)
        if kind == CTRL_ATTR_FAMILY_ID:
            return int(value)
        rest = rest[length + -length % 4:]


if __name__ == "__main__":
    pnet_id, netdev, device = sys.argv[1:]
    request(find_family("SMC_PNETID"), SMC_PNETID_ADD, NLM_F_REQUEST | NLM_F_ACK,
            {SMC_PNETID_NAME: pnet_id, SMC_PNETID_ETHNAME: netdev, SMC_PNETID_IBNAME: device})
