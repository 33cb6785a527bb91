// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What has been learnt of each device's peers, for "swroce status". */
#include "admin/netlink.h"

static enum swroce_batches batches_of(const struct swr_record *record)
{
	if (READ_ONCE(record->strikes) >= SWR_BATCH_STRIKES)
		return SWROCE_BATCHES_LOST;
	return READ_ONCE(record->proven) ? SWROCE_BATCHES_ARRIVE : SWROCE_BATCHES_UNKNOWN;
}

static int put_peer(struct sk_buff *skb, const struct swr_peer *peer)
{
	return nla_put_u32(skb, SWROCE_ATTR_IFINDEX, peer->key.ifindex) ?:
	       nla_put_in6_addr(skb, SWROCE_ATTR_PEER, &peer->key.address) ?:
	       nla_put_u32(skb, SWROCE_ATTR_BATCHES, batches_of(&peer->batches));
}

static int dump_device(struct sk_buff *skb, struct netlink_callback *cb, struct swr_device *dev)
{
	const struct swr_peer *peer;
	long position = 0;

	list_for_each_entry_rcu(peer, &dev->engine.peers.all, all_node) {
		void *header;

		/* The ifindex of a container's netdev would mean another here. */
		if (position++ < cb->args[1] || peer->key.netns != swr_net_id(dev->engine.port.net))
			continue;
		header = swr_genl_begin(skb, cb->nlh, NETLINK_CB(cb->skb).portid, dev);
		if (swr_genl_end(skb, header, header ? put_peer(skb, peer) : -EMSGSIZE))
			return -EMSGSIZE;
		cb->args[1] = position;
	}
	return 0;
}

int swr_peers_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	return swr_genl_dump(skb, cb, dump_device);
}
