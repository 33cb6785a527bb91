// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* ibv_advise_mr(). The caller does the work itself, and so pays for it and can be killed. */
#include <linux/sched/signal.h>

#include "mem/lock.h"
#include "mem/paging.h"
#include "verbs/objects.h"

static int judge(const struct swr_region *region, const struct ib_pd *pd, const struct ib_sge *sge,
		 enum swr_fill how)
{
	switch (swr_grant_check(&region->grant, &(struct swr_subject){ pd }, sge->lkey, sge->addr,
				sge->length, how == SWR_FILL_WRITE ? SWR_ACCESS_LOCAL_WRITE : 0)) {
	case SWR_DONE:
		return region->pages.paging ? 0 : -EINVAL;
	case SWR_DENIED_RIGHTS:
		return -EPERM;
	case SWR_DENIED_RANGE:
		return -EFAULT;
	case SWR_DENIED_PD:
		/* Of another user's key, not even that it exists is told. */
		return uid_eq(region->user, current_euid()) ? -EPERM : -ENOENT;
	default:
		return -ENOENT;
	}
}

/* Returns with a reference, and the process's @address of the bytes. */
static struct swr_paging *hold(struct ib_pd *pd, const struct ib_sge *sge, enum swr_fill how,
			       unsigned long *address)
{
	struct swr_paging *paging = ERR_PTR(-ENOENT);
	struct swr_region *region;

	rcu_read_lock();
	local_bh_disable();
	region = swr_region_find(&swr_engine(pd->device)->keys, sge->lkey);
	if (region) {
		swr_region_read_lock(region);
		paging = ERR_PTR(judge(region, pd, sge, how)) ?: region->pages.paging;
		if (!IS_ERR(paging))
			kref_get(&paging->ref);
		*address = sge->addr - region->grant.iova + region->pages.offset;
		swr_region_read_unlock(region);
	}
	local_bh_enable();
	rcu_read_unlock();
	return paging;
}

static int fill(struct swr_paging *paging, unsigned long address, u32 length, enum swr_fill how)
{
	while (length) {
		long n = swr_paging_fill(paging, address, length, how);

		if (fatal_signal_pending(current))
			return -EINTR;
		if (n == -EFAULT && how == SWR_FILL_PRESENT)
			n = min_t(u32, length, PAGE_SIZE - offset_in_page(address));
		if (n < 0)
			return n;
		address += n;
		length -= n;
		cond_resched();
	}
	return 0;
}

static int advise_mr(struct ib_pd *pd, enum ib_uverbs_advise_mr_advice advice, u32 flags,
		     struct ib_sge *list, u32 count, struct uverbs_attr_bundle *attrs)
{
	static const enum swr_fill fills[] = {
		[IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH] = SWR_FILL_READ,
		[IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_WRITE] = SWR_FILL_WRITE,
		[IB_UVERBS_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT] = SWR_FILL_PRESENT,
	};
	struct swr_call call = SWR_CALL(ADVISE_MR, pd);
	int err;

	if (!SWR_HAS_PAGING || (u32)advice >= ARRAY_SIZE(fills))
		return -EOPNOTSUPP;

	for (err = swr_call_fault(&call); count && !err; count--, list++) {
		unsigned long address;
		struct swr_paging *paging = hold(pd, list, fills[advice], &address);

		if (IS_ERR(paging))
			return PTR_ERR(paging);
		err = fill(paging, address, list->length, fills[advice]);
		swr_paging_put(paging);
		/* Who does not ask to wait would not hear from an adapter how it went. */
		if (!(flags & IB_UVERBS_ADVISE_MR_FLAG_FLUSH) && err != -EINTR)
			err = 0;
	}
	return err;
}

const struct ib_device_ops swr_odp_ops = {
	.advise_mr = advise_mr,
};
