// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * What an RC responder sends: the replies to READs and atomics in the order of
 * their PSNs, then one ACK or NAK for everything else.
 */
#include "transport/parts.h"

/* Long enough for the requests that were sent with a READ to arrive. */
#define STRICT_HOLD_NS 200000ULL

/* Half of the shortest ACK timeout. A request that comes again sooner is a probe. */
#define SLOW_PAGE_NS 4000000ULL

static const u8 read_resp_operations[4] = {
	[0]		= SWR_OP_READ_RESP_MIDDLE,
	[SWR_FIRST]	= SWR_OP_READ_RESP_FIRST,
	[SWR_LAST]	= SWR_OP_READ_RESP_LAST,
	[SWR_ONLY]	= SWR_OP_READ_RESP_ONLY,
};

static const u8 atomic_operations[4] = { [SWR_ONLY] = SWR_OP_ATOMIC_ACK };
static const u8 ack_operations[4] = { [SWR_ONLY] = SWR_OP_ACK };

static struct swr_reply *reply_at(struct swr_responder *rsp, u32 index)
{
	return &rsp->replies[index % SWR_MAX_RD_ATOMIC];
}

/* The replies that the peer is sure to be waiting for. One that it asks for again may be over. */
u32 swr_reply_count_owed(struct swr_conn *conn)
{
	struct swr_responder *rsp = &conn->rsp;
	u32 owed = 0;

	for (u32 index = rsp->reply_next; index != rsp->reply_end; index++)
		owed += !reply_at(rsp, index)->answered && !reply_at(rsp, index)->repeated;
	return owed;
}

/* Forgets the oldest reply to make room. NULL if the peer has too many outstanding. */
struct swr_reply *swr_reply_claim(struct swr_conn *conn)
{
	struct swr_responder *rsp = &conn->rsp;
	struct swr_reply *reply = reply_at(rsp, rsp->reply_end);

	if (reply->pending && !reply->answered)
		return NULL;
	if (rsp->reply_end - rsp->reply_next == SWR_MAX_RD_ATOMIC)
		rsp->reply_next++;
	*reply = (struct swr_reply){};
	return reply;
}

/* Queues the claimed @reply as the answer to the request at the expected PSN. */
void swr_reply_queue(struct swr_conn *conn, struct swr_reply *reply, u8 kind)
{
	struct swr_responder *rsp = &conn->rsp;

	reply->kind = kind;
	reply->psn = rsp->psn;
	reply->psn_begin = rsp->psn;
	reply->psn_end = rsp->psn + swr_packet_count(reply->length, conn->attr.mtu_shift);
	reply->msn = rsp->msn;
	reply->pending = true;
	if (rsp->reply_next == rsp->reply_end)
		rsp->psn_fresh = rsp->psn;
	rsp->reply_end++;
}

/* A READ is executed again, as the duplicate asks, within the PSNs of the original. */
static struct swr_reply *aim_read(struct swr_conn *conn, struct swr_reply *reply,
				  const struct swr_pkt *pkt, u32 psn)
{
	u32 packets = swr_packet_count(pkt->dma_len, conn->attr.mtu_shift);

	if (pkt->dma_len > SWROCE_MAX_MSG_SIZE || !(conn->attr.access & SWR_ACCESS_REMOTE_READ) ||
	    packets > reply->psn_end - psn)
		return NULL;

	/* The peer wants a hole filled, and still counts on the rest of the reply. */
	if (reply->pending && packets < reply->psn_end - psn) {
		conn->rsp.patch = *reply;
		reply = &conn->rsp.patch;
	}
	reply->va = pkt->va;
	reply->rkey = pkt->rkey;
	reply->srqn = conn->attr.xrc ? pkt->srqn : 0;
	reply->length = pkt->dma_len;
	reply->psn = psn;
	return reply;
}

