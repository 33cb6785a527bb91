// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Address handles. */
#include <net/addrconf.h>
#include <rdma/ib_cache.h>

#include "charged.h"
#include "verbs/objects.h"

/*
 * The core lists GIDs at which no answer would reach us: those of namespaces that
 * we do not serve, and GID 0, which it makes up from the MAC address whether or
 * not the interface has that link-local address. Under RCU.
 */
static bool can_receive(const struct swr_port *port, const struct swr_av *av)
{
	const struct swr_address *source = swr_av_source(av, port);

	if (!source)
		return false;
	if (av->v1 || ipv6_addr_v4mapped(&av->src))
		return true;
	/* With ipv6.disable=1 there is a GID 0, but no table of addresses to search. */
	return IS_ENABLED(CONFIG_IPV6) && ipv6_mod_enabled() &&
	       ipv6_chk_addr_and_flags(source->net, &av->src, source->netdev, false, true,
				       IFA_F_DADFAILED);
}

/* The core has checked the port and looked up the source GID, which must be one of @netns. */
int swr_av_from_attr(struct swr_call *call, struct swr_av *av, const struct rdma_ah_attr *attr,
		     u64 netns)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(attr);
	const struct net_device *netdev;
	bool usable = false;

	if (!(rdma_ah_get_ah_flags(attr) & IB_AH_GRH) || !grh->sgid_attr)
		return swr_refuse(call, -EINVAL, &SWR_CAUSE(NO_GRH));

	*av = (struct swr_av){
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
	if (!IS_ERR(netdev)) {
		av->netns = swr_net_id(dev_net(netdev));
		av->ifindex = netdev->ifindex;
		usable = (netns == av->netns || netns == SWR_ANY_NETNS) &&
			 can_receive(&call->engine->port, av);
	}
	rcu_read_unlock();
	if (usable)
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
	struct swr_context *context = rdma_udata_to_drv_context(udata, struct swr_context,
								ibcontext);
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
	err = swr_call_fault(&call) ?:
	      swr_av_from_attr(&call, &ah->av, init->ah_attr,
			       context ? context->netns : SWR_ANY_NETNS);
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
