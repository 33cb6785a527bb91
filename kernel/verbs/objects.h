/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The RDMA core's objects as we extend them, where more than one file needs to know. */
#ifndef SWR_VERBS_OBJECTS_H
#define SWR_VERBS_OBJECTS_H

#include "mem/region.h"
#include "sched/turn.h"
#include "verbs/arena.h"
#include "verbs/call.h"

struct swr_ib_ah {
	struct ib_ah ibah;
	struct swr_ah *ah;
	struct rdma_ah_attr attr;
};

struct swr_ib_cq {
	struct ib_cq ibcq;
	struct swr_cq cq;
	struct swr_ring_memory memory;
	struct mutex resize_lock;	/* @memory */
	spinlock_t poll_lock;		/* a kernel user's end of the ring */
};

struct swr_ib_dm {
	struct ib_dm ibdm;
	struct swr_ring_memory memory;
};

struct swr_ib_mr {
	struct ib_mr ibmr;
	struct swr_region *region;
	struct ib_umem *umem;		/* if its pages are pinned */
	struct dma_buf *dmabuf;		/* if it is of one, with its mapping */
	void *vaddr;
};

/* Its address is what regions and QPs compare. */
struct swr_ib_pd {
	struct ib_pd ibpd;
	bool on_demand;		/* it has had such a region */
};

/* A kernel user's end of a send or receive ring. */
struct swr_producer {
	spinlock_t lock;	/* the tail; taken with interrupts off */
	struct swr_ring ring;
	u32 max_sge;
	u32 first_slot;		/* if strict, none from here on was free when we last looked */
};

struct swr_ib_srq {
	struct ib_srq ibsrq;
	struct swr_rq rq;
	struct swr_xrc_srq xrc;
	struct swr_ring_memory memory;
	struct mutex resize_lock;	/* @memory */
	struct swr_producer producer;
	struct work_struct limit_work;
	struct work_struct error_work;
};

struct swr_ib_qp {
	struct ib_qp ibqp;
	struct swr_qp *qp;
	struct swr_ring_memory sq_memory;
	struct swr_ring_memory rq_memory;
	struct swr_producer sq;
	struct swr_producer rq;
	struct ib_qp_cap cap;
	struct rdma_ah_attr ah_attr;	/* these two under qp->lock */
	bool holds_module;		/* a kernel user has connected it */
};

/* Its receive QPs can outlive any context, so it is their worker. */
struct swr_ib_xrcd {
	struct ib_xrcd ibxrcd;
	struct swr_worker worker;
};

static inline struct swr_ib_ah *swr_ib_ah(struct ib_ah *ibah)
{
	return container_of(ibah, struct swr_ib_ah, ibah);
}

static inline struct swr_ib_cq *swr_ib_cq(struct ib_cq *ibcq)
{
	return container_of(ibcq, struct swr_ib_cq, ibcq);
}

static inline struct swr_ib_dm *swr_ib_dm(struct ib_dm *ibdm)
{
	return container_of(ibdm, struct swr_ib_dm, ibdm);
}

static inline struct swr_ib_mr *swr_ib_mr(struct ib_mr *ibmr)
{
	return container_of(ibmr, struct swr_ib_mr, ibmr);
}

static inline struct swr_ib_pd *swr_ib_pd(struct ib_pd *ibpd)
{
	return container_of(ibpd, struct swr_ib_pd, ibpd);
}

static inline struct swr_ib_srq *swr_ib_srq(struct ib_srq *ibsrq)
{
	return container_of(ibsrq, struct swr_ib_srq, ibsrq);
}

static inline struct swr_ib_qp *swr_ib_qp(struct ib_qp *ibqp)
{
	return container_of(ibqp, struct swr_ib_qp, ibqp);
}

static inline struct swr_ib_xrcd *swr_ib_xrcd(struct ib_xrcd *ibxrcd)
{
	return container_of(ibxrcd, struct swr_ib_xrcd, ibxrcd);
}

static inline u32 swr_recv_stride(u32 max_sge)
{
	return sizeof(struct swroce_recv_wqe) + max_sge * sizeof(struct swroce_sge);
}

u64 swr_caller_netns(struct ib_device *ibdev);
int swr_av_from_attr(struct swr_call *call, struct swr_av *av, const struct rdma_ah_attr *attr,
		     u64 netns);
struct ib_mr *swr_mr_of_bytes(struct ib_pd *pd, void *bytes, u64 iova, u64 length, int access);
void swr_dmabuf_release(struct dma_buf *dmabuf, void *vaddr);
u32 swr_cq_first_held_slot(struct swr_ib_cq *cq, const struct ib_qp *ibqp, u32 otherwise);
void swr_cq_forget_qp(struct swr_ib_cq *cq, struct ib_qp *ibqp, u32 last);
void swr_producer_init(struct swr_producer *producer, const struct swr_ring *ring, u32 max_sge);
void swr_producer_reset(struct swr_producer *producer);

#endif
