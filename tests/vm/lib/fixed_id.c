// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Stands in for a NIC that gives all segments of a UDP batch one IPv4 ID, in the
 * namespace that loads it. The kernel can do that, but is asked only by TCP.
 */
#include <linux/module.h>
#include <linux/netfilter_ipv4.h>
#include <linux/nsproxy.h>

static struct net *net;

static unsigned int fix_id(void *priv, struct sk_buff *skb, const struct nf_hook_state *state)
{
	if (skb_shinfo(skb)->gso_type & SKB_GSO_UDP_L4)
		skb_shinfo(skb)->gso_type |= SKB_GSO_TCP_FIXEDID;
	return NF_ACCEPT;
}

static const struct nf_hook_ops hook = {
	.hook = fix_id,
	.pf = NFPROTO_IPV4,
	.hooknum = NF_INET_POST_ROUTING,
};

static int __init start(void)
{
	int err;

	net = get_net(current->nsproxy->net_ns);
	err = nf_register_net_hook(net, &hook);
	if (err)
		put_net(net);
	return err;
}

static void __exit stop(void)
{
	nf_unregister_net_hook(net, &hook);
	synchronize_net();
	put_net(net);
}

module_init(start);
module_exit(stop);
MODULE_DESCRIPTION("Keeps the IPv4 ID of UDP segments fixed");
MODULE_LICENSE("Dual BSD/GPL");
