/* SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR Linux-OpenIB) */
/*
 * The ABI between the swroce module and its libibverbs provider: the driver
 * data of the uverbs commands, and the rings that both sides map.
 *
 * Everything is in host byte order unless its type says otherwise. Reserved
 * fields and undefined flags must be zero, and the kernel refuses the rest.
 */
#ifndef SWROCE_ABI_H
#define SWROCE_ABI_H

#include <linux/types.h>
#include <rdma/swroce-why.h>

#define SWROCE_ABI_VERSION	1

/* "SW", far above enum rdma_driver_id. The RDMA core only compares it. */
#define SWROCE_DRIVER_ID	0x5357

#define SWROCE_MAX_SGE		32
#define SWROCE_MAX_INLINE	1024
#define SWROCE_MAX_MSG_SIZE	0x80000000U

/*
 * A ring is this header and then a power of two of equal entries. @tail and
 * @head count entries for ever and wrap at 2^32, so entry n lies in slot
 * n & (entries - 1). Each word has one writer and a cache line of its own,
 * and is stored with release and loaded with acquire ordering.
 *
 * To post to a send or receive ring: check @flags for DEAD and CLOSED, check
 * that tail - head < entries, write the entries, store @tail, issue a full
 * barrier, and ring the doorbell if @flags now has DOORBELL. The kernel
 * mirrors this when it stops watching: it sets DOORBELL, issues a full barrier
 * and reads @tail again. It advances @head before it publishes the completion
 * of an entry.
 *
 * To arm a completion ring: OR a SWROCE_ARM_* bit into @arm atomically, with a
 * full barrier. The kernel clears @arm when it sends the event.
 */
struct swroce_ring {
	__u32 tail;		/* written by the producer */
	__u32 reserved0[15];
	__u32 head;		/* written by the consumer */
	__u32 reported;		/* see SWROCE_RING_STRICT */
	__u32 reserved1[14];
	__u32 flags;		/* SWROCE_RING_*, written by the kernel */
	__u32 reserved2[15];
	__u32 arm;		/* SWROCE_ARM_*, completion rings only */
	__u32 reserved3[15];
};

enum {
	/* The kernel will not look at this ring again unless it is told to. */
	SWROCE_RING_DOORBELL	= 1 << 0,
	/* The state of the QP allows no post to this ring. */
	SWROCE_RING_CLOSED	= 1 << 1,
	/* The object is gone, for instance with its device. */
	SWROCE_RING_DEAD	= 1 << 2,
	/* A completion found the ring full. No more will come. */
	SWROCE_RING_OVERRUN	= 1 << 3,
	/*
	 * The kernel will look at this send ring in a moment. Ring the doorbell
	 * before waiting for the completion of what was posted under this flag.
	 */
	SWROCE_RING_LINGER	= 1 << 4,
	/*
	 * A slot of this send ring is free only once a completion for it, or for a
	 * later one, has been polled. Read @reported, which is just past the latest
	 * entry that had a completion, and then look for the QP's oldest completion
	 * with SWROCE_CQE_HOLDS_SLOTS. Its @first_slot, or with none @reported,
	 * takes the place of @head. A ring has this flag all its life, or never.
	 */
	SWROCE_RING_STRICT	= 1 << 5,
	/* A fault may be due. Post only if SWROCE_METHOD_QP_ASK succeeds. */
	SWROCE_RING_ASK		= 1 << 6,
};

enum {
	SWROCE_ARM_SOLICITED	= 1 << 0,
	SWROCE_ARM_NEXT		= 1 << 1,
};

/*
 * Where a ring lies. Rings are carved from arenas, and a provider maps each
 * arena once, whole and shared, from the uverbs file. An arena lives as long
 * as any of its rings; after that its @mmap_offset may be used again, but its
 * @arena_id never is.
 */
struct swroce_ring_info {
	__aligned_u64 arena_id;
	__aligned_u64 mmap_offset;
	__aligned_u64 mmap_size;
	__u32 offset;		/* of the header, within the arena */
	__u32 entries;		/* 0: there is no such ring */
	__u32 stride;		/* bytes from one entry to the next */
	__u32 reserved;
};

/* The same layout as struct ibv_sge. */
struct swroce_sge {
	__aligned_u64 addr;
	__u32 length;
	__u32 lkey;
};

/* The values are those of enum ibv_wr_opcode. */
enum swroce_wr_opcode {
	SWROCE_WR_WRITE		= 0,
	SWROCE_WR_WRITE_IMM	= 1,
	SWROCE_WR_SEND		= 2,
	SWROCE_WR_SEND_IMM	= 3,
	SWROCE_WR_READ		= 4,
	SWROCE_WR_CMP_SWAP	= 5,
	SWROCE_WR_FETCH_ADD	= 6,
	SWROCE_WR_LOCAL_INV	= 7,
	SWROCE_WR_BIND_MW	= 8,
	SWROCE_WR_SEND_INV	= 9,
	SWROCE_WR_FLUSH		= 14,
	SWROCE_WR_ATOMIC_WRITE	= 15,
};

