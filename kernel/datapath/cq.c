// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "datapath/cq.h"
#include "datapath/engine.h"

static_assert(sizeof(struct swr_cqe_extra) <= sizeof_field(struct swroce_cqe, reserved1));

static void call_handler(struct swr_cq *cq)
{
	if (cq->ibcq->comp_handler)
		cq->ibcq->comp_handler(cq->ibcq, cq->ibcq->cq_context);
}

/* A work item never runs twice at once, nor inside a verb, which kernel users rely on. */
static void run_handler(struct work_struct *work)
{
	/* Handlers expect an interrupt: a softirq that they raise runs on the way out. */
	local_bh_disable();
	call_handler(container_of(work, struct swr_cq, handler_work));
	local_bh_enable();
}

static void report_overrun(struct work_struct *work)
{
	struct ib_cq *ibcq = container_of(work, struct swr_cq, overrun_work)->ibcq;
	struct ib_event event = {
		.device = ibcq->device,
		.element.cq = ibcq,
		.event = IB_EVENT_CQ_ERR,
	};

	if (ibcq->event_handler)
		ibcq->event_handler(&event, ibcq->cq_context);
}

void swr_cq_init(struct swr_cq *cq, struct ib_cq *ibcq, const struct swr_ring *ring)
{
	spin_lock_init(&cq->lock);
	cq->ring = *ring;
	cq->ibcq = ibcq;
	INIT_WORK(&cq->handler_work, run_handler);
	INIT_WORK(&cq->overrun_work, report_overrun);
}

/* No QP uses @cq any more. */
void swr_cq_stop(struct swr_cq *cq)
{
	cancel_work_sync(&cq->handler_work);
	cancel_work_sync(&cq->overrun_work);
	swr_ring_set_flags(&cq->ring, SWROCE_RING_DEAD);
}

static void overrun(struct swr_cq *cq)
{
	swr_ring_set_flags(&cq->ring, SWROCE_RING_OVERRUN);
	queue_work(swr_wq, &cq->overrun_work);
}

/* An injected error, which is as bad as an overrun unless @fault is 0. With bottom halves off. */
void swr_cq_break(struct swr_cq *cq, u32 fault)
{
	spin_lock(&cq->lock);
	if (!fault) {
		queue_work(swr_wq, &cq->overrun_work);
	} else if (!cq->ring.flags) {
		WRITE_ONCE(cq->fault, fault);
		overrun(cq);
	}
	spin_unlock(&cq->lock);
}

/* Sets @index to the entry's. Returns false if the queue has overrun, which is for good. */
bool swr_cq_push(struct swr_cq *cq, struct swroce_cqe *cqe, u32 *index)
{
	struct swr_ring *ring = &cq->ring;
	bool healthy;

	if (cq->timestamps)
		cqe->timestamp = ktime_get_ns();

	spin_lock(&cq->lock);
	if (unlikely(swr_ring_used(ring) == ring->entries) && !ring->flags)
		overrun(cq);
	healthy = !ring->flags;
	if (likely(healthy)) {
		*(struct swroce_cqe *)swr_ring_slot(ring, ring->index) = *cqe;
		*index = ring->index;
		swr_ring_publish(ring, 1);
	}
	spin_unlock(&cq->lock);
	return healthy;
}

/* With bottom halves off. */
bool swr_cq_has_entries(struct swr_cq *cq)
{
	u32 used;

	spin_lock(&cq->lock);
	used = swr_ring_used(&cq->ring);
	spin_unlock(&cq->lock);
	return used;
}

/* Likewise. */
bool swr_cq_is_armed(struct swr_cq *cq)
{
	bool armed;

	spin_lock(&cq->lock);
	armed = READ_ONCE(cq->ring.shared->arm);
	spin_unlock(&cq->lock);
	return armed;
}

/* Sends the event if @cq is armed with any of @arm_mask. Once for a run of pushes. */
void swr_cq_notify(struct swr_cq *cq, u32 arm_mask)
{
	bool armed;

	spin_lock(&cq->lock);
	/* The consumer arms and then polls: it sees our entries, or we see it armed. */
	smp_mb();
	armed = (READ_ONCE(cq->ring.shared->arm) & arm_mask) && xchg(&cq->ring.shared->arm, 0);
	spin_unlock(&cq->lock);
	if (!armed)
		return;

	if (cq->kernel)
		queue_work_on(cpu_online(cq->cpu) ? cq->cpu : WORK_CPU_UNBOUND, swr_completion_wq,
			      &cq->handler_work);
	else
		call_handler(cq);
}

/* Entries to move in one go, with bottom halves off, while a queue is resized. */
#define MOVE_STEP 1024

/*
 * Moves the entries, unless there are more than @most, to the empty @ring and
 * switches to it. The consumer must keep still; producers need not.
 */
int swr_cq_move(struct swr_cq *cq, const struct swr_ring *ring, u32 most)
{
	struct swr_ring *from = &cq->ring, to = *ring;
	u32 next;

	spin_lock_bh(&cq->lock);
	for (next = from->index - swr_ring_used(from); next != from->index; next++) {
		if (to.index == most) {
			spin_unlock_bh(&cq->lock);
			return -EINVAL;
		}
		memcpy(swr_ring_slot(&to, to.index), swr_ring_slot(from, next), to.stride);
		swr_ring_publish(&to, 1);
		if (to.index % MOVE_STEP == 0) {
			spin_unlock_bh(&cq->lock);
			cond_resched();
			spin_lock_bh(&cq->lock);
		}
	}
	WRITE_ONCE(to.shared->arm, READ_ONCE(from->shared->arm));
	swr_ring_set_flags(&to, from->flags);
	*from = to;
	spin_unlock_bh(&cq->lock);
	return 0;
}
