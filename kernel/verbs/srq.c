// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Shared receive queues. */
#include "verbs/objects.h"

static void deliver_event(struct ib_srq *ibsrq, enum ib_event_type type)
{
	struct ib_event event = { .device = ibsrq->device, .element.srq = ibsrq, .event = type };

	if (ibsrq->event_handler)
		ibsrq->event_handler(&event, ibsrq->srq_context);
}

static void report_limit(struct work_struct *work)
{
	deliver_event(&container_of(work, struct swr_ib_srq, limit_work)->ibsrq,
		      IB_EVENT_SRQ_LIMIT_REACHED);
}

static void report_error(struct work_struct *work)
{
	deliver_event(&container_of(work, struct swr_ib_srq, error_work)->ibsrq, IB_EVENT_SRQ_ERR);
}

static int alloc_ring(const struct swr_call *call, struct swr_ring_memory *memory, u32 max_wr,
		      u32 max_sge, struct ib_udata *udata)
{
	if (!swr_in_range(call, "max_wr", max_wr, 1, SWR_MAX_WR) ||
	    !swr_in_range(call, "max_sge", max_sge, 0, SWROCE_MAX_SGE))
		return -EINVAL;
	return swr_ring_offer(memory, udata, max_wr, swr_recv_stride(max_sge));
}

static int publish(struct swr_ib_srq *srq, const struct ib_srq_init_attr *init)
{
	int err;

	srq->xrc.domain = init->ext.xrc.xrcd;
	srq->xrc.rq = &srq->rq;
	srq->xrc.cq = &swr_ib_cq(init->ext.cq)->cq;
	err = swr_table_insert(&swr_engine(srq->ibsrq.device)->srqs, &srq->xrc.entry);
	srq->ibsrq.ext.xrc.srq_num = srq->xrc.entry.id;
	return err;
}

static void free_srq(struct swr_ib_srq *srq)
{
	swr_ring_set_flags(&srq->rq.ring, SWROCE_RING_DEAD);
	swr_ring_free(&srq->memory);
	atomic_inc(&swr_device(srq->ibsrq.device)->srq_room);
}

static int create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init, struct ib_udata *udata)
{
	struct swr_call call = SWR_CALL(CREATE_SRQ, ibsrq->pd);
	struct swr_device *dev = swr_device(ibsrq->device);
	struct swr_ib_srq *srq = swr_ib_srq(ibsrq);
	u32 max_sge = max(init->attr.max_sge, 1U);
	bool xrc = init->srq_type == IB_SRQT_XRC && udata;
	int err;

	if (init->srq_type != IB_SRQT_BASIC && !xrc)
		return -EOPNOTSUPP;
	if (!swr_udata_fits(udata, 0, sizeof(struct swroce_create_srq_resp)))
		return -EINVAL;
	if (!swr_take_room(&dev->srq_room))
		return -ENOMEM;
	err = swr_call_fault(&call) ?:
	      alloc_ring(&call, &srq->memory, init->attr.max_wr, max_sge, udata);
	if (err) {
		atomic_inc(&dev->srq_room);
		return err;
	}

	mutex_init(&srq->resize_lock);
	INIT_WORK(&srq->limit_work, report_limit);
	INIT_WORK(&srq->error_work, report_error);
	swr_producer_init(&srq->producer, &srq->memory.ring, max_sge);
	spin_lock_init(&srq->rq.lock);
	srq->rq.ring = srq->memory.ring;
	srq->rq.pd = ibsrq->pd;
	srq->rq.max_sge = max_sge;
	srq->rq.limit_work = &srq->limit_work;
	srq->rq.error_work = &srq->error_work;

	init->attr.max_wr = srq->memory.ring.entries;
	init->attr.max_sge = max_sge;
	err = xrc ? publish(srq, init) : 0;
	if (err)
		free_srq(srq);
	return err;
}

/* For user space only: a kernel user may be posting in an interrupt. */
static int resize(const struct swr_call *call, struct swr_ib_srq *srq, u32 max_wr,
		  struct ib_udata *udata)
{
	struct swr_ring_memory memory;
	int err;

	if (!udata)
		return -EOPNOTSUPP;
	if (!swr_udata_fits(udata, 0, sizeof(struct swroce_create_srq_resp)))
		return -EINVAL;
	err = alloc_ring(call, &memory, max_wr, srq->rq.max_sge, udata);
	if (err)
		return err;

	err = swr_rq_move(&srq->rq, &memory.ring);
	if (!err)
		swap(srq->memory, memory);
	swr_ring_free(&memory);
	return err;
}

static int modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr, enum ib_srq_attr_mask mask,
		      struct ib_udata *udata)
{
	struct swr_call call = SWR_CALL(MODIFY_SRQ, ibsrq->pd);
	struct swr_ib_srq *srq = swr_ib_srq(ibsrq);
	int err;

	if (mask & ~(IB_SRQ_MAX_WR | IB_SRQ_LIMIT))
		return -EOPNOTSUPP;
	err = swr_call_fault(&call);
	if (err)
		return err;

	mutex_lock(&srq->resize_lock);
	if ((mask & IB_SRQ_LIMIT) &&
	    !swr_in_range(&call, "srq_limit", attr->srq_limit, 0,
			  mask & IB_SRQ_MAX_WR ? attr->max_wr : srq->memory.ring.entries))
		err = -EINVAL;
	if (!err && (mask & IB_SRQ_MAX_WR))
		err = resize(&call, srq, attr->max_wr, udata);
	if (!err && (mask & IB_SRQ_LIMIT)) {
		spin_lock_bh(&srq->rq.lock);
		srq->rq.limit = attr->srq_limit;
		spin_unlock_bh(&srq->rq.lock);
	}
	mutex_unlock(&srq->resize_lock);
	return err;
}

static int query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr)
{
	struct swr_rq *rq = &swr_ib_srq(ibsrq)->rq;

	spin_lock_bh(&rq->lock);
	attr->max_wr = rq->ring.entries;
	attr->max_sge = rq->max_sge;
	attr->srq_limit = rq->limit;
	spin_unlock_bh(&rq->lock);
	return 0;
}

static int destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata)
{
	struct swr_ib_srq *srq = swr_ib_srq(ibsrq);

	/* No QP holds one of XRC's. Any turn may have found it, and through it its CQ. */
	if (ibsrq->srq_type == IB_SRQT_XRC) {
		swr_table_remove(&swr_engine(ibsrq->device)->srqs, &srq->xrc.entry);
		synchronize_rcu_expedited();
	}
	cancel_work_sync(&srq->limit_work);
	cancel_work_sync(&srq->error_work);
	free_srq(srq);
	return 0;
}

const struct ib_device_ops swr_srq_ops = {
	.create_srq = create_srq,
	.destroy_srq = destroy_srq,
	.modify_srq = modify_srq,
	.query_srq = query_srq,

	INIT_RDMA_OBJ_SIZE(ib_srq, swr_ib_srq, ibsrq),
};