/* The values are those of enum ibv_send_flags. */
enum {
	SWROCE_SEND_FENCE	= 1 << 0,
	SWROCE_SEND_SIGNALED	= 1 << 1,
	SWROCE_SEND_SOLICITED	= 1 << 2,
	SWROCE_SEND_INLINE	= 1 << 3,
};

/*
 * An entry of a send ring. @count scatter entries follow it, or @count bytes
 * with SWROCE_SEND_INLINE. The kernel ignores the fields that @opcode and the
 * type of the QP do not use.
 */
struct swroce_send_wqe {
	__aligned_u64 wr_id;
	__u8 opcode;		/* enum swroce_wr_opcode */
	__u8 flags;		/* SWROCE_SEND_* */
	__u16 count;
	union {
		__be32 imm_data;
		__u32 invalidate_rkey;
	};
	union {
		/* WRITE, READ and the atomics; with XRC also the SENDs */
		struct {
			__aligned_u64 addr;
			__u32 rkey;
			union {
				__u32 reserved;
				__u32 srqn;	/* with XRC */
			};
			__aligned_u64 compare_add;
			__aligned_u64 swap;	/* or ATOMIC_WRITE's 8 bytes */
		} rdma;
		struct {
			__aligned_u64 addr;
			__u32 rkey;
			__u32 length;
			__u8 type;	/* enum ibv_placement_type bits */
			__u8 level;	/* enum ibv_selectivity_level */
		} flush;
		/* every send on a UD QP */
		struct {
			__aligned_u64 ah;	/* swroce_create_ah_resp.id */
			__u32 qpn;
			__u32 qkey;
		} ud;
		struct {
			__aligned_u64 addr;
			__aligned_u64 length;
			__u32 mr_lkey;
			__u32 mw_rkey;		/* the window's key now */
			__u32 new_rkey;
			__u32 access;		/* enum ibv_access_flags */
		} bind;
	};
};

/* An entry of a receive ring. @count scatter entries follow it. */
struct swroce_recv_wqe {
	__aligned_u64 wr_id;
	__u32 count;
	__u32 reserved;
};

/* The values are those of enum ibv_wc_status. */
enum swroce_wc_status {
	SWROCE_WC_SUCCESS		= 0,
	SWROCE_WC_LOC_LEN_ERR		= 1,
	SWROCE_WC_LOC_QP_OP_ERR		= 2,
	SWROCE_WC_LOC_PROT_ERR		= 4,
	SWROCE_WC_FLUSH_ERR		= 5,
	SWROCE_WC_MW_BIND_ERR		= 6,
	SWROCE_WC_BAD_RESP_ERR		= 7,
	SWROCE_WC_LOC_ACCESS_ERR	= 8,
	SWROCE_WC_REM_INV_REQ_ERR	= 9,
	SWROCE_WC_REM_ACCESS_ERR	= 10,
	SWROCE_WC_REM_OP_ERR		= 11,
	SWROCE_WC_RETRY_EXC_ERR		= 12,
	SWROCE_WC_RNR_RETRY_EXC_ERR	= 13,
};

/* The values are those of enum ibv_wc_opcode. */
enum swroce_wc_opcode {
	SWROCE_WC_SEND		= 0,
	SWROCE_WC_WRITE		= 1,
	SWROCE_WC_READ		= 2,
	SWROCE_WC_CMP_SWAP	= 3,
	SWROCE_WC_FETCH_ADD	= 4,
	SWROCE_WC_BIND_MW	= 5,
	SWROCE_WC_LOCAL_INV	= 6,
	SWROCE_WC_FLUSH		= 8,
	SWROCE_WC_ATOMIC_WRITE	= 9,
	SWROCE_WC_RECV		= 128,
	SWROCE_WC_RECV_WRITE_IMM = 129,
};

/* The values are those of enum ibv_wc_flags. */
enum {
	SWROCE_WC_GRH		= 1 << 0,
	SWROCE_WC_WITH_IMM	= 1 << 1,
	SWROCE_WC_WITH_INV	= 1 << 3,
};

/* What a UD receive came in. Programs read this from ibv_wc.sl. */
enum {
	SWROCE_NETWORK_ROCE_V1	= 0,
	SWROCE_NETWORK_IPV6	= 1,
	SWROCE_NETWORK_IPV4	= 2,
};

enum {
	SWROCE_CQE_HOLDS_SLOTS	= 1 << 0,
};

/* An entry of a completion ring. */
struct swroce_cqe {
	__aligned_u64 wr_id;
	__u32 byte_len;
	union {
		__be32 imm_data;
		__u32 invalidated_rkey;
	};
	__u32 qp_num;
	__u32 src_qp;
	__u8 status;		/* enum swroce_wc_status */
	__u8 opcode;		/* enum swroce_wc_opcode */
	__u8 flags;		/* SWROCE_WC_GRH, SWROCE_WC_WITH_* */
	__u8 network;		/* SWROCE_NETWORK_* with SWROCE_WC_GRH, else 0 */
	__u32 vendor_err;	/* enum swroce_reason */
	/* CLOCK_MONOTONIC in ns, with SWROCE_CQ_TIMESTAMP; else 0 */
	__aligned_u64 timestamp;
	__aligned_u64 reserved1[2];
	__u32 traits;		/* SWROCE_CQE_* */
	__u32 first_slot;	/* see SWROCE_RING_STRICT */
};

