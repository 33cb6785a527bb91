// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Attaching UD QPs to multicast groups. The GID is the IP group. */
#include "datapath/mcast.h"
#include "verbs/objects.h"

static int attach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	struct swr_call call = swr_call_on_qp(ibqp, SWROCE_VERB_ATTACH_MCAST);
	const struct in6_addr *group = (const struct in6_addr *)gid;

	if (!swr_gid_is_multicast(group))
		return -EINVAL;
	return swr_call_fault(&call) ?: swr_group_attach(swr_ib_qp(ibqp)->qp, group);
}

static int detach_mcast(struct ib_qp *ibqp, union ib_gid *gid, u16 lid)
{
	return swr_group_detach(swr_ib_qp(ibqp)->qp, (const struct in6_addr *)gid);
}

const struct ib_device_ops swr_mcast_ops = {
	.attach_mcast = attach_mcast,
	.detach_mcast = detach_mcast,
};
