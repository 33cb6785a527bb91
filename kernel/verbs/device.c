// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What a device says that it is and can do. */
#include <linux/etherdevice.h>
#include <linux/moduleparam.h>
#include <net/addrconf.h>

#include "compat/compat.h"
#include "datapath/mcast.h"
#include "mem/paging.h"
#include "verbs/device.h"

#define VENDOR_NONE 0xffffff	/* we have no IEEE OUI */

/* 4.096 us << 15, or 134 ms: the ACK comes from a CPU that may be busy. */
#define ACK_DELAY 15

/*
 * perftest asks of each device as many READs as the other one advertises. So by
 * default we advertise what a ConnectX accepts, and accept what rxe advertises.
 */
#define ADAPTER_RD_ATOMIC 16

static unsigned int max_rd_atomic;

static int set_max_rd_atomic(const char *value, const struct kernel_param *param)
{
	return param_set_uint_minmax(value, param, 0, SWR_MAX_RD_ATOMIC);
}

static const struct kernel_param_ops max_rd_atomic_ops = {
	.set = set_max_rd_atomic,
	.get = param_get_uint,
};
module_param_cb(max_rd_atomic, &max_rd_atomic_ops, &max_rd_atomic, 0644);
MODULE_PARM_DESC(max_rd_atomic,
		 "READs and atomics in flight per QP on new links (1-128; default 0: advertise 16, accept 128)");

static void describe_paging(struct ib_device_attr *attr)
{
	const u32 ud = IB_ODP_SUPPORT_SEND | IB_ODP_SUPPORT_RECV | IB_ODP_SUPPORT_SRQ_RECV;
	const u32 uc = ud | IB_ODP_SUPPORT_WRITE;
	const u32 rc = uc | IB_ODP_SUPPORT_READ | IB_ODP_SUPPORT_ATOMIC;

	attr->kernel_cap_flags |= IBK_ON_DEMAND_PAGING;
	attr->odp_caps = (struct ib_odp_caps){
		.general_caps = IB_ODP_SUPPORT | IB_ODP_SUPPORT_IMPLICIT,
		.per_transport_caps.rc_odp_caps = rc | SWR_ODP_FLUSH_CAPS,
		.per_transport_caps.uc_odp_caps = uc,
		.per_transport_caps.ud_odp_caps = ud,
		.per_transport_caps.xrc_odp_caps = rc,
	};
}

static int query_device(struct ib_device *ibdev, struct ib_device_attr *attr,
			struct ib_udata *udata)
{
	u32 reads = swr_device(ibdev)->max_rd_atomic ?: ADAPTER_RD_ATOMIC;
	struct swroce_query_device_resp resp = {};

	if (!swr_udata_fits(udata, 0, 0))
		return -EINVAL;

	*attr = (struct ib_device_attr){
		.fw_ver = (u64)SWROCE_ABI_VERSION << 32,
		.sys_image_guid = ibdev->node_guid,
		.vendor_id = VENDOR_NONE,
		.vendor_part_id = SWROCE_DRIVER_ID,
		.device_cap_flags = IB_DEVICE_BAD_PKEY_CNTR | IB_DEVICE_BAD_QKEY_CNTR |
				    IB_DEVICE_PORT_ACTIVE_EVENT | IB_DEVICE_SYS_IMAGE_GUID |
				    IB_DEVICE_RC_RNR_NAK_GEN | IB_DEVICE_SRQ_RESIZE |
				    IB_DEVICE_MEM_MGT_EXTENSIONS | IB_DEVICE_MEM_WINDOW |
				    IB_DEVICE_MEM_WINDOW_TYPE_2B | SWR_DEVICE_FLUSH_CAPS,
		.kernel_cap_flags = IBK_ALLOW_USER_UNREG,
		.atomic_cap = IB_ATOMIC_GLOB,
		.local_ca_ack_delay = ACK_DELAY,
		.max_pkeys = 1,

		.max_pd = SWR_MAX_PD,
		.max_ah = SWR_MAX_AH,
		.max_mr = SWR_MAX_KEYS,
		.max_mw = SWR_MAX_KEYS,
		.max_mr_size = (u64)(INT_MAX / sizeof(void *) - 1) << PAGE_SHIFT,
		.page_size_cap = GENMASK_ULL(31, 12),
		.max_fast_reg_page_list_len = SWR_MAX_FAST_PAGES,
		.max_dm_size = SWR_MAX_DM_SIZE,

		.max_qp = SWR_MAX_QP,
		.max_qp_wr = SWR_MAX_WR,
		.max_send_sge = SWROCE_MAX_SGE,
		.max_recv_sge = SWROCE_MAX_SGE,
		.max_sge_rd = SWROCE_MAX_SGE,
		.max_qp_rd_atom = reads,
		.max_qp_init_rd_atom = reads,
		.max_res_rd_atom = reads * SWR_MAX_QP,

		.max_cq = SWR_MAX_CQ,
		.max_cqe = SWR_MAX_CQE,
		.max_srq = SWR_MAX_SRQ,
		.max_srq_wr = SWR_MAX_WR,
		.max_srq_sge = SWROCE_MAX_SGE,

		.max_mcast_grp = SWR_MAX_GROUPS,
		.max_mcast_qp_attach = SWR_MAX_MEMBERS,
		.max_total_mcast_qp_attach = SWR_MAX_GROUPS * SWR_MAX_MEMBERS,
	};
	if (SWR_HAS_PAGING)
		describe_paging(attr);
	if (!udata || udata->outlen < sizeof(resp))
		return 0;
	attr->device_cap_flags |= IB_DEVICE_XRC;
	return ib_copy_to_udata(udata, &resp, sizeof(resp));
}