/* Driver data of the uverbs commands. A command not named here carries none. */

struct swroce_alloc_context_cmd {
	__u32 abi_version;	/* SWROCE_ABI_VERSION */
	__u32 reserved;
};

/*
 * The response to a query of the device. It is optional, and a provider that has no
 * room for it is not told of what it could not use: XRC.
 */
struct swroce_query_device_resp {
	__aligned_u64 reserved;
};

enum {
	SWROCE_CQ_TIMESTAMP	= 1 << 0,
};

struct swroce_create_cq_cmd {
	__u32 flags;		/* SWROCE_CQ_* */
	__u32 reserved;
};

/*
 * Also answers a resize, during which the provider must not poll: the kernel
 * moves the entries and @arm to the new ring and frees the old one.
 */
struct swroce_create_cq_resp {
	struct swroce_ring_info ring;
};

/*
 * Also answers a modify with IBV_SRQ_MAX_WR, during which the provider must
 * not post: the kernel moves the entries and frees the old ring.
 */
struct swroce_create_srq_resp {
	struct swroce_ring_info ring;
};

/* An XRC receive QP has no driver data. */
struct swroce_create_qp_resp {
	struct swroce_ring_info sq;
	struct swroce_ring_info rq;	/* none with an SRQ or XRC */
};

struct swroce_create_ah_resp {
	__u32 id;
	__u32 reserved;
};

/*
 * The doorbell is a method of UVERBS_OBJECT_QP in the driver's part of the
 * ioctl namespace. It makes the kernel look at both rings of the QP, and fails
 * with ENOENT if the context has no QP of that number.
 *
 * ASK names a QP in the same way, and SWROCE_VERB_POST_SEND or _POST_RECV. It
 * fails with the errno that an injected fault gives that post.
 */
enum {
	SWROCE_METHOD_QP_DOORBELL	= 1 << 12,
	SWROCE_METHOD_QP_ASK,
};

enum {
	SWROCE_ATTR_QP_DOORBELL_QPN	= 1 << 12,	/* a __u64 */
};

enum {
	SWROCE_ATTR_QP_ASK_QPN		= 1 << 12,	/* a __u64 */
	SWROCE_ATTR_QP_ASK_VERB,			/* a __u64 */
};

/*
 * A method of UVERBS_OBJECT_DEVICE, by which a provider has a failed verb
 * recorded for its caller. The module never sees those that the provider or the
 * RDMA core refuses. If it has just recorded this one itself, it adds nothing.
 */
enum {
	SWROCE_METHOD_DEVICE_REPORT	= 1 << 12,
};

enum {
	SWROCE_ATTR_DEVICE_REPORT_REFUSAL = 1 << 12,	/* a struct swroce_refusal */
};

/*
 * A method of UVERBS_OBJECT_DM, which tells where device memory lies. It is the
 * one entry of a ring whose header has no use, and as long as that ring's stride.
 */
enum {
	SWROCE_METHOD_DM_LOCATE		= 1 << 12,
};

enum {
	SWROCE_ATTR_DM_LOCATE_HANDLE	= 1 << 12,
	SWROCE_ATTR_DM_LOCATE_RING,			/* a struct swroce_ring_info */
};

/* See SWROCE_METHOD_DEVICE_REPORT. */
struct swroce_refusal {
	__u32 verb;		/* enum swroce_verb */
	__u32 reason;		/* enum swroce_reason */
	__u32 error;		/* an errno */
	__u32 qpn;		/* or 0 */
	__aligned_u64 value;	/* these two as the reason has them */
	__aligned_u64 limit;
	__u8 peer[16];		/* a GID, or zeros */
};

/* A wrong size makes the array's negative, in any dialect of C or C++. */
#define SWROCE_ABI_SIZE(type, size) \
	extern char type##_size_check[sizeof(struct type) == (size) ? 1 : -1]

SWROCE_ABI_SIZE(swroce_ring, 256);
SWROCE_ABI_SIZE(swroce_ring_info, 40);
SWROCE_ABI_SIZE(swroce_sge, 16);
SWROCE_ABI_SIZE(swroce_send_wqe, 48);
SWROCE_ABI_SIZE(swroce_recv_wqe, 16);
SWROCE_ABI_SIZE(swroce_cqe, 64);
SWROCE_ABI_SIZE(swroce_alloc_context_cmd, 8);
SWROCE_ABI_SIZE(swroce_query_device_resp, 8);
SWROCE_ABI_SIZE(swroce_create_cq_cmd, 8);
SWROCE_ABI_SIZE(swroce_create_cq_resp, 40);
SWROCE_ABI_SIZE(swroce_create_srq_resp, 40);
SWROCE_ABI_SIZE(swroce_create_qp_resp, 80);
SWROCE_ABI_SIZE(swroce_create_ah_resp, 8);
SWROCE_ABI_SIZE(swroce_refusal, 48);

#endif /* SWROCE_ABI_H */
