// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A device's life: "rdma link add", and following its netdev until either goes. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/rtnetlink.h>
#include <rdma/rdma_netlink.h>

#include "compat/net.h"
#include "net/membership.h"
#include "verbs/device.h"

/* The devices whose port is open. Under RTNL. */
static LIST_HEAD(devices);

static struct workqueue_struct *removals;

static struct swr_device *device_on(const struct net_device *netdev)
{
	struct swr_device *dev;

	list_for_each_entry(dev, &devices, node)
		if (dev->engine.port.netdev == netdev)
			return dev;
	return NULL;
}

static void update_port(struct swr_device *dev)
{
	swr_netdev_lock(dev->engine.port.netdev);
	swr_port_update(dev);
	swr_netdev_unlock(dev->engine.port.netdev);
}

/* For a change that is not the netdev's. */
void swr_link_update(struct swr_device *dev)
{
	rtnl_lock();
	if (!list_empty(&dev->node))
		update_port(dev);
	rtnl_unlock();
}

static int attach(struct swr_device *dev)
{
	struct net_device *netdev = dev->engine.port.netdev;
	int err;

	if (device_on(netdev)) {
		pr_err("%s: already has a swroce device\n", netdev->name);
		return -EEXIST;
	}
	err = swr_port_open(&dev->engine.port);
	if (err)
		return err;

	list_add(&dev->node, &devices);
	update_port(dev);
	return 0;
}

static void detach(struct swr_device *dev)
{
	list_del_init(&dev->node);
	swr_port_close(&dev->engine.port);
}

/* The core calls this last, however the device ends. */
static void dealloc_driver(struct ib_device *ibdev)
{
	struct swr_device *dev = swr_device(ibdev);

	rtnl_lock();
	detach(dev);
	rtnl_unlock();
	swr_engine_destroy(&dev->engine);
}

static const struct ib_device_ops link_ops = { .dealloc_driver = dealloc_driver };

/* The netdev can change, or go, while the notifier cannot yet act on the device. */
static int register_device(struct swr_device *dev, const char *name)
{
	struct ib_device *ibdev = &dev->ibdev;
	bool attached;
	int err;

	err = ib_register_device(ibdev, name, NULL);
	if (err) {
		if (err == -ENFILE)
			pr_err("%s: the name %s is taken\n", dev->engine.port.netdev->name, name);
		ib_dealloc_device(ibdev);
		return err == -ENFILE ? -EEXIST : err;
	}

	rtnl_lock();
	attached = !list_empty(&dev->node);
	if (attached) {
		dev->active = false;
		update_port(dev);
	}
	rtnl_unlock();
	if (attached)
		return 0;

	ib_unregister_device(ibdev);
	return -ENODEV;
}

/*
 * ib_unregister_device_queued() wants a device that is enabled, which one that
 * is moving between namespaces is not. This waits for the move.
 */
static void remove_now(struct work_struct *work)
{
	struct ib_device *ibdev = &container_of(work, struct swr_device, removal)->ibdev;

	ib_unregister_device(ibdev);
	put_device(&ibdev->dev);
}

static int newlink(const char *name, struct net_device *netdev)
{
	struct swr_device *dev = ib_alloc_device(swr_device, ibdev);
	int err;

	if (!dev)
		return -ENOMEM;

	INIT_LIST_HEAD(&dev->node);
	INIT_WORK(&dev->removal, remove_now);
	err = swr_engine_init(&dev->engine, netdev);
	if (err) {
		ib_dealloc_device(&dev->ibdev);
		return err;
	}
	swr_device_describe(dev);
	ib_set_device_ops(&dev->ibdev, &link_ops);

	rtnl_lock();
	err = attach(dev);
	rtnl_unlock();
	if (!err)
		err = ib_device_set_netdev(&dev->ibdev, netdev, SWR_PORT);
	if (err) {
		ib_dealloc_device(&dev->ibdev);
		return err;
	}

	/* Once it is registered, someone else may remove it at any time. */
	get_device(&dev->ibdev.dev);
	err = register_device(dev, name);
	put_device(&dev->ibdev.dev);
	return err;
}

static void remove_later(struct swr_device *dev)
{
	detach(dev);
	get_device(&dev->ibdev.dev);
	queue_work(removals, &dev->removal);
}

static int on_netdev_event(struct notifier_block *block, unsigned long event, void *info)
{
	struct net_device *netdev = netdev_notifier_info_to_dev(info);
	struct swr_device *dev = device_on(netdev);

	/* Either can change who segments our batches, so they are worth another try. */
	if (event == NETDEV_FEAT_CHANGE || event == NETDEV_CHANGEUPPER)
		swr_routes_invalidate();
	if (event == NETDEV_UNREGISTER)
		swr_memberships_lapse(netdev);
	if (!dev)
		return NOTIFY_DONE;

	if (event == NETDEV_UNREGISTER)
		remove_later(dev);
	else if (event == NETDEV_UP || event == NETDEV_DOWN || event == NETDEV_CHANGE)
		swr_port_update(dev);
	return NOTIFY_OK;
}

static struct notifier_block notifier = { .notifier_call = on_netdev_event };
static struct rdma_link_ops link_type = { .type = KBUILD_MODNAME, .newlink = newlink };

int __init swr_links_start(void)
{
	int err;

	removals = alloc_workqueue("swroce_link", WQ_UNBOUND, 0);
	if (!removals)
		return -ENOMEM;

	err = register_netdevice_notifier(&notifier);
	if (err)
		destroy_workqueue(removals);
	else
		rdma_link_register(&link_type);
	return err;
}

void swr_links_stop(void)
{
	rdma_link_unregister(&link_type);
	ib_unregister_driver((enum rdma_driver_id)SWROCE_DRIVER_ID);
	unregister_netdevice_notifier(&notifier);
	destroy_workqueue(removals);
}
