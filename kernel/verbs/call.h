/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A verb as it is being called: it may meet an injected fault, and a refusal says why. */
#ifndef SWR_VERBS_CALL_H
#define SWR_VERBS_CALL_H

#include "verbs/device.h"

struct swr_call {
	struct swr_engine *engine;
	const struct rdma_restrack_entry *res;	/* tells whose it is; if NULL, a process's */
	enum swroce_verb verb;
	u32 qpn;
	const struct in6_addr *peer;
	bool reported;		/* no report from the provider will follow a refusal */
};

/* @object is the PD that the verb is for, or else what it makes. */
#define SWR_CALL(name, object) ({							\
	typeof(object) object_ = (object);						\
											\
	swr_call_on(object_->device, &object_->res, SWROCE_VERB_##name);		\
})

static inline struct swr_call swr_call_on(struct ib_device *ibdev,
					  const struct rdma_restrack_entry *res,
					  enum swroce_verb verb)
{
	return (struct swr_call){ .engine = swr_engine(ibdev), .res = res, .verb = verb };
}

static inline struct swr_call swr_call_on_qp(struct ib_qp *ibqp, enum swroce_verb verb)
{
	struct swr_call call = swr_call_on(ibqp->device, ibqp->pd ? &ibqp->pd->res : NULL, verb);

	call.qpn = ibqp->qp_num;
	return call;
}

/* Any context, if the caller is a kernel user. */
int swr_call_fault(const struct swr_call *call);
int swr_refuse(const struct swr_call *call, int err, const struct swr_cause *cause);
bool swr_in_range(const struct swr_call *call, const char *field, u64 value, u64 least, u64 most);

#endif
