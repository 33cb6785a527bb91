/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A kernel user of the two devices of the default guest. Whatever it makes ends with the case. */
#ifndef SWR_KUNIT_ULP_H
#define SWR_KUNIT_ULP_H

#include <linux/delay.h>
#include <rdma/ib_verbs.h>

#include "common.h"

#define BUFFER_SIZE	SZ_512K
#define DEPTH		64
#define FIRST_PSN	0xfffffe
#define QKEY		0x1234
#define GRH_SIZE	40
#define READ_WRITE	(IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE)

/* Only turns a hang into a failure. */
#define PATIENCE_MS 20000

#define EVENTUALLY(test, condition) do {						\
	unsigned long deadline = jiffies + msecs_to_jiffies(PATIENCE_MS);		\
											\
	while (!(condition)) {								\
		KUNIT_ASSERT_TRUE_MSG(test, time_is_after_jiffies(deadline), #condition);	\
		usleep_range(200, 1000);						\
	}										\
} while (0)

/* A case may replace the PD, CQ and SRQ before it makes the QP. */
struct end {
	struct kunit *test;
	struct ib_device *device;
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct ib_srq *srq;
	struct ib_qp *qp;
	struct ib_qp_cap cap;
	union ib_gid gid;
	u8 gid_index;
	u8 number;
	u8 *buffer;		/* aligned to its size */
	u8 *model;		/* what it should hold */
	unsigned long events;	/* by enum ib_event_type */
};

struct ends {
	struct end a;
	struct end b;
};

int ulp_init(struct kunit *test);
void ulp_use_address(struct end *end, bool ipv6);
struct ib_pd *ulp_pd(struct end *end, u32 flags);
struct ib_cq *ulp_cq(struct end *end, ib_comp_handler handler, void *context, u32 vector);
struct ib_mr *ulp_mr(struct end *end, u32 max_pages);
struct ib_ah *ulp_ah(struct end *end, const struct end *to);
void ulp_event(struct ib_event *event, void *end);

void ulp_make_qp(struct end *end, enum ib_qp_type type);
void ulp_destroy_qp(struct end *end);
void ulp_start_qp(struct end *end, const struct end *peer, u32 peer_qpn);
void ulp_connect(struct end *a, struct end *b, enum ib_qp_type type);

void ulp_post_recv(struct end *end, u64 id, u32 offset, u32 length);
struct ib_wc ulp_wait(struct end *end, enum ib_wc_status status);
struct ib_wc ulp_run(struct end *end, struct ib_send_wr *wr, enum ib_wc_status status);
void ulp_send(struct end *end, u32 offset, u32 length);
struct ib_wc ulp_rdma(struct end *end, enum ib_wr_opcode opcode, struct ib_sge local, u64 addr,
		      u32 rkey, enum ib_wc_status status);
void ulp_register(struct end *end, struct ib_mr *mr, int access);
struct ib_mr *ulp_expose(struct end *end, u32 offset, u32 length, int access);
void ulp_check_buffer(struct end *end);

static inline struct end *end_a(struct kunit *test)
{
	return &((struct ends *)test->priv)->a;
}

static inline struct end *end_b(struct kunit *test)
{
	return &((struct ends *)test->priv)->b;
}

static inline u64 ulp_address(const struct end *end, u32 offset)
{
	return ib_dma_map_single(end->device, end->buffer + offset, 1, DMA_BIDIRECTIONAL);
}

static inline struct ib_sge ulp_sge(const struct end *end, u32 offset, u32 length)
{
	return (struct ib_sge){ ulp_address(end, offset), length, end->pd->local_dma_lkey };
}

/* Notes that these bytes should have been copied. */
static inline void ulp_copied(struct end *to, u32 to_offset, const struct end *from, u32 offset,
			      u32 length)
{
	memcpy(to->model + to_offset, from->model + offset, length);
}

#endif
