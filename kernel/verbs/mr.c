// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Memory regions. The device has no DMA of its own, so the "DMA addresses"
 * that kernel users hand us are kernel virtual addresses.
 */
#include <rdma/ib_umem.h>

#include "charged.h"
#include "compat/compat.h"
#include "verbs/objects.h"

#define KNOWN_ACCESS \
	(SWR_ACCESS_LOCAL_WRITE | SWR_ACCESS_REMOTE | SWR_ACCESS_MW_BIND | SWR_ACCESS_ZERO_BASED)

/* In strict mode, how an rkey differs from its lkey. */
#define RKEY_FLIP 0x80

SWR_SAME_VALUE(SWR_ACCESS_LOCAL_WRITE, IB_ACCESS_LOCAL_WRITE);
SWR_SAME_VALUE(SWR_ACCESS_REMOTE_WRITE, IB_ACCESS_REMOTE_WRITE);
SWR_SAME_VALUE(SWR_ACCESS_REMOTE_READ, IB_ACCESS_REMOTE_READ);
SWR_SAME_VALUE(SWR_ACCESS_REMOTE_ATOMIC, IB_ACCESS_REMOTE_ATOMIC);
SWR_SAME_VALUE(SWR_ACCESS_MW_BIND, IB_ACCESS_MW_BIND);
SWR_SAME_VALUE(SWR_ACCESS_ZERO_BASED, IB_ZERO_BASED);

static bool access_is_supported(int access)
{
	return !(access & ~(KNOWN_ACCESS | IB_ACCESS_HUGETLB | IB_ACCESS_OPTIONAL));
}

/* Takes over @region, which may be NULL, and @umem, also when it fails. */
static struct ib_mr *publish(struct ib_pd *pd, struct swr_region *region, struct ib_umem *umem)
{
	struct swr_ib_mr *mr = kzalloc(sizeof(*mr), SWR_GFP_CHARGED);
	int err = -ENOMEM;

	if (mr && region)
		err = swr_region_publish(&swr_engine(pd->device)->keys, region,
					 region->kind != SWR_REGION_FAST);
	if (err) {
		if (region)
			swr_region_free(region);
		ib_umem_release(umem);
		kfree(mr);
		return ERR_PTR(err);
	}

	mr->region = region;
	mr->umem = umem;
	mr->ibmr.lkey = region->grant.key;
	mr->ibmr.rkey = region->grant.key ^ region->grant.rkey_flip;
	return &mr->ibmr;
}

static struct ib_mr *get_dma_mr(struct ib_pd *pd, int access)
{
	struct swr_region *region = swr_region_alloc(SWR_REGION_DMA, pd, 0);

	if (region) {
		region->grant.length = U64_MAX;
		region->grant.access = access & KNOWN_ACCESS;
	}
	return publish(pd, region, NULL);
}

static void list_pages(struct swr_region *region, struct ib_umem *umem)
{
	struct sg_page_iter iter;
	size_t i = 0;

	for_each_sgtable_page(&umem->sgt_append.sgt, &iter, 0) {
		if (WARN_ON_ONCE(i == region->max_pages))
			break;
		region->pages.address[i++] = page_address(sg_page_iter_page(&iter));
	}
	region->pages.shift = PAGE_SHIFT;
	region->pages.offset = ib_umem_offset(umem);
}

static int refuse_pages(const struct swr_call *call, int err, u64 start, u64 length, int access)
{
	u64 pinned = atomic64_read(&current->mm->pinned_vm) << PAGE_SHIFT;
	u64 wanted = size_add(pinned, PAGE_ALIGN(offset_in_page(start) + length));
	u64 limit = rlimit(RLIMIT_MEMLOCK);

	if (err == -EFAULT)
		return swr_refuse(call, err, &SWR_CAUSE(BAD_MEMORY, .has_access = true,
							.address = start, .length = length,
							.access = access & KNOWN_ACCESS));
	if ((err == -ENOMEM || err == -EPERM) && wanted > limit && !capable(CAP_IPC_LOCK))
		return swr_refuse(call, err,
				  &SWR_CAUSE(MEMLOCK_LIMIT, .value = wanted, .limit = limit));
	return err;
}

static struct ib_mr *pin_user_mr(const struct swr_call *call, struct ib_pd *pd, u64 start,
				 u64 length, u64 iova, int access, struct ib_udata *udata)
{
	struct swr_region *region;
	struct ib_umem *umem;

	if (!access_is_supported(access))
		return ERR_PTR(-EOPNOTSUPP);
	if (!swr_udata_fits(udata, 0, 0) ||
	    !swr_in_range(call, "length", length, 1, -iova ?: U64_MAX))
		return ERR_PTR(-EINVAL);

	/* Pins the pages, and charges them to RLIMIT_MEMLOCK. */
	umem = ib_umem_get_va(pd->device, start, length, access);
	if (IS_ERR(umem))
		return ERR_PTR(refuse_pages(call, PTR_ERR(umem), start, length, access));

	region = swr_region_alloc(SWR_REGION_USER, pd, ib_umem_num_pages(umem));
	if (region) {
		list_pages(region, umem);
		region->grant.iova = access & IB_ZERO_BASED ? 0 : iova;
		region->grant.length = length;
		if (swr_setting(&call->engine->port.settings, strict))
			region->grant.rkey_flip = RKEY_FLIP;
		region->grant.access = access & KNOWN_ACCESS;
	}
	return publish(pd, region, umem);
}

