/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * GRO for packets that arrive one by one. The stack's own refuses packets with
 * no UDP checksum, and does not keep to IPv4 IDs that count up, which is how we
 * know each packet's ID, and so its ICRC, afterwards.
 */
#ifndef SWR_NET_COALESCE_H
#define SWR_NET_COALESCE_H

#include <net/sock.h>

struct sk_buff *swr_gro_receive(struct sock *sk, struct list_head *head, struct sk_buff *skb);
int swr_gro_complete(struct sock *sk, struct sk_buff *skb, int payload_offset);

#endif
