// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* swroce: a software RoCEv2 device. Documentation/architecture.md is the way in. */
#include <linux/module.h>
#include <rdma/rdma_netlink.h>

#include "net/socket.h"
#include "net/v1.h"
#include "sched/slow.h"
#include "verbs/device.h"
#include "version.h"

static int __init swr_init(void)
{
	int err = swr_nets_start();

	if (err)
		return err;
	err = swr_engines_start();
	if (err)
		goto stop_nets;
	err = swr_slow_start();
	if (err)
		goto stop_engines;
	err = swr_netlink_start();
	if (err)
		goto stop_slow;
	err = swr_links_start();
	if (err)
		goto stop_settings;
	swr_v1_start();
	return 0;

stop_settings:
	swr_netlink_stop();
stop_slow:
	swr_slow_stop();
stop_engines:
	swr_engines_stop();
stop_nets:
	swr_nets_stop();
	return err;
}

static void __exit swr_exit(void)
{
	swr_v1_stop();
	swr_links_stop();
	swr_netlink_stop();
	swr_slow_stop();
	swr_engines_stop();
	swr_nets_stop();
}

/* Built in, we must come after the RDMA core and IPv6. */
late_initcall(swr_init);
module_exit(swr_exit);

MODULE_DESCRIPTION("Software RoCEv2 device over any netdev");
MODULE_VERSION(SWR_VERSION);
MODULE_LICENSE("Dual BSD/GPL");
MODULE_ALIAS_RDMA_LINK("swroce");
