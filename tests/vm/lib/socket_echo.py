# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""usage: socket_echo.py rds|smc SERVER [CLIENT]

An echo over RDS or SMC. Given its own address as well, it is the client and checks every byte.
The server stays until it is killed, because closing an RDS socket cancels what it has not sent.
"""
import os
import random
import socket
import sys

AF_SMC = 43
SOL_RDS, SO_RDS_TRANSPORT, RDS_TRANS_IB = 276, 8, 0
PORT = 4000
# Around RDS's fragment of 4096 bytes, and on to nearly its send buffer: just over 4 MiB in all.
SIZES = [1, 100, 4095, 4096, 4097, 65536, 100001] * 24


def open_socket(protocol: str, address: str, port: int) -> socket.socket:
    if protocol == "rds":
        s = socket.socket(socket.AF_RDS, socket.SOCK_SEQPACKET)
        s.setsockopt(SOL_RDS, SO_RDS_TRANSPORT, RDS_TRANS_IB)
    else:
        # Python knows no address format for AF_SMC, which has that of AF_INET.
        s = socket.socket(socket.AF_INET, fileno=socket.socket(AF_SMC).detach())
        s.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    s.bind((address, port))
    return s


def announce() -> None:
    print(f"ready {os.getpid()}", flush=True)


def serve_rds(s: socket.socket) -> None:
    announce()
    while True:
        s.sendto(*s.recvfrom(max(SIZES)))


def serve_smc(listener: socket.socket) -> None:
    listener.listen()
    announce()
    while True:
        with listener.accept()[0] as s:
            for size in SIZES:
                s.sendall(s.recv(size, socket.MSG_WAITALL))


def run_client(s: socket.socket, server: str) -> None:
    source = random.Random(1)
    s.connect((server, PORT))
    for size in SIZES:
        message = source.randbytes(size)
        s.sendall(message)
        if s.recv(size, socket.MSG_WAITALL) != message:
            sys.exit(f"a message of {size} bytes came back changed")
    print(f"{len(SIZES)} messages came back unchanged")


def main(protocol: str, server: str, client: str = "") -> None:
    if client:
        run_client(open_socket(protocol, client, 0), server)
    else:
        {"rds": serve_rds, "smc": serve_smc}[protocol](open_socket(protocol, server, PORT))


if __name__ == "__main__":
    main(*sys.argv[1:])
