// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Memory regions. The device has no DMA of its own, so the "DMA addresses"
 * that kernel users hand us are kernel virtual addresses.
 */
#include <rdma/ib_umem.h>

#include "charged.h"
#include "compat/compat.h"
#include "mem/paging.h"
#include "verbs/objects.h"

/* No memory of ours is known to persist. */
#define KNOWN_ACCESS (SWR_ACCESS_LOCAL_WRITE | SWR_ACCESS_MW_BIND | SWR_ACCESS_ZERO_BASED |	\
		      (SWR_ACCESS_REMOTE & ~SWR_ACCESS_FLUSH_PERSISTENT))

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
	return !(access & ~(KNOWN_ACCESS | IB_ACCESS_ON_DEMAND | IB_ACCESS_HUGETLB |
			    IB_ACCESS_OPTIONAL));
}

static void free_region(struct swr_region *region)
{
	if (region->pages.paging)
		swr_paging_put(region->pages.paging);
	else
		swr_region_free(region);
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
			free_region(region);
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

static struct swr_region *alloc_user_region(struct ib_pd *pd, size_t pages, u64 iova, u64 length,
					    int access)
{
	struct swr_region *region = swr_region_alloc(SWR_REGION_USER, pd, pages);

	if (!region)
		return NULL;
	region->grant.iova = access & IB_ZERO_BASED ? 0 : iova;
	region->grant.length = length;
	region->grant.access = access & KNOWN_ACCESS;
	if (swr_setting(&swr_engine(pd->device)->port.settings, strict))
		region->grant.rkey_flip = RKEY_FLIP;
	return region;
}

/* A program's region of @bytes, which the caller keeps mapped in the kernel. */
struct ib_mr *swr_mr_of_bytes(struct ib_pd *pd, void *bytes, u64 iova, u64 length, int access)
{
	struct swr_region *region;
	struct ib_mr *ibmr;

	if (!access_is_supported(access) || (access & IB_ACCESS_ON_DEMAND))
		return ERR_PTR(-EOPNOTSUPP);
	region = alloc_user_region(pd, 1, iova, length, access);
	if (region) {
		region->pages.address[0] = bytes;
		region->pages.shift = SWR_ONE_PAGE_SHIFT;
	}

	ibmr = publish(pd, region, NULL);
	if (!IS_ERR(ibmr)) {
		ibmr->iova = iova;
		ibmr->length = length;
	}
	return ibmr;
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
				 u64 length, u64 iova, int access)
{
	/* Pins the pages, and charges them to RLIMIT_MEMLOCK. */
	struct ib_umem *umem = ib_umem_get_va(pd->device, start, length, access);
	struct swr_region *region;

	if (IS_ERR(umem))
		return ERR_PTR(refuse_pages(call, PTR_ERR(umem), start, length, access));

	region = alloc_user_region(pd, ib_umem_num_pages(umem), iova, length, access);
	if (region)
		list_pages(region, umem);
	return publish(pd, region, umem);
}

/* An implicit region is one of all addresses, and needs nothing of its own. */
static struct ib_mr *watch_user_mr(const struct swr_call *call, struct ib_pd *pd, u64 start,
				   u64 length, u64 iova, int access)
{
	struct swr_region *region;
	int err;

	if (!swr_in_range(call, "length", length, 1, -start ?: U64_MAX))
		return ERR_PTR(-EINVAL);
	region = alloc_user_region(pd, 0, iova, length, access);
	if (!region)
		return ERR_PTR(-ENOMEM);

	WRITE_ONCE(swr_ib_pd(pd)->on_demand, true);
	err = swr_paging_start(region, start, length);
	if (!err)
		return publish(pd, region, NULL);
	swr_region_free(region);
	return ERR_PTR(err == -EFAULT ? refuse_pages(call, err, start, length, access) : err);
}

static struct ib_mr *new_user_mr(const struct swr_call *call, struct ib_pd *pd, u64 start,
				 u64 length, u64 iova, int access, struct ib_udata *udata)
{
	if (!access_is_supported(access))
		return ERR_PTR(-EOPNOTSUPP);
	if (!swr_udata_fits(udata, 0, 0) ||
	    !swr_in_range(call, "length", length, 1, -iova ?: U64_MAX))
		return ERR_PTR(-EINVAL);
	if (access & IB_ACCESS_ON_DEMAND)
		return watch_user_mr(call, pd, start, length, iova, access);
	return pin_user_mr(call, pd, start, length, iova, access);
}

static struct ib_mr *reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova, int access,
				 SWR_REG_MR_UDATA)
{
	struct swr_call call = SWR_CALL(REG_MR, pd);
	int err = swr_call_fault(&call);

	return err ? ERR_PTR(err) : new_user_mr(&call, pd, start, length, iova, access, udata);
}

static int access_of(const struct swr_region *region)
{
	return region->grant.access | (region->pages.paging ? IB_ACCESS_ON_DEMAND : 0);
}

static bool pages_allow(const struct swr_ib_mr *mr, int access)
{
	if ((access ^ access_of(mr->region)) & (IB_ZERO_BASED | IB_ACCESS_ON_DEMAND))
		return false;
	return !mr->umem || mr->umem->writable || !ib_access_writable(access);
}

/* Where the pages will not do, the core swaps in the region that we return. */
static struct ib_mr *rereg_user_mr(struct ib_mr *ibmr, int flags, u64 start, u64 length, u64 iova,
				   int access, struct ib_pd *pd, struct ib_udata *udata)
{
	struct swr_call call = SWR_CALL(REREG_MR, pd);
	struct swr_ib_mr *mr = swr_ib_mr(ibmr);
	struct swr_region *region = mr->region;
	struct swr_paging *paging = region->pages.paging;
	struct ib_mr *fresh;
	int err;

	if ((!mr->umem && !paging) || !swr_udata_fits(udata, 0, 0))
		return ERR_PTR(-EINVAL);
	if (!(flags & IB_MR_REREG_ACCESS))
		access = access_of(region);
	if ((flags & ~IB_MR_REREG_SUPPORTED) || !access_is_supported(access))
		return ERR_PTR(-EOPNOTSUPP);
	err = swr_call_fault(&call);
	if (err)
		return ERR_PTR(err);

	if (!(flags & IB_MR_REREG_TRANS)) {
		if (paging)
			WRITE_ONCE(swr_ib_pd(pd)->on_demand, true);
		if (pages_allow(mr, access))
			return ERR_PTR(swr_region_regrant(region, pd, access & KNOWN_ACCESS));
		/* The same addresses in another process are other memory. */
		if ((paging ? paging->notifier.mm : mr->umem->owning_mm) != current->mm)
			return ERR_PTR(-EPERM);
		start = paging ? region->pages.offset : mr->umem->address;
		length = region->grant.length;
		iova = ibmr->iova;
	}

	if (atomic_read(&region->windows))
		return ERR_PTR(-EBUSY);
	fresh = new_user_mr(&call, pd, start, length, iova, access, udata);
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

	free_region(mr->region);
	ib_umem_release(mr->umem);
	if (mr->dmabuf)
		swr_dmabuf_release(mr->dmabuf, mr->vaddr);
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
