// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The attributes that monitoring tools expect of an adapter, and scripts of a software device. */
#include "verbs/device.h"

static ssize_t hca_type_show(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", KBUILD_MODNAME);
}
static DEVICE_ATTR_RO(hca_type);

static ssize_t board_id_show(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", KBUILD_MODNAME);
}
static DEVICE_ATTR_RO(board_id);

static ssize_t hw_rev_show(struct device *device, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%x\n", rdma_device_to_ibdev(device)->attrs.hw_ver);
}
static DEVICE_ATTR_RO(hw_rev);

static ssize_t parent_show(struct device *device, struct device_attribute *attr, char *buf)
{
	const struct net_device *netdev = swr_engine(rdma_device_to_ibdev(device))->port.netdev;

	/* A rename rewrites it in place. */
	return sysfs_emit(buf, "%.*s\n", IFNAMSIZ - 1, netdev->name);
}
static DEVICE_ATTR_RO(parent);

static struct attribute *attributes[] = {
	&dev_attr_board_id.attr,
	&dev_attr_hca_type.attr,
	&dev_attr_hw_rev.attr,
	&dev_attr_parent.attr,
	NULL
};

static const struct attribute_group group = { .attrs = attributes };

static void get_dev_fw_str(struct ib_device *ibdev, char *str)
{
	u64 version = ibdev->attrs.fw_ver;

	snprintf(str, IB_FW_VERSION_NAME_MAX, "%u.%u.%u", (u16)(version >> 32),
		 (u16)(version >> 16), (u16)version);
}

const struct ib_device_ops swr_sysfs_ops = {
	.device_group = &group,
	.get_dev_fw_str = get_dev_fw_str,
};
