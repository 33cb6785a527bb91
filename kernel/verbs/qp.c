// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Creating and destroying QPs. */
#include <linux/module.h>
#include <rdma/uverbs_ioctl.h>

#include "datapath/mcast.h"
#include "verbs/objects.h"

static bool has_own_receives(const struct ib_qp_init_attr *init)
{
	return !init->srq && init->qp_type != IB_QPT_XRC_INI;
}

static int check_request(struct ib_qp *ibqp, const struct ib_qp_init_attr *init,
			 struct ib_udata *udata)
{
	struct swr_call call = SWR_CALL(CREATE_QP, ibqp->pd);
	bool xrc = init->qp_type == IB_QPT_XRC_INI;
	const struct ib_qp_cap *cap = &init->cap;

	if (init->create_flags || init->rwq_ind_tbl || (xrc && !udata))
		return -EOPNOTSUPP;
	if (!swr_udata_fits(udata, 0, sizeof(struct swroce_create_qp_resp)) ||
	    !init->send_cq || (xrc ? !!init->srq : !init->recv_cq))
		return -EINVAL;
	if (!swr_in_range(&call, "max_send_wr", cap->max_send_wr, 0, SWR_MAX_WR) ||
	    !swr_in_range(&call, "max_send_sge", cap->max_send_sge, 0, SWROCE_MAX_SGE) ||
	    !swr_in_range(&call, "max_inline_data", cap->max_inline_data, 0, SWROCE_MAX_INLINE))
		return -EINVAL;
	if (has_own_receives(init) &&
	    (!swr_in_range(&call, "max_recv_wr", cap->max_recv_wr, 0, SWR_MAX_WR) ||
	     !swr_in_range(&call, "max_recv_sge", cap->max_recv_sge, 0, SWROCE_MAX_SGE)))
		return -EINVAL;
	return swr_call_fault(&call);
}

static int transport_of(enum ib_qp_type type)
{
	switch (type) {
	case IB_QPT_RC:
	case IB_QPT_XRC_INI:
		return SWR_QP_RC;
	case IB_QPT_UC:
		return SWR_QP_UC;
	case IB_QPT_UD:
	case IB_QPT_GSI:
		return SWR_QP_UD;
	default:
		return -EOPNOTSUPP;
	}
}

/* For the side that an XRC QP lacks. Nobody can post to it, so the data path finds it empty. */
static int alloc_idle_ring(struct swr_ring_memory *memory, struct swr_ring *ring)
{
	int err = swr_ring_alloc(memory, NULL, 1, sizeof(struct swroce_send_wqe));

	*ring = memory->ring;
	return err;
}

/* Fills in qp->cap and the rest of @config. The caller frees the rings in any case. */
static int alloc_rings(struct swr_ib_qp *qp, const struct ib_qp_init_attr *init,
		       struct swr_qp_config *config, struct ib_udata *udata)
{
	struct swr_send_limits *limits = &config->limits;
	u32 tail;
	int err;

	limits->max_sge = max(init->cap.max_send_sge, 1U);
	limits->max_inline = init->cap.max_inline_data;
	tail = swr_send_tail_size(limits);
	/* Inline bytes may use all the room that the scatter list has. */
	if (!config->strict)
		limits->max_inline = tail;
	err = swr_ring_alloc(&qp->sq_memory, udata, init->cap.max_send_wr,
			     sizeof(struct swroce_send_wqe) + tail);
	if (err)
		return err;

	config->sq = qp->sq_memory.ring;
	swr_producer_init(&qp->sq, &config->sq, limits->max_sge);
	qp->cap.max_send_wr = config->sq.entries;
	qp->cap.max_send_sge = limits->max_sge;
	qp->cap.max_inline_data = limits->max_inline;
	qp->cap.max_rdma_ctxs = init->cap.max_rdma_ctxs;
	if (init->srq) {
		config->srq = &swr_ib_srq(init->srq)->rq;
		return 0;
	}
	if (!has_own_receives(init))
		return alloc_idle_ring(&qp->rq_memory, &config->rq);

	config->max_recv_sge = max(init->cap.max_recv_sge, 1U);
	err = swr_ring_alloc(&qp->rq_memory, udata, init->cap.max_recv_wr,
			     swr_recv_stride(config->max_recv_sge));
	config->rq = qp->rq_memory.ring;
	swr_producer_init(&qp->rq, &config->rq, config->max_recv_sge);
	qp->cap.max_recv_wr = config->rq.entries;
	qp->cap.max_recv_sge = config->max_recv_sge;
	return err;
}

static int report_rings(const struct swr_ib_qp *qp, struct ib_udata *udata)
{
	struct swroce_create_qp_resp resp = {
		.sq = swr_ring_describe(&qp->sq_memory),
		.rq = swr_ring_describe(&qp->rq_memory),
	};

	return udata ? ib_copy_to_udata(udata, &resp, sizeof(resp)) : 0;
}

