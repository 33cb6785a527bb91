// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* While it is loaded, a netdev's DCB table maps one DSCP to one priority. */
#include <linux/module.h>
#include <linux/netdevice.h>
#include <linux/nsproxy.h>
#include <net/dcbnl.h>

static struct dcb_app app = { .selector = IEEE_8021QAZ_APP_SEL_DSCP };
static const struct dcbnl_rtnl_ops no_ops;
static struct net_device *device;
static char *netdev = "";

module_param(netdev, charp, 0);
module_param_named(dscp, app.protocol, ushort, 0);
module_param_named(priority, app.priority, byte, 0);

static int __init add_entry(void)
{
	int err;

	device = dev_get_by_name(current->nsproxy->net_ns, netdev);
	if (!device)
		return -ENODEV;
	/* The table expects a netdev that has some. */
	device->dcbnl_ops = &no_ops;
	err = dcb_ieee_setapp(device, &app);
	device->dcbnl_ops = NULL;
	if (err)
		dev_put(device);
	return err;
}
module_init(add_entry);

static void __exit delete_entry(void)
{
	device->dcbnl_ops = &no_ops;
	dcb_ieee_delapp(device, &app);
	device->dcbnl_ops = NULL;
	dev_put(device);
}
module_exit(delete_entry);

MODULE_DESCRIPTION("Adds one entry to a DCB application table");
MODULE_LICENSE("Dual BSD/GPL");