/* Answers a duplicate. One that we have forgotten is older than any the peer waits for. */
void swr_reply_again(struct swr_conn *conn, const struct swr_pkt *pkt, u32 psn)
{
	struct swr_responder *rsp = &conn->rsp;
	u32 age;

	/* The peer has run out of patience while the very packet waits in our own qdisc. */
	if (psn == rsp->psn_replied && swr_host_is_queued(conn, SWR_RESPONSES))
		return;

	for (age = 1; age <= SWR_MAX_RD_ATOMIC; age++) {
		struct swr_reply *reply = reply_at(rsp, rsp->reply_end - age);

		if (psn - reply->psn_begin >= reply->psn_end - reply->psn_begin)
			continue;
		if (reply->kind != pkt->op.kind)
			return;
		reply->repeated = true;
		if (reply->kind == SWR_KIND_READ)
			reply = aim_read(conn, reply, pkt, psn);
		if (!reply)
			return;

		reply->sent = 0;
		reply->pending = true;
		if (age > rsp->reply_end - rsp->reply_next)
			rsp->reply_next = rsp->reply_end - age;
		return;
	}
}

static bool send_ack(struct swr_conn *conn, u8 syndrome, u32 psn)
{
	struct swr_burst burst __uninitialized;

	swr_burst_init(&burst, conn, SWR_BURST_ACK, ack_operations, psn);
	burst.pkt.syndrome = syndrome;
	burst.pkt.msn = conn->rsp.msn;
	return swr_host_send(conn, &burst);
}

static void fail(struct swr_conn *conn, enum swr_verdict verdict)
{
	/* The other failures have been reported in a receive's completion. */
	if (verdict == SWR_INVALID)
		swr_host_event(conn, SWR_EVENT_REQUEST_ERROR);
	else if (verdict == SWR_DENIED)
		swr_host_event(conn, SWR_EVENT_ACCESS_ERROR);
	swr_conn_fail(conn, SWR_STATE_ERR);
}

/*
 * The key of a READ no longer holds. For a replay that need not be the peer's
 * fault: the network may have repeated a request that is long complete. Then
 * the peer ignores the NAK, and the connection lives on.
 */
static bool deny_read(struct swr_conn *conn, struct swr_reply *reply)
{
	if (!send_ack(conn, SWR_NAK_ACCESS, reply->psn + reply->sent))
		return false;
	swr_host_report_packet(conn, SWR_OP_READ, reply->psn + reply->sent, !reply->answered);
	if (!reply->answered)
		fail(conn, SWR_DENIED);
	return reply->answered;
}

/*
 * The reply goes on by itself when its page is there. If that takes long, a peer
 * that asks again must hear of us before its retries run out.
 */
static bool await_page(struct swr_conn *conn, u64 now, const struct swr_reply *reply)
{
	struct swr_responder *rsp = &conn->rsp;
	u32 psn = reply->psn + reply->sent;

	if (rsp->psn_waiting != psn || !rsp->waiting_since) {
		rsp->psn_waiting = psn;
		rsp->waiting_since = now;
	}
	if (rsp->repeated_at == now && now - rsp->waiting_since >= SLOW_PAGE_NS)
		send_ack(conn, SWR_AETH_RNR | conn->attr.min_rnr_timer, psn);
	return false;
}

/* Sends @count more packets of @reply, or fewer. Returns the status of the burst. */
static __always_inline u8 send_part(struct swr_conn *conn, struct swr_turn *turn,
				    struct swr_reply *reply, u32 count)
{
	bool atomic = reply->kind == SWR_KIND_CMP_SWAP || reply->kind == SWR_KIND_FETCH_ADD;
	struct swroce_sge range = { reply->va, reply->length, reply->rkey };
	struct swr_burst burst __uninitialized;
	u32 psn = reply->psn + reply->sent, taken;

