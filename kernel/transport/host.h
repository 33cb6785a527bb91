/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What the transport needs from its surroundings. datapath/ implements this
 * in the kernel and the simulator does outside it; the linker picks.
 */
#ifndef SWR_TRANSPORT_HOST_H
#define SWR_TRANSPORT_HOST_H

#include "counters.h"
#include "transport/burst.h"
#include "transport/conn.h"

enum swr_event {
	SWR_EVENT_ESTABLISHED,
	SWR_EVENT_DRAINED,
	SWR_EVENT_REQUEST_ERROR,
	SWR_EVENT_ACCESS_ERROR,
	SWR_EVENT_FATAL,
	SWR_EVENT_LAST_WQE,
	SWR_NR_EVENTS
};

/*
 * The send queue, counted from 0 at reset. The transport asks for entries in
 * order and gets NULL for one that has not been posted. An entry stays in
 * place until it is retired, oldest first, with @cqe if it is to be reported.
 */
struct swr_wqe *swr_host_send_wqe(struct swr_conn *conn, u32 index);
void swr_host_retire_send(struct swr_conn *conn, struct swroce_cqe *cqe);

/*
 * For XRC. Until the next call, or the end of the turn, receives come from the SRQ
 * @srqn and keys must be of its PD. Returns false if the QP's domain has no such SRQ.
 */
bool swr_host_select(struct swr_conn *conn, u32 srqn);

/* The receive queue. The transport holds at most one entry at a time. */
const struct swr_rqe *swr_host_take_recv(struct swr_conn *conn);
void swr_host_complete_recv(struct swr_conn *conn, struct swroce_cqe *cqe, bool solicited);

/*
 * Returns how many packets of @burst were taken; those are sent or lost. If
 * that is not all, the host has either set burst->status or will run the
 * connection again when it has room. A host that knows it will take no more
 * for a while calls swr_burst_cut() first. A CNP goes at once or not at all.
 */
u32 swr_host_send(struct swr_conn *conn, struct swr_burst *burst);

/* Whether the latest request, or reply, has yet to leave this host, so that a resend is no use. */
bool swr_host_is_queued(struct swr_conn *conn, enum swr_side side);

/*
 * About the requests that had been sent when a turn last had timers_started:
 * when they left the host's queues, if they had to wait there; @now if they are
 * still waiting; and otherwise 0. With @blocked, also about a request that
 * swr_host_send() has refused. A queue that has stopped for good is a dead
 * link, so the host then answers 0.
 */
u64 swr_host_queued_until(struct swr_conn *conn, u64 now, bool blocked);

/* Whether the peer is on this host, with no network in between. */
bool swr_host_is_local(struct swr_conn *conn);

/* What the device's QPs with this peer share. */
struct swr_start *swr_host_lock_start(struct swr_conn *conn);
void swr_host_unlock_start(struct swr_conn *conn);

/* The requests in flight will go again, and the network is not to blame. */
void swr_host_excuse_path(struct swr_conn *conn);

/* Later packets should take another path, if the network has several. */
void swr_host_change_path(struct swr_conn *conn);

/*
 * The payload of the packet being received. swr_host_verify() checks the ICRC.
 * swr_host_place() copies a @verified payload, last bytes last. Any other it
 * checks as it copies, and a wrong ICRC gives SWR_TRY_LATER and garbage in @to.
 * swr_host_place_grh() writes the network header in its 40 byte form and sets
 * what @cqe says about it.
 */
bool swr_host_verify(struct swr_conn *conn, const struct swr_pkt *pkt);
enum swr_outcome swr_host_place(struct swr_conn *conn, const struct swr_pkt *pkt,
				const struct swr_span *to, bool verified);
enum swr_outcome swr_host_place_grh(struct swr_conn *conn, const struct swr_pkt *pkt,
				    const struct swr_span *to, struct swroce_cqe *cqe);

/*
 * The out-of-order queues, sorted by PSN. swr_host_ooo_add() keeps a copy of
 * the verified packet being received, unless it is out of room or has one with
 * that PSN. A queued packet can be given to swr_host_place().
 * swr_host_ooo_drop() drops those from @psn on, and before @end.
 */
bool swr_host_ooo_add(struct swr_conn *conn, enum swr_side side, const struct swr_pkt *pkt);
const struct swr_pkt *swr_host_ooo_first(struct swr_conn *conn, enum swr_side side);
void swr_host_ooo_drop(struct swr_conn *conn, enum swr_side side, u32 psn, u32 end);

/*
 * UC and UD keep their packets in the order of arrival while a page is absent.
 * swr_host_park() is like swr_host_ooo_add() for requests, but adds at the end.
 */
bool swr_host_park(struct swr_conn *conn, const struct swr_pkt *pkt);
void swr_host_unpark(struct swr_conn *conn);

/*
 * Registered memory; a bool tells whether the key allows it. swr_host_store() is
 * for bytes that @pkt has brought. swr_host_atomic() does the CMP_SWAP, FETCH_ADD
 * or ATOMIC_WRITE in @pkt, whose address is aligned. swr_host_flush() does a FLUSH.
 *
 * After a burst or a verified packet has met an absent page, the host calls
 * swr_conn_pages_arrived() and runs the connection when it is time to try again.
 */
bool swr_host_check(struct swr_conn *conn, const struct swroce_sge *range, u32 access);
enum swr_outcome swr_host_store(struct swr_conn *conn, const struct swr_pkt *pkt,
				const struct swr_span *to, const void *from, u32 len);
enum swr_outcome swr_host_atomic(struct swr_conn *conn, const struct swr_pkt *pkt, u64 *original);
bool swr_host_flush(struct swr_conn *conn, const struct swr_pkt *pkt);
bool swr_host_invalidate(struct swr_conn *conn, u32 rkey);

static inline u32 swr_flush_needs(const struct swr_pkt *pkt)
{
	return (pkt->flush & SWR_FLUSH_GLOBAL ? SWR_ACCESS_FLUSH_GLOBAL : 0) |
	       (pkt->flush & SWR_FLUSH_PERSISTENT ? SWR_ACCESS_FLUSH_PERSISTENT : 0);
}

/*
 * Why something is wrong. Whoever finds the cause says so: the transport with
 * swr_host_blame(), and the host whenever it denies a key, fails a local
 * operation or sets the status of a burst. A report of what it has done to a
 * request or a packet follows in the same turn. A receive that completes in
 * error in between gets its reason from that cause.
 *
 * swr_host_report_request() returns the reason for the completion, which the
 * host may know better. A request that has no status goes on.
 */
void swr_host_blame(struct swr_conn *conn, enum swroce_reason reason, u32 value, u32 limit);
enum swroce_reason swr_host_report_request(struct swr_conn *conn, const struct swr_wqe *wqe);
void swr_host_report_packet(struct swr_conn *conn, u8 opcode, u32 psn, bool fatal);

/* Does a bind, fast registration or local invalidate. Returns its status. */
enum swroce_wc_status swr_host_local_op(struct swr_conn *conn, const struct swr_wqe *wqe);

u64 swr_host_wall_time(struct swr_conn *conn, u64 now);
u32 swr_host_random(struct swr_conn *conn);
void swr_host_event(struct swr_conn *conn, enum swr_event event);
void swr_host_count(struct swr_conn *conn, enum swr_counter counter, u32 n);

#endif
