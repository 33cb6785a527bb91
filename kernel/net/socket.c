// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * How packets reach us.
 *
 * The tunnel sockets own the port and can take any packet, but the stack cuts
 * a GSO batch into single packets before it shows it to one. So the very last
 * LOCAL_IN hook, after the firewall, takes batches whole. It takes only what
 * it can vouch for, and leaves every doubtful packet to the stack.
 */
#include <linux/netfilter.h>
#include <linux/netfilter_ipv4.h>
#include <linux/netfilter_ipv6.h>
#include <net/netfilter/nf_conntrack.h>
#include <net/netns/generic.h>
#include <net/udp_tunnel.h>
#include <net/xfrm.h>
#include <rdma/ib_verbs.h>

#include "compat/net.h"
#include "net/demux.h"
#include "net/coalesce.h"
#include "net/rx.h"
#include "net/socket.h"

struct swr_net {
	unsigned int users;	/* of the sockets */
	struct socket *v4;
	struct socket *v6;	/* NULL on a host without IPv6 */
	atomic_t pins;
	bool entered;		/* ever */
};

/* Not RTNL, which the core holds for some new GIDs and not for others. */
static DEFINE_MUTEX(sockets_lock);

static unsigned int net_id __read_mostly;

static u8 network_of(int family)
{
	return family == AF_INET ? SWROCE_NETWORK_IPV4 : SWROCE_NETWORK_IPV6;
}

static int tunnel_receive(struct sock *sk, struct sk_buff *skb)
{
	swr_rx_consume(sock_net(sk), skb, network_of(sk->sk_family));
	return 0;
}

/* Claims ICMP errors about our packets, so that the stack learns the path MTU. */
static int tunnel_owns_error(struct sock *sk, struct sk_buff *skb)
{
	return 0;
}

#ifdef CONFIG_NETFILTER
/* Conntrack confirms a new flow at our own priority, so it may not have run yet. */
static bool conntrack_is_done(const struct sk_buff *skb)
{
#if IS_ENABLED(CONFIG_NF_CONNTRACK)
	enum ip_conntrack_info info;
	const struct nf_conn *ct = nf_ct_get(skb, &info);

	return !ct || nf_ct_is_confirmed(ct);
#else
	return true;
#endif
}

/* Makes the checks that UDP would. */
static __always_inline unsigned int take_udp(struct net *net, struct sk_buff *skb, u32 ip_len,
					     int family)
{
	const struct swr_address *to;
	const struct udphdr *udp;

	/* After NFQUEUE, some kernels run the remaining hooks in process context. */
	if (!in_softirq())
		return NF_ACCEPT;
	if (skb_network_header_len(skb) != ip_len || !pskb_may_pull(skb, ip_len + sizeof(*udp)))
		return NF_ACCEPT;

	udp = udp_hdr(skb);
	if (udp->dest != htons(ROCE_V2_UDP_DPORT) || ntohs(udp->len) != skb->len - ip_len)
		return NF_ACCEPT;
	if (udp->check && !skb_csum_unnecessary(skb) &&
	    nf_checksum(skb, NF_INET_LOCAL_IN, ip_len, IPPROTO_UDP, family))
		return NF_ACCEPT;
	if (skb_is_gso(skb) && (skb_shinfo(skb)->gso_type & ~SKB_GSO_DODGY) != SKB_GSO_UDP_L4)
		return NF_ACCEPT;
	if (!conntrack_is_done(skb) || !xfrm_policy_check(NULL, XFRM_POLICY_IN, skb, family))
		return NF_ACCEPT;

	to = swr_rx_find(net, skb, network_of(family));
	if (!to)
		return NF_ACCEPT;

	swr_demux_learn(to, skb, family == AF_INET6);
	swr_rx_skb(to, skb, network_of(family));
	return NF_STOLEN;
}

static unsigned int hook_ipv4(void *priv, struct sk_buff *skb, const struct nf_hook_state *state)
{
	if (ip_hdr(skb)->protocol != IPPROTO_UDP)
		return NF_ACCEPT;
	return take_udp(state->net, skb, sizeof(struct iphdr), AF_INET);
}

static unsigned int __maybe_unused hook_ipv6(void *priv, struct sk_buff *skb,
					     const struct nf_hook_state *state)
{
	/* IPv6 has yet to apply the source filter of a group. */
	if (ipv6_hdr(skb)->nexthdr != IPPROTO_UDP || ipv6_addr_is_multicast(&ipv6_hdr(skb)->daddr))
		return NF_ACCEPT;
	return take_udp(state->net, skb, sizeof(struct ipv6hdr), AF_INET6);
}

static unsigned int hook_early(void *priv, struct sk_buff *skb, const struct nf_hook_state *state)
{
	bool ipv6 = state->pf == NFPROTO_IPV6;
	u32 ip_len = ipv6 ? SWR_IPV6_LEN : SWR_IPV4_LEN;
	const struct iphdr *ip = ip_hdr(skb);

	if (ipv6 ? ipv6_hdr(skb)->nexthdr != IPPROTO_UDP :
		   ip->protocol != IPPROTO_UDP || ip_hdrlen(skb) != ip_len || ip_is_fragment(ip))
		return NF_ACCEPT;
	if (skb_headlen(skb) >= ip_len + SWR_UDP_LEN && !skb_dst(skb) && !skb->sk && in_softirq() &&
	    ((const struct udphdr *)((const u8 *)ip + ip_len))->dest == htons(ROCE_V2_UDP_DPORT))
		swr_demux_apply(state->net, skb, ipv6);
	return NF_ACCEPT;
}

