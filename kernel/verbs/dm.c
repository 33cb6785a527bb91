// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Device memory. Ours is the host's, and lies in its context's arenas as rings do. */
#include "charged.h"
#include "verbs/objects.h"

static void *bytes_of(struct ib_dm *ibdm)
{
	return swr_ring_slot(&swr_ib_dm(ibdm)->memory.ring, 0);
}

/* Any alignment is met: device memory has no address but its offset 0. */
static struct ib_dm *alloc_dm(struct ib_device *ibdev, struct ib_ucontext *context,
			      struct ib_dm_alloc_attr *attr, struct uverbs_attr_bundle *attrs)
{
	struct swr_call call = swr_call_on(ibdev, NULL, SWROCE_VERB_ALLOC_DM);
	struct swr_ib_dm *dm;
	int err;

	if (!swr_udata_fits(&attrs->driver_udata, 0, 0) ||
	    !swr_in_range(&call, "length", attr->length, 1, SWR_MAX_DM_SIZE) ||
	    !swr_in_range(&call, "log_align_req", attr->alignment, 0, ilog2(SWR_MAX_DM_SIZE)))
		return ERR_PTR(-EINVAL);
	dm = kzalloc(sizeof(*dm), SWR_GFP_CHARGED);
	if (!dm)
		return ERR_PTR(-ENOMEM);

	err = swr_call_fault(&call) ?:
	      swr_ring_alloc(&dm->memory, &attrs->driver_udata, 1, attr->length);
	if (err) {
		kfree(dm);
		return ERR_PTR(err);
	}
	memset(bytes_of(&dm->ibdm), 0, attr->length);
	return &dm->ibdm;
}

static int dealloc_dm(struct ib_dm *ibdm, struct uverbs_attr_bundle *attrs)
{
	swr_ring_free(&swr_ib_dm(ibdm)->memory);
	kfree(swr_ib_dm(ibdm));
	return 0;
}

/* The core has checked the range, and keeps the memory for as long as the region. */
static struct ib_mr *reg_dm_mr(struct ib_pd *pd, struct ib_dm *ibdm, struct ib_dm_mr_attr *attr,
			       struct uverbs_attr_bundle *attrs)
{
	struct swr_call call = SWR_CALL(REG_MR, pd);
	int err = swr_call_fault(&call);

	if (err)
		return ERR_PTR(err);
	return swr_mr_of_bytes(pd, bytes_of(ibdm) + attr->offset, 0, attr->length,
			       attr->access_flags);
}

const struct ib_device_ops swr_dm_ops = {
	.alloc_dm = alloc_dm,
	.dealloc_dm = dealloc_dm,
	.reg_dm_mr = reg_dm_mr,
};