static struct ib_mr *reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova, int access,
				 SWR_REG_MR_UDATA)
{
	struct swr_call call = SWR_CALL(REG_MR, pd);
	int err = swr_call_fault(&call);

	return err ? ERR_PTR(err) : pin_user_mr(&call, pd, start, length, iova, access, udata);
}

/* Where the pages have to be pinned anew, the core swaps in the region that we return. */
static struct ib_mr *rereg_user_mr(struct ib_mr *ibmr, int flags, u64 start, u64 length, u64 iova,
				   int access, struct ib_pd *pd, struct ib_udata *udata)
{
	struct swr_call call = SWR_CALL(REREG_MR, pd);
	struct swr_ib_mr *mr = swr_ib_mr(ibmr);
	struct swr_region *region = mr->region;
	struct ib_mr *fresh;
	int err;

	if (!mr->umem || !swr_udata_fits(udata, 0, 0))
		return ERR_PTR(-EINVAL);
	if (!(flags & IB_MR_REREG_ACCESS))
		access = region->grant.access;
	if ((flags & ~IB_MR_REREG_SUPPORTED) || !access_is_supported(access))
		return ERR_PTR(-EOPNOTSUPP);
	err = swr_call_fault(&call);
	if (err)
		return ERR_PTR(err);

	if (!(flags & IB_MR_REREG_TRANS)) {
		if ((mr->umem->writable || !ib_access_writable(access)) &&
		    !((access ^ region->grant.access) & IB_ZERO_BASED))
			return ERR_PTR(swr_region_regrant(region, pd, access & KNOWN_ACCESS));
		/* The same addresses in another process are other memory. */
		if (mr->umem->owning_mm != current->mm)
			return ERR_PTR(-EPERM);
		start = mr->umem->address;
		length = mr->umem->length;
		iova = ibmr->iova;
	}

	if (atomic_read(&region->windows))
		return ERR_PTR(-EBUSY);
	fresh = pin_user_mr(&call, pd, start, length, iova, access, udata);
	if (!IS_ERR(fresh)) {
		fresh->iova = iova;
		fresh->length = length;
	}
	return fresh;
}

static struct ib_mr *alloc_mr(struct ib_pd *pd, enum ib_mr_type type, u32 max_pages)
{
	struct swr_call call = SWR_CALL(ALLOC_MR, pd);
	int err;

	if (type != IB_MR_TYPE_MEM_REG)
		return ERR_PTR(-EOPNOTSUPP);
	if (!swr_in_range(&call, "max_num_sg", max_pages, 1, SWR_MAX_FAST_PAGES))
		return ERR_PTR(-EINVAL);
	err = swr_call_fault(&call);
	if (err)
		return ERR_PTR(err);
	return publish(pd, swr_region_alloc(SWR_REGION_FAST, pd, max_pages), NULL);
}

static int stage_page(struct ib_mr *ibmr, u64 address)
{
	struct swr_region *region = swr_ib_mr(ibmr)->region;

	if (region->staged_count == region->max_pages)
		return -ENOMEM;
	region->staged.address[region->staged_count++] = (void *)(uintptr_t)address;
	return 0;
}

/* The pages are the caller's size, whatever the CPU's is. */
static int map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int count, unsigned int *offset)
{
	struct swr_region *region = swr_ib_mr(ibmr)->region;

	if (region->kind != SWR_REGION_FAST || !is_power_of_2(ibmr->page_size))
		return -EINVAL;

	region->staged_count = 0;
	region->staged.shift = ilog2(ibmr->page_size);
	return ib_sg_to_pages(ibmr, sg, count, offset, stage_page);
}

static int dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	struct swr_ib_mr *mr = swr_ib_mr(ibmr);
	int err = swr_region_unpublish(&swr_engine(ibmr->device)->keys, mr->region);

	if (err)
		return err;

	swr_region_free(mr->region);
	ib_umem_release(mr->umem);
	kfree(mr);
	return 0;
}

const struct ib_device_ops swr_mr_ops = {
	.alloc_mr = alloc_mr,
	.dereg_mr = dereg_mr,
	.get_dma_mr = get_dma_mr,
	.map_mr_sg = map_mr_sg,
	.reg_user_mr = reg_user_mr,
	.rereg_user_mr = rereg_user_mr,
};
