// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The calls that a provider makes of us, beyond the verbs. */
#include <rdma/uverbs_ioctl.h>
#include <rdma/uverbs_std_types.h>

#include "verbs/objects.h"

#define UVERBS_MODULE_NAME swroce
#include <rdma/uverbs_named_ioctl.h>

/*
 * Under RCU. A QP is named by number, because a handle costs two lookups and
 * four atomic operations. The worker tells whose it is.
 */
static __always_inline struct swr_qp *find_qp(struct ib_ucontext *context, u64 qpn)
{
	struct swr_qp *qp = NULL;

	if (qpn <= SWR_QPN_MASK)
		qp = swr_qp_find(swr_engine(context->device), qpn);
	return qp && qp->worker == &swr_context(context)->worker ? qp : NULL;
}

/* The one system call of the data path. */
static int UVERBS_HANDLER(SWROCE_METHOD_QP_DOORBELL)(struct uverbs_attr_bundle *attrs)
{
	struct ib_ucontext *context = ib_uverbs_get_ucontext(attrs);
	const struct uverbs_attr *qpn = uverbs_attr_get(attrs, SWROCE_ATTR_QP_DOORBELL_QPN);
	struct swr_qp *qp;
	bool rung;

	if (IS_ERR(context))
		return PTR_ERR(context);

	rcu_read_lock();
	qp = find_qp(context, qpn->ptr_attr.data);
	rung = qp && swr_qp_doorbell(qp);
	rcu_read_unlock();
	return rung ? 0 : -ENOENT;
}

static int UVERBS_HANDLER(SWROCE_METHOD_QP_ASK)(struct uverbs_attr_bundle *attrs)
{
	u64 verb = uverbs_attr_get(attrs, SWROCE_ATTR_QP_ASK_VERB)->ptr_attr.data;
	u64 qpn = uverbs_attr_get(attrs, SWROCE_ATTR_QP_ASK_QPN)->ptr_attr.data;
	struct ib_ucontext *context = ib_uverbs_get_ucontext(attrs);
	struct swr_call call;
	bool found;

	if (IS_ERR(context))
		return PTR_ERR(context);
	if (verb != SWROCE_VERB_POST_SEND && verb != SWROCE_VERB_POST_RECV)
		return -EINVAL;

	rcu_read_lock();
	found = find_qp(context, qpn);
	rcu_read_unlock();

	call = swr_call_on(context->device, NULL, verb);
	call.qpn = qpn;
	call.reported = true;
	return found ? swr_call_fault(&call) : -ENOENT;
}

/* A process can make one up, but only for itself. */
static int UVERBS_HANDLER(SWROCE_METHOD_DEVICE_REPORT)(struct uverbs_attr_bundle *attrs)
{
	struct ib_ucontext *context = ib_uverbs_get_ucontext(attrs);
	struct swroce_refusal refusal;
	struct in6_addr peer;
	struct swr_call call;
	int err;

	err = PTR_ERR_OR_ZERO(context) ?:
	      uverbs_copy_from(&refusal, attrs, SWROCE_ATTR_DEVICE_REPORT_REFUSAL);
	if (err)
		return err;
	if (!refusal.verb || refusal.verb > SWROCE_VERB_MAX || !refusal.reason ||
	    refusal.reason > SWROCE_REASON_MAX || !refusal.error || refusal.error > MAX_ERRNO ||
	    refusal.qpn > SWR_QPN_MASK)
		return -EINVAL;

	memcpy(&peer, refusal.peer, sizeof(peer));
	call = swr_call_on(context->device, NULL, refusal.verb);
	call.qpn = refusal.qpn;
	call.peer = &peer;
	call.reported = true;
	if (!swr_incident_claim(call.engine, call.verb))
		swr_refuse(&call, -refusal.error, &(struct swr_cause){
			.reason = refusal.reason,
			.value = refusal.value,
			.limit = refusal.limit,
		});
	return 0;
}

static int UVERBS_HANDLER(SWROCE_METHOD_DM_LOCATE)(struct uverbs_attr_bundle *attrs)
{
	struct ib_dm *ibdm = uverbs_attr_get_obj(attrs, SWROCE_ATTR_DM_LOCATE_HANDLE);
	struct swroce_ring_info info = swr_ring_describe(&swr_ib_dm(ibdm)->memory);

	return uverbs_copy_to(attrs, SWROCE_ATTR_DM_LOCATE_RING, &info, sizeof(info));
}

DECLARE_UVERBS_NAMED_METHOD(SWROCE_METHOD_QP_DOORBELL,
			    UVERBS_ATTR_CONST_IN(SWROCE_ATTR_QP_DOORBELL_QPN, u32,
						 UA_MANDATORY));

DECLARE_UVERBS_NAMED_METHOD(SWROCE_METHOD_QP_ASK,
			    UVERBS_ATTR_CONST_IN(SWROCE_ATTR_QP_ASK_QPN, u32, UA_MANDATORY),
			    UVERBS_ATTR_CONST_IN(SWROCE_ATTR_QP_ASK_VERB, u32, UA_MANDATORY));

DECLARE_UVERBS_NAMED_METHOD(SWROCE_METHOD_DEVICE_REPORT,
			    UVERBS_ATTR_PTR_IN(SWROCE_ATTR_DEVICE_REPORT_REFUSAL,
					       UVERBS_ATTR_STRUCT(struct swroce_refusal, peer),
					       UA_MANDATORY));

DECLARE_UVERBS_NAMED_METHOD(SWROCE_METHOD_DM_LOCATE,
			    UVERBS_ATTR_IDR(SWROCE_ATTR_DM_LOCATE_HANDLE, UVERBS_OBJECT_DM,
					    UVERBS_ACCESS_READ, UA_MANDATORY),
			    UVERBS_ATTR_PTR_OUT(SWROCE_ATTR_DM_LOCATE_RING,
						UVERBS_ATTR_TYPE(struct swroce_ring_info),
						UA_MANDATORY));

ADD_UVERBS_METHODS(dm_methods, UVERBS_OBJECT_DM, &UVERBS_METHOD(SWROCE_METHOD_DM_LOCATE));
ADD_UVERBS_METHODS(qp_methods, UVERBS_OBJECT_QP, &UVERBS_METHOD(SWROCE_METHOD_QP_DOORBELL),
		   &UVERBS_METHOD(SWROCE_METHOD_QP_ASK));
ADD_UVERBS_METHODS(device_methods, UVERBS_OBJECT_DEVICE,
		   &UVERBS_METHOD(SWROCE_METHOD_DEVICE_REPORT));

const struct uapi_definition swr_methods[] = {
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_DM, &dm_methods),
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_QP, &qp_methods),
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_DEVICE, &device_methods),
	{},
};
