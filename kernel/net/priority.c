// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/if_vlan.h>
#include <net/dcbevent.h>
#include <net/dcbnl.h>
#include <rdma/ib_verbs.h>

#include "net/priority.h"

/* The priorities that the netdev's application table gives to @protocol, as a mask. */
static u8 dcb_priorities(struct net_device *netdev, u8 selector, u16 protocol)
{
#ifdef CONFIG_DCB
	struct dcb_app app = { .selector = selector, .protocol = protocol };

	return dcb_ieee_getapp_mask(netdev, &app);
#else
	return 0;
#endif
}

/* The administrator's table comes first, then the service level, then the DSCP's class. */
u8 swr_priority(struct net_device *netdev, const struct swr_av *av)
{
	u8 dscp = av->traffic_class >> 2, mask;

	if (is_vlan_dev(netdev))
		netdev = vlan_dev_real_dev(netdev);

	if (av->v1)
		mask = dcb_priorities(netdev, IEEE_8021QAZ_APP_SEL_ETHERTYPE, ETH_P_IBOE);
	else
		mask = dcb_priorities(netdev, IEEE_8021QAZ_APP_SEL_DSCP, dscp) ?:
		       dcb_priorities(netdev, IEEE_8021QAZ_APP_SEL_DGRAM, ROCE_V2_UDP_DPORT);
	if (mask)
		return fls(mask) - 1;
	return av->service_level ?: dscp >> 3;
}

static int on_dcb_event(struct notifier_block *block, unsigned long event, void *info)
{
	swr_routes_invalidate();
	return NOTIFY_DONE;
}

static struct notifier_block notifier = { .notifier_call = on_dcb_event };

int __init swr_priorities_start(void)
{
	return register_dcbevent_notifier(&notifier);
}

void swr_priorities_stop(void)
{
	unregister_dcbevent_notifier(&notifier);
}
