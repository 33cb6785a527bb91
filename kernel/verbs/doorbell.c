// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The one system call of the data path. */
#include <rdma/uverbs_ioctl.h>
#include <rdma/uverbs_std_types.h>

#include "verbs/objects.h"

#define UVERBS_MODULE_NAME swroce
#include <rdma/uverbs_named_ioctl.h>

static int UVERBS_HANDLER(SWROCE_METHOD_QP_DOORBELL)(struct uverbs_attr_bundle *attrs)
{
	struct ib_qp *ibqp = uverbs_attr_get_obj(attrs, SWROCE_ATTR_QP_DOORBELL_HANDLE);

	swr_qp_doorbell(swr_ib_qp(ibqp)->qp);
	return 0;
}

DECLARE_UVERBS_NAMED_METHOD(SWROCE_METHOD_QP_DOORBELL,
			    UVERBS_ATTR_IDR(SWROCE_ATTR_QP_DOORBELL_HANDLE, UVERBS_OBJECT_QP,
					    UVERBS_ACCESS_READ, UA_MANDATORY));

ADD_UVERBS_METHODS(doorbell, UVERBS_OBJECT_QP, &UVERBS_METHOD(SWROCE_METHOD_QP_DOORBELL));

const struct uapi_definition swr_doorbell_defs[] = {
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_QP, &doorbell),
	{},
};
