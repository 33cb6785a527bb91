// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Address handles. */
#include <net/addrconf.h>
#include <rdma/ib_cache.h>

#include "charged.h"
#include "verbs/objects.h"

/*
 * The core lists GIDs at which no answer would reach us: those of other
 * namespaces, and GID 0, which it makes up from the MAC address whether or not
 * the interface has that link-local address.
 */
static bool can_receive(const struct swr_av *av, const struct net_device *netdev)
{
	if (!net_eq(dev_net(netdev), av->net))
		return false;
	if (av->v1 || ipv6_addr_v4mapped(&av->src))
		return true;
	/* With ipv6.disable=1 there is a GID 0, but no table of addresses to search. */
	return IS_ENABLED(CONFIG_IPV6) && ipv6_mod_enabled() &&
	       ipv6_chk_addr_and_flags(dev_net(netdev), &av->src, netdev, false, true,
				       IFA_F_DADFAILED);
}

/* The core has checked the port and looked up the source GID. */
int swr_av_from_attr(struct swr_call *call, struct swr_av *av, const struct rdma_ah_attr *attr)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(attr);
	const struct net_device *netdev;

	if (!(rdma_ah_get_ah_flags(attr) & IB_AH_GRH) || !grh->sgid_attr)
		return swr_refuse(call, -EINVAL, &SWR_CAUSE(NO_GRH));

	*av = (struct swr_av){
		.net = swr_engine(grh->sgid_attr->device)->port.net,
		.flow_label = grh->flow_label & IB_GRH_FLOWLABEL_MASK,
		.traffic_class = grh->traffic_class,
		.hop_limit = grh->hop_limit,
		.service_level = rdma_ah_get_sl(attr) & 7,
	};
	memcpy(&av->src, &grh->sgid_attr->gid, sizeof(av->src));
	memcpy(&av->dst, &grh->dgid, sizeof(av->dst));
	call->peer = &av->dst;
	av->v1 = grh->sgid_attr->gid_type == IB_GID_TYPE_ROCE;
	if (av->v1 && swr_gid_is_multicast(&av->dst))
		return -EOPNOTSUPP;
	if (av->v1)
		memcpy(av->dst_mac, attr->roce.dmac, ETH_ALEN);
	else if (ipv6_addr_v4mapped(&av->src) != ipv6_addr_v4mapped(&av->dst))
		return swr_refuse(call, -EINVAL,
				  &SWR_CAUSE(MIXED_FAMILIES, .value = grh->sgid_index));

	rcu_read_lock();
	netdev = rdma_read_gid_attr_ndev_rcu(grh->sgid_attr);
	if (!IS_ERR(netdev) && can_receive(av, netdev))
		av->ifindex = netdev->ifindex;
	rcu_read_unlock();
	if (av->ifindex)
		return 0;
	return swr_refuse(call, -EADDRNOTAVAIL, &SWR_CAUSE(UNUSABLE_GID, .value = grh->sgid_index));
}

static int publish(struct swr_engine *engine, struct swr_ah *ah, struct ib_udata *udata)
{
	struct swroce_create_ah_resp resp = {};
	int err = swr_table_insert(&engine->ahs, &ah->entry);

	if (err)
		return err;

	resp.id = ah->entry.id;
	err = ib_copy_to_udata(udata, &resp, sizeof(resp));
	if (err)
		swr_table_remove(&engine->ahs, &ah->entry);
	return err;
}

static int create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init, struct ib_udata *udata)
{
	gfp_t gfp = init->flags & RDMA_CREATE_AH_SLEEPABLE ? SWR_GFP_CHARGED : GFP_ATOMIC;
	struct swr_call call = SWR_CALL(CREATE_AH, ibah->pd);
	struct swr_ib_ah *handle = swr_ib_ah(ibah);
	struct swr_ah *ah;
	int err;

	if (!swr_udata_fits(udata, 0, sizeof(struct swroce_create_ah_resp)))
		return -EINVAL;
	ah = kzalloc(sizeof(*ah), gfp);
	if (!ah)
		return -ENOMEM;

	ah->pd = ibah->pd;
	err = swr_call_fault(&call) ?: swr_av_from_attr(&call, &ah->av, init->ah_attr);
	if (!err && udata)
		err = publish(swr_engine(ibah->device), ah, udata);
	if (err) {
		kfree_rcu(ah, rcu);
		return err;
	}

	handle->ah = ah;
	handle->attr = *init->ah_attr;
	handle->attr.grh.sgid_attr = NULL;
	return 0;
}

static int query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr)
{
	*attr = swr_ib_ah(ibah)->attr;
	return 0;
}

static int destroy_ah(struct ib_ah *ibah, u32 flags)
{
	struct swr_ah *ah = swr_ib_ah(ibah)->ah;

	if (ah->entry.id)
		swr_table_remove(&swr_engine(ibah->device)->ahs, &ah->entry);
	kfree_rcu(ah, rcu);
	return 0;
}

const struct ib_device_ops swr_ah_ops = {
	.create_ah = create_ah,
	.create_user_ah = create_ah,
	.destroy_ah = destroy_ah,
	.query_ah = query_ah,

	INIT_RDMA_OBJ_SIZE(ib_ah, swr_ib_ah, ibah),
};