static int modify_device(struct ib_device *ibdev, int mask, struct ib_device_modify *modify)
{
	if (mask != IB_DEVICE_MODIFY_NODE_DESC)
		return -EOPNOTSUPP;
	memcpy(ibdev->node_desc, modify->node_desc, sizeof(ibdev->node_desc));
	return 0;
}

static const struct ib_device_ops device_ops = {
	.owner = THIS_MODULE,
	.driver_id = (enum rdma_driver_id)SWROCE_DRIVER_ID,
	.uverbs_abi_ver = SWROCE_ABI_VERSION,

	.modify_device = modify_device,
	.query_device = query_device,
};

static const struct ib_device_ops *const all_ops[] = {
	&device_ops, &swr_ah_ops, &swr_context_ops, &swr_counter_ops, &swr_cq_ops, &swr_dm_ops,
	&swr_dmabuf_ops, &swr_mcast_ops, &swr_mr_ops, &swr_mw_ops, &swr_odp_ops, &swr_pma_ops,
	&swr_port_ops, &swr_post_ops, &swr_qp_attr_ops, &swr_qp_ops, &swr_srq_ops, &swr_sysfs_ops,
	&swr_xrcd_ops,
};

/* For an event of the device or its port. Sleeps. */
void swr_device_event(struct swr_device *dev, enum ib_event_type type)
{
	struct ib_event event = {
		.device = &dev->ibdev,
		.element.port_num = type == IB_EVENT_DEVICE_FATAL ? 0 : SWR_PORT,
		.event = type,
	};

	if (ib_device_try_get(&dev->ibdev)) {
		ib_dispatch_event(&event);
		ib_device_put(&dev->ibdev);
	}
}

static __be64 make_guid(const struct net_device *netdev)
{
	u8 mac[ETH_ALEN] __aligned(2);
	__be64 guid;

	if (netdev->addr_len == ETH_ALEN && is_valid_ether_addr(netdev->dev_addr))
		ether_addr_copy(mac, netdev->dev_addr);
	else
		eth_random_addr(mac);
	addrconf_addr_eui48((u8 *)&guid, mac);
	return guid;
}

void swr_device_describe(struct swr_device *dev)
{
	struct ib_device *ibdev = &dev->ibdev;
	size_t i;

	dev->engine.ibdev = ibdev;
	dev->max_rd_atomic = READ_ONCE(max_rd_atomic);
	atomic_set(&dev->pd_room, SWR_MAX_PD);
	atomic_set(&dev->cq_room, SWR_MAX_CQ);
	atomic_set(&dev->srq_room, SWR_MAX_SRQ);

	ibdev->node_type = RDMA_NODE_IB_CA;
	ibdev->phys_port_cnt = 1;
	ibdev->num_comp_vectors = num_possible_cpus();
	ibdev->driver_def = swr_methods;
	strscpy(ibdev->node_desc, KBUILD_MODNAME, sizeof(ibdev->node_desc));
	ibdev->node_guid = make_guid(dev->engine.port.netdev);
	ib_mark_name_assigned_by_user(ibdev);
	swr_claim_port_events(ibdev);

	for (i = 0; i < ARRAY_SIZE(all_ops); i++)
		ib_set_device_ops(ibdev, all_ops[i]);
}
