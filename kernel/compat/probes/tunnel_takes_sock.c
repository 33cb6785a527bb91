// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <net/udp_tunnel.h>

void (*probe)(struct sock *sk) = udp_tunnel_sock_release;
