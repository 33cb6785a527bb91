// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The one system call of the data path. It names the QP by number, because a
 * handle costs two lookups and four atomic operations, and RCU is enough here.
 */
#include <rdma/uverbs_ioctl.h>
#include <rdma/uverbs_std_types.h>

#include "verbs/objects.h"

#define UVERBS_MODULE_NAME swroce
#include <rdma/uverbs_named_ioctl.h>

static int UVERBS_HANDLER(SWROCE_METHOD_QP_DOORBELL)(struct uverbs_attr_bundle *attrs)
{
	struct ib_ucontext *context = ib_uverbs_get_ucontext(attrs);
	const struct uverbs_attr *qpn = uverbs_attr_get(attrs, SWROCE_ATTR_QP_DOORBELL_QPN);
	struct swr_qp *qp = NULL;
	bool rung;

	if (IS_ERR(context))
		return PTR_ERR(context);

	rcu_read_lock();
	if (qpn->ptr_attr.data <= SWR_QPN_MASK)
		qp = swr_qp_find(swr_engine(context->device), qpn->ptr_attr.data);
	/* The worker tells whose QP it is. */
	rung = qp && qp->worker == &swr_context(context)->worker && swr_qp_doorbell(qp);
	rcu_read_unlock();
	return rung ? 0 : -ENOENT;
}

DECLARE_UVERBS_NAMED_METHOD(SWROCE_METHOD_QP_DOORBELL,
			    UVERBS_ATTR_CONST_IN(SWROCE_ATTR_QP_DOORBELL_QPN, u32,
						 UA_MANDATORY));

ADD_UVERBS_METHODS(doorbell, UVERBS_OBJECT_QP, &UVERBS_METHOD(SWROCE_METHOD_QP_DOORBELL));

const struct uapi_definition swr_doorbell_defs[] = {
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_QP, &doorbell),
	{},
};