static const struct nf_hook_ops hooks[] = {
	{
		.hook = hook_early,
		.pf = NFPROTO_IPV4,
		.hooknum = NF_INET_PRE_ROUTING,
		.priority = NF_IP_PRI_LAST,
	},
	{
		.hook = hook_ipv4,
		.pf = NFPROTO_IPV4,
		.hooknum = NF_INET_LOCAL_IN,
		.priority = NF_IP_PRI_LAST,
	},
#if IS_ENABLED(CONFIG_IPV6)
	{
		.hook = hook_early,
		.pf = NFPROTO_IPV6,
		.hooknum = NF_INET_PRE_ROUTING,
		.priority = NF_IP6_PRI_LAST,
	},
	{
		.hook = hook_ipv6,
		.pf = NFPROTO_IPV6,
		.hooknum = NF_INET_LOCAL_IN,
		.priority = NF_IP6_PRI_LAST,
	},
#endif
};

static int add_hooks(struct net *net)
{
	return nf_register_net_hooks(net, hooks, ARRAY_SIZE(hooks));
}

static void remove_hooks(struct net *net)
{
	nf_unregister_net_hooks(net, hooks, ARRAY_SIZE(hooks));
}
#else
static int add_hooks(struct net *net)
{
	return 0;
}

static void remove_hooks(struct net *net)
{
}
#endif

static int open_tunnel(struct net *net, int family, struct socket **result)
{
	struct udp_port_cfg port = {
		.family = family,
		.local_udp_port = htons(ROCE_V2_UDP_DPORT),
		.ipv6_v6only = true,
	};
	struct udp_tunnel_sock_cfg tunnel = {
		.encap_type = 1,
		.encap_rcv = tunnel_receive,
		.encap_err_lookup = tunnel_owns_error,
		.gro_receive = swr_gro_receive,
		.gro_complete = swr_gro_complete,
	};
	struct socket *sock;
	int err;

	if (family == AF_INET6 && !ipv6_mod_enabled())
		return 0;

	err = udp_sock_create(net, &port, &sock);
	/* ENFILE only says that there was no memory for the inode. */
	if (err)
		return err == -ENFILE ? -ENOMEM : err;
	setup_udp_tunnel_sock(net, swr_tunnel(sock), &tunnel);
	*result = sock;
	return 0;
}

static void close_tunnels(struct swr_net *state)
{
	if (state->v4)
		udp_tunnel_sock_release(swr_tunnel(state->v4));
	if (state->v6)
		udp_tunnel_sock_release(swr_tunnel(state->v6));
	state->v4 = NULL;
	state->v6 = NULL;
}

static int open_sockets(struct net *net, struct swr_net *state)
{
	int err = open_tunnel(net, AF_INET, &state->v4);

	if (!err)
		err = open_tunnel(net, AF_INET6, &state->v6);
	if (!err)
		err = add_hooks(net);
	if (err)
		close_tunnels(state);
	return err;
}

int swr_sockets_get(struct net *net)
{
	struct swr_net *state = net_generic(net, net_id);
	int err = 0;

	mutex_lock(&sockets_lock);
	if (!state->users)
		err = open_sockets(net, state);
	if (!err)
		state->users++;
	mutex_unlock(&sockets_lock);
	return err;
}

void swr_sockets_put(struct net *net)
{
	struct swr_net *state = net_generic(net, net_id);

	mutex_lock(&sockets_lock);
	if (!--state->users) {
		remove_hooks(net);
		close_tunnels(state);
	}
	mutex_unlock(&sockets_lock);
}

static atomic_t *pins_of(struct net *net)
{
	return &((struct swr_net *)net_generic(net, net_id))->pins;
}

void swr_net_pin(struct net *net)
{
	atomic_inc(pins_of(net));
}

void swr_net_unpin(struct net *net)
{
	atomic_t *pins = pins_of(net);

	if (atomic_dec_and_test(pins))
		wake_up_var(pins);
}

/* Returns the namespace of @netdev, or -ENODEV if that is being deleted. */
struct net *swr_net_enter(const struct net_device *netdev)
{
	struct swr_net *state;
	struct net *net;
	int err;

	rcu_read_lock();
	net = maybe_get_net(dev_net(netdev));
	rcu_read_unlock();
	if (!net)
		return ERR_PTR(-ENODEV);

	state = net_generic(net, net_id);
	err = swr_sockets_get(net);
	if (!err) {
		WRITE_ONCE(state->entered, true);
		swr_net_pin(net);
	}
	put_net(net);
	return err ? ERR_PTR(err) : net;
}

/* The caller has let go of its routes there, or left that to an RCU callback. */
void swr_net_leave(struct net *net)
{
	swr_sockets_put(net);
	swr_net_unpin(net);
}

/* Their netdevs have left them by now, so their devices and GIDs are on their way out. */
static void __net_exit wait_for_ports(struct list_head *nets)
{
	bool entered = false;
	struct net *net;

	list_for_each_entry(net, nets, exit_list) {
		struct swr_net *state = net_generic(net, net_id);

		wait_var_event(&state->pins, !atomic_read(&state->pins));
		entered |= state->entered;
	}
	if (!entered)
		return;

	/* For the callbacks that release routes, their last users, and then the routes' own. */
	rcu_barrier();
	synchronize_net();
	rcu_barrier();
}

static struct pernet_operations net_ops = {
	.exit_batch = wait_for_ports,
	.id = &net_id,
	.size = sizeof(struct swr_net),
};

int __init swr_nets_start(void)
{
	return register_pernet_subsys(&net_ops);
}

void swr_nets_stop(void)
{
	unregister_pernet_subsys(&net_ops);
	/* For the callbacks that free addresses. */
	rcu_barrier();
}
