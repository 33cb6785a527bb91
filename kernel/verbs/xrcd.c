// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* XRC domains. The core shares them by file, and keeps their receive QPs. */
#include "verbs/objects.h"

static int alloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata)
{
	struct swr_call call = swr_call_on(ibxrcd->device, NULL, SWROCE_VERB_OPEN_XRCD);

	if (!udata)
		return -EOPNOTSUPP;
	if (!swr_udata_fits(udata, 0, 0))
		return -EINVAL;
	swr_worker_init(&swr_ib_xrcd(ibxrcd)->worker);
	return swr_call_fault(&call);
}

static int dealloc_xrcd(struct ib_xrcd *ibxrcd, struct ib_udata *udata)
{
	swr_worker_stop(&swr_ib_xrcd(ibxrcd)->worker);
	return 0;
}

const struct ib_device_ops swr_xrcd_ops = {
	.alloc_xrcd = alloc_xrcd,
	.dealloc_xrcd = dealloc_xrcd,

	INIT_RDMA_OBJ_SIZE(ib_xrcd, swr_ib_xrcd, ibxrcd),
};