	swr_burst_init(&burst, conn, SWR_BURST_REPLY,
		       atomic ? atomic_operations : read_resp_operations, reply->psn);
	burst.pkt.syndrome = SWR_ACK_NO_CREDITS;
	burst.pkt.msn = reply->msn;
	burst.pkt.value = reply->va;
	burst.length = reply->length;
	burst.first = reply->sent;
	burst.count = count;
	burst.repeats = swr_before(psn, conn->rsp.psn_fresh);
	burst.source = (struct swr_span){
		.sge = &range,
		.count = 1,
		.offset = reply->sent << burst.mtu_shift,
		.access = SWR_ACCESS_REMOTE_READ,
	};

	taken = swr_host_send(conn, &burst);
	swr_rate_sent(conn, turn->now, &burst, taken);
	if (unlikely(reply->answered))
		swr_count_resent(conn, &burst, taken);
	if (taken) {
		conn->requests_first = true;
		conn->rsp.psn_replied = psn + taken - 1;
		if (swr_before(conn->rsp.psn_fresh, psn + taken))
			conn->rsp.psn_fresh = psn + taken;
	}
	reply->sent += taken;
	turn->replies -= taken;
	return burst.status;
}

/* Returns true when nothing more of @reply is to be sent. */
static bool send_reply(struct swr_conn *conn, struct swr_turn *turn, struct swr_reply *reply)
{
	u32 packets = swr_packet_count(reply->length, conn->attr.mtu_shift);

	if (unlikely(conn->attr.xrc) && reply->length && !swr_host_select(conn, reply->srqn)) {
		swr_host_blame(conn, SWROCE_REASON_UNKNOWN_SRQ, reply->srqn, 0);
		return deny_read(conn, reply);
	}

	while (reply->sent != packets) {
		u32 count = min(packets - reply->sent, turn->replies), end;
		u8 status;

		count = count ? swr_rate_allows(conn, turn->now, count) : 0;
		if (!count)
			return false;
		end = reply->sent + count;
		status = send_part(conn, turn, reply, count);
		if (unlikely(status))
			return status == SWR_BURST_ABSENT ? await_page(conn, turn->now, reply) :
							    deny_read(conn, reply);
		if (reply->sent != end)
			return false;
	}
	return true;
}

/*
 * A NAK names the first PSN that was not executed, and an ACK the last that was.
 * But never that of a READ or an atomic: rxe would take the ACK for its response,
 * which may be lost, and complete the request without a result.
 */
static u32 psn_of_ack(const struct swr_responder *rsp)
{
	if ((rsp->syndrome & SWR_AETH_TYPE) != SWR_AETH_ACK)
		return rsp->psn;
	return rsp->after_rd_atomic ? rsp->psn_duplicate : rsp->psn - 1;
}

/* A strict responder lets READs wait, so that they pile up and later requests overtake them. */
static noinline bool is_held(struct swr_responder *rsp, u64 now)
{
	if (rsp->reply_released == rsp->reply_end)
		return false;
	if (rsp->held_until == SWR_NEVER)
		rsp->held_until = now + STRICT_HOLD_NS;
	if (now < rsp->held_until)
		return true;

	rsp->held_until = SWR_NEVER;
	rsp->reply_released = rsp->reply_end;
	return false;
}

void swr_reply_run(struct swr_conn *conn, struct swr_turn *turn)
{
	struct swr_responder *rsp = &conn->rsp;

	if (unlikely(conn->attr.strict) && is_held(rsp, turn->now))
		return;
	if (unlikely(rsp->patch.pending)) {
		if (!send_reply(conn, turn, &rsp->patch))
			return;
		rsp->patch.pending = false;
	}
	for (; rsp->reply_next != rsp->reply_end; rsp->reply_next++) {
		struct swr_reply *reply = reply_at(rsp, rsp->reply_next);

		if (reply->pending && !send_reply(conn, turn, reply))
			return;
		reply->pending = false;
		reply->answered = true;
	}

	if (!rsp->ack_pending || !send_ack(conn, rsp->syndrome, psn_of_ack(rsp)))
		return;

	rsp->ack_pending = false;
	if (unlikely(rsp->failure))
		fail(conn, rsp->failure);
}