static void free_rings(struct swr_ib_qp *qp)
{
	swr_ring_free(&qp->sq_memory);
	swr_ring_free(&qp->rq_memory);
}

/* The core passes no PD, CQ or driver data for it, though only a program can ask for one. */
static int configure_target(struct swr_ib_qp *qp, const struct ib_qp_init_attr *init,
			    struct swr_qp_config *config)
{
	struct swr_call call = swr_call_on(qp->ibqp.device, NULL, SWROCE_VERB_CREATE_QP);
	static const bool never;
	int err;

	if (init->create_flags || init->rwq_ind_tbl || !init->xrcd)
		return -EOPNOTSUPP;
	config->worker = &swr_ib_xrcd(init->xrcd)->worker;
	config->domain = init->xrcd;
	config->on_demand = &never;
	config->type = SWR_QP_RC;
	config->xrc = true;
	config->owner = swr_owner_of(NULL);
	config->netns = swr_caller_netns(qp->ibqp.device);
	err = swr_call_fault(&call) ?: alloc_idle_ring(&qp->sq_memory, &config->sq);
	swr_producer_init(&qp->sq, &config->sq, 0);
	return err;
}

/* A UD QP has no peer that would tie it to one namespace. */
static u64 kernel_netns(const struct ib_qp *ibqp)
{
	if (ibqp->qp_type == IB_QPT_UD)
		return swr_net_id(swr_engine(ibqp->device)->port.net);
	return SWR_ANY_NETNS;
}

static int configure(struct swr_ib_qp *qp, const struct ib_qp_init_attr *init,
		     struct swr_qp_config *config, struct ib_udata *udata)
{
	struct swr_context *context = rdma_udata_to_drv_context(udata, struct swr_context,
								ibcontext);
	int type = transport_of(init->qp_type), err;

	err = type < 0 ? type : check_request(&qp->ibqp, init, udata);
	if (err)
		return err;

	config->worker = context ? &context->worker : NULL;
	config->pd = qp->ibqp.pd;
	config->on_demand = &swr_ib_pd(qp->ibqp.pd)->on_demand;
	config->type = type;
	config->xrc = init->qp_type == IB_QPT_XRC_INI;
	config->limits.opcodes = swr_send_opcodes(type, config->xrc, !udata);
	config->limits.kernel = !udata;
	config->limits.signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;
	config->send_cq = &swr_ib_cq(init->send_cq)->cq;
	config->recv_cq = config->xrc ? config->send_cq : &swr_ib_cq(init->recv_cq)->cq;
	config->owner = swr_owner_of(&qp->ibqp.pd->res);
	config->netns = context ? context->netns : kernel_netns(&qp->ibqp);
	return alloc_rings(qp, init, config, udata) ?: report_rings(qp, udata);
}

static int create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init, struct ib_udata *udata)
{
	struct swr_engine *engine = swr_engine(ibqp->device);
	struct swr_qp_config config = {
		.ibqp = ibqp,
		.gsi = init->qp_type == IB_QPT_GSI,
		.strict = init->qp_type != IB_QPT_GSI &&
			  swr_setting(&engine->port.settings, strict),
	};
	struct swr_ib_qp *qp = swr_ib_qp(ibqp);
	int err;

	err = init->qp_type == IB_QPT_XRC_TGT ? configure_target(qp, init, &config) :
						configure(qp, init, &config, udata);
	if (!err) {
		qp->qp = swr_qp_create(engine, &config);
		err = PTR_ERR_OR_ZERO(qp->qp);
	}
	if (err) {
		free_rings(qp);
		return err;
	}

	ibqp->qp_num = qp->qp->entry.id;
	init->cap = qp->cap;
	return 0;
}

static int destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct swr_ib_qp *qp = swr_ib_qp(ibqp);

	/* What was posted gets its chance, even if the worker has not had it yet. */
	swr_qp_catch_up(qp->qp);
	if (ibqp->qp_type == IB_QPT_UD)
		swr_group_detach_all(qp->qp);
	swr_qp_stop(qp->qp);

	if (qp->qp->sq.limits.kernel) {
		swr_cq_forget_qp(swr_ib_cq(ibqp->send_cq), ibqp, qp->qp->last_send_cqe);
		swr_cq_forget_qp(swr_ib_cq(ibqp->recv_cq), ibqp, qp->qp->last_recv_cqe);
	}
	swr_qp_free(qp->qp);
	free_rings(qp);
	/* We can still return safely: unloading waits for the device, and that for its users. */
	if (qp->holds_module)
		module_put(THIS_MODULE);
	return 0;
}

const struct ib_device_ops swr_qp_ops = {
	.create_qp = create_qp,
	.destroy_qp = destroy_qp,

	INIT_RDMA_OBJ_SIZE(ib_qp, swr_ib_qp, ibqp),
};
