// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Memory windows. Work requests bind and invalidate them (mem/rebind.c). */
#include "verbs/objects.h"

struct swr_ib_mw {
	struct ib_mw ibmw;
	struct swr_region *window;
};

static struct swr_ib_mw *swr_ib_mw(struct ib_mw *ibmw)
{
	return container_of(ibmw, struct swr_ib_mw, ibmw);
}

static int alloc_mw(struct ib_mw *ibmw, struct ib_udata *udata)
{
	struct swr_call call = SWR_CALL(ALLOC_MW, ibmw->pd);
	struct swr_region *window;
	int err;

	if (!swr_udata_fits(udata, 0, 0))
		return -EINVAL;
	err = swr_call_fault(&call);
	if (err)
		return err;
	window = swr_region_alloc(ibmw->type == IB_MW_TYPE_1 ? SWR_REGION_MW1 : SWR_REGION_MW2,
				  ibmw->pd, 0);
	if (!window)
		return -ENOMEM;

	err = swr_region_publish(&swr_engine(ibmw->device)->keys, window, false);
	if (err) {
		swr_region_free(window);
		return err;
	}
	swr_ib_mw(ibmw)->window = window;
	ibmw->rkey = window->grant.key;
	return 0;
}

static int dealloc_mw(struct ib_mw *ibmw)
{
	struct swr_region *window = swr_ib_mw(ibmw)->window;
	int err = swr_region_unpublish(&swr_engine(ibmw->device)->keys, window);

	if (!err)
		swr_region_free(window);
	return err;
}

const struct ib_device_ops swr_mw_ops = {
	.alloc_mw = alloc_mw,
	.dealloc_mw = dealloc_mw,

	INIT_RDMA_OBJ_SIZE(ib_mw, swr_ib_mw, ibmw),
};
