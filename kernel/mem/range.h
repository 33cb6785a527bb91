/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The one check that stands between a key and the memory behind it. */
#ifndef SWR_MEM_RANGE_H
#define SWR_MEM_RANGE_H

#include "work.h"

/* What a key allows. */
struct swr_grant {
	u64 iova;
	u64 length;
	const void *pd;
	u32 key;
	u32 rkey_flip;		/* the bits in which a remote access's key differs from @key */
	u32 access;
	u32 qpn;		/* if not 0, the only QP that may use it */
	bool valid;
	bool remote_only;	/* a window's key is no lkey */
};

/* Who asks. */
struct swr_subject {
	const void *pd;
	u32 qpn;
};

/* No sum here can overflow, whatever the arguments. */
static inline enum swr_outcome swr_grant_check(const struct swr_grant *grant,
					       const struct swr_subject *who, u32 key, u64 addr,
					       u64 length, u32 access)
{
	u32 flip = access & SWR_ACCESS_REMOTE ? grant->rkey_flip : 0;

	if (unlikely(!grant->valid || (grant->key ^ flip) != key))
		return SWR_DENIED_KEY;
	if (unlikely(grant->pd != who->pd))
		return SWR_DENIED_PD;
	if (unlikely(grant->qpn && grant->qpn != who->qpn))
		return SWR_DENIED_QP;
	if (unlikely((access & ~grant->access) ||
		     (grant->remote_only && !(access & SWR_ACCESS_REMOTE))))
		return SWR_DENIED_RIGHTS;
	if (unlikely(addr < grant->iova || length > grant->length ||
		     addr - grant->iova > grant->length - length))
		return SWR_DENIED_RANGE;
	return SWR_DONE;
}

static inline bool swr_grant_allows(const struct swr_grant *grant, const struct swr_subject *who,
				    u32 key, u64 addr, u64 length, u32 access)
{
	return swr_grant_check(grant, who, key, addr, length, access) == SWR_DONE;
}

#endif
