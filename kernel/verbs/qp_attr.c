// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The state machine and the attributes of a QP. */
#include <linux/module.h>
#include <rdma/ib_mad.h>

#include "verbs/objects.h"
#include "wire/psn.h"

#define UNSUPPORTED (~IB_QP_ATTR_STANDARD_BITS | IB_QP_ALT_PATH | IB_QP_CAP)

/* IB_MTU_256 is 1. */
#define MTU_SHIFT_BIAS 7

SWR_SAME_VALUE(SWR_STATE_RESET, IB_QPS_RESET);
SWR_SAME_VALUE(SWR_STATE_INIT, IB_QPS_INIT);
SWR_SAME_VALUE(SWR_STATE_RTR, IB_QPS_RTR);
SWR_SAME_VALUE(SWR_STATE_RTS, IB_QPS_RTS);
SWR_SAME_VALUE(SWR_STATE_SQD, IB_QPS_SQD);
SWR_SAME_VALUE(SWR_STATE_SQE, IB_QPS_SQE);
SWR_SAME_VALUE(SWR_STATE_ERR, IB_QPS_ERR);

static bool values_are_valid(const struct swr_call *call, const struct ib_qp_attr *attr, int mask)
{
	const struct swr_device *dev = swr_engine_device(call->engine);
	const struct {
		const char *name;
		int bit;
		u32 value, least, most;
	} values[] = {
		{ "qp_state", IB_QP_STATE, attr->qp_state, IB_QPS_RESET, IB_QPS_ERR },
		{ "port_num", IB_QP_PORT, attr->port_num, SWR_PORT, SWR_PORT },
		{ "pkey_index", IB_QP_PKEY_INDEX, attr->pkey_index, 0, 0 },
		{ "path_mtu", IB_QP_PATH_MTU, attr->path_mtu, IB_MTU_256, IB_MTU_4096 },
		{ "dest_qp_num", IB_QP_DEST_QPN, attr->dest_qp_num, 0, SWR_QPN_MASK },
		{ "timeout", IB_QP_TIMEOUT, attr->timeout, 0, 31 },
		{ "min_rnr_timer", IB_QP_MIN_RNR_TIMER, attr->min_rnr_timer, 0, 31 },
		{ "retry_cnt", IB_QP_RETRY_CNT, attr->retry_cnt, 0, 7 },
		{ "rnr_retry", IB_QP_RNR_RETRY, attr->rnr_retry, 0, 7 },
		{ "max_rd_atomic", IB_QP_MAX_QP_RD_ATOMIC, attr->max_rd_atomic, 0,
		  dev->max_rd_atomic ?: SWR_MAX_RD_ATOMIC },
		{ "max_dest_rd_atomic", IB_QP_MAX_DEST_RD_ATOMIC, attr->max_dest_rd_atomic, 0,
		  dev->max_rd_atomic ?: SWR_MAX_RD_ATOMIC },
		{ "path_mig_state", IB_QP_PATH_MIG_STATE, attr->path_mig_state, IB_MIG_MIGRATED,
		  IB_MIG_MIGRATED },
	};

	for (size_t i = 0; i < ARRAY_SIZE(values); i++)
		if ((mask & values[i].bit) &&
		    !swr_in_range(call, values[i].name, values[i].value, values[i].least,
				  values[i].most))
			return false;
	return true;
}

static void set_attributes(struct swr_conn *conn, const struct ib_qp_attr *from, int mask)
{
	struct swr_attr *to = swr_conn_attr(conn);

	if (mask & IB_QP_ACCESS_FLAGS)
		to->access = from->qp_access_flags;
	if (mask & IB_QP_QKEY)
		to->qkey = from->qkey;
	if (mask & IB_QP_DEST_QPN)
		to->dest_qpn = from->dest_qp_num;
	if (mask & IB_QP_PATH_MTU)
		to->mtu_shift = from->path_mtu + MTU_SHIFT_BIAS;
	if (mask & IB_QP_TIMEOUT)
		to->timeout = from->timeout;
	if (mask & IB_QP_RETRY_CNT)
		to->retry_cnt = from->retry_cnt;
	if (mask & IB_QP_RNR_RETRY)
		to->rnr_retry = from->rnr_retry;
	if (mask & IB_QP_MIN_RNR_TIMER)
		to->min_rnr_timer = from->min_rnr_timer;
	if (mask & IB_QP_MAX_QP_RD_ATOMIC)
		to->max_rd_atomic = from->max_rd_atomic;
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC)
		to->max_dest_rd_atomic = from->max_dest_rd_atomic;
	if (mask & IB_QP_SQ_PSN)
		swr_conn_set_send_psn(conn, from->sq_psn & SWR_PSN_MASK);
	if (mask & IB_QP_RQ_PSN)
		swr_conn_set_recv_psn(conn, from->rq_psn & SWR_PSN_MASK);
}

static void set_peer(struct swr_ib_qp *qp, const struct rdma_ah_attr *attr, struct swr_av *av,
		     struct swr_peer **peer)
{
	av->src_port = rdma_get_udp_sport(av->flow_label, qp->ibqp.qp_num,
					  swr_conn_attr(swr_qp_conn(qp->qp))->dest_qpn);
	swr_qp_set_peer(qp->qp, av, peer);
	qp->ah_attr = *attr;
	qp->ah_attr.grh.sgid_attr = NULL;
}

/*
 * Unloading would take the device from under a mounted file system or the like.
 * So a kernel user's QP holds the module from its first peer until it is destroyed.
 */
static bool hold_module(struct swr_ib_qp *qp)
{
	if (!qp->qp->sq.limits.kernel || qp->holds_module)
		return true;
	qp->holds_module = try_module_get(THIS_MODULE);
	return qp->holds_module;
}

/* The core keeps its table to itself, so we try what one attribute more or less would do. */
static int refuse_transition(const struct swr_call *call, enum ib_qp_type type,
			     enum ib_qp_state from, enum ib_qp_state to, int mask)
{
	struct swr_cause cause = SWR_CAUSE(BAD_TRANSITION, .value = from, .limit = to);

	for (int bit = 1; bit & IB_QP_ATTR_STANDARD_BITS; bit <<= 1) {
		if (!ib_modify_qp_is_ok(from, to, type, mask ^ bit))
			continue;
		cause = mask & bit ? SWR_CAUSE(EXTRA_ATTRIBUTE) : SWR_CAUSE(MISSING_ATTRIBUTE);
		cause.value = bit;
		cause.limit = to;
	}
	return swr_refuse(call, -EINVAL, &cause);
}

/* Under the QP's lock, because an error can change the state at any time. */
static int transition(const struct swr_call *call, struct swr_ib_qp *qp,
		      const struct ib_qp_attr *attr, int mask, struct swr_av *av,
		      struct swr_peer **peer)
{
	struct swr_conn *conn = swr_qp_conn(qp->qp);
	struct swr_attr *current_attr = swr_conn_attr(conn);
	enum ib_qp_state from = (enum ib_qp_state)swr_conn_state(conn);
	enum ib_qp_state to = mask & IB_QP_STATE ? attr->qp_state : from;

	if ((mask & IB_QP_CUR_STATE) && attr->cur_qp_state != from)
		return swr_refuse(call, -EINVAL, &SWR_CAUSE(WRONG_STATE, .value = from));
	if (!ib_modify_qp_is_ok(from, to, qp->ibqp.qp_type, mask))
		return refuse_transition(call, qp->ibqp.qp_type, from, to, mask);
	if ((mask & IB_QP_AV) && !hold_module(qp))
		return -ENODEV;

	set_attributes(conn, attr, mask);
	if (mask & IB_QP_AV)
		set_peer(qp, &attr->ah_attr, av, peer);
	/* A longer datagram would fail a receive of QP1, which nobody posts again. */
	if (qp->qp->type == SWR_QP_UD)
		current_attr->mtu_shift = ilog2(qp->ibqp.qp_type == IB_QPT_GSI ? IB_MGMT_MAD_SIZE :
										 SWR_MAX_MTU);
	if (from == IB_QPS_RTS && to == IB_QPS_SQD)
		current_attr->notify_drained = (mask & IB_QP_EN_SQD_ASYNC_NOTIFY) &&
					       attr->en_sqd_async_notify;

	if (to == IB_QPS_RESET) {
		swr_qp_reset(qp->qp);
		swr_producer_reset(&qp->sq);
	} else {
		swr_conn_set_state(conn, (enum swr_state)to);
	}
	return 0;
}

static int modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata)
{
	struct swr_call call = swr_call_on_qp(ibqp, SWROCE_VERB_MODIFY_QP);
	struct swr_peers *peers = &swr_engine(ibqp->device)->peers;
	struct swr_ib_qp *qp = swr_ib_qp(ibqp);
	struct swr_peer *peer = NULL;
	struct swr_av av;
	int err;

	if (mask & UNSUPPORTED)
		return -EOPNOTSUPP;
	if (!swr_udata_fits(udata, 0, 0) || !values_are_valid(&call, attr, mask))
		return -EINVAL;
	/* The core warns if it cannot drain a QP. */
	if (udata || !(mask & IB_QP_STATE) || attr->qp_state != IB_QPS_ERR) {
		err = swr_call_fault(&call);
		if (err)
			return err;
	}
	if (mask & IB_QP_AV) {
		err = swr_av_from_attr(&call, &av, &attr->ah_attr, qp->qp->netns);
		if (err)
			return err;
		peer = swr_peer_get(peers, &av);
		if (!peer)
			return -ENOMEM;
	}

	/* What was posted before this call starts under the old state. */
	swr_qp_catch_up(qp->qp);
	swr_qp_lock(qp->qp);
	err = transition(&call, qp, attr, mask, &av, &peer);
	swr_qp_unlock(qp->qp);
	swr_peer_put(peers, peer);
	return err;
}

static void get_attributes(const struct swr_ib_qp *qp, struct ib_qp_attr *attr)
{
	struct swr_conn *conn = swr_qp_conn(qp->qp);
	enum ib_qp_state state = (enum ib_qp_state)swr_conn_state(conn);
	const struct swr_attr *from = swr_conn_attr(conn);
	struct swr_conn_info info;

	swr_conn_query(conn, &info);
	*attr = (struct ib_qp_attr){
		.qp_state = state,
		.cur_qp_state = state,
		.sq_draining = info.draining,
		.path_mtu = from->mtu_shift ? from->mtu_shift - MTU_SHIFT_BIAS : IB_MTU_256,
		.qkey = from->qkey,
		.sq_psn = info.send_psn,
		.rq_psn = info.recv_psn,
		.dest_qp_num = from->dest_qpn,
		.qp_access_flags = from->access,
		.cap = qp->cap,
		.ah_attr = qp->ah_attr,
		.max_rd_atomic = from->max_rd_atomic,
		.max_dest_rd_atomic = from->max_dest_rd_atomic,
		.min_rnr_timer = from->min_rnr_timer,
		.port_num = SWR_PORT,
		.timeout = from->timeout,
		.retry_cnt = from->retry_cnt,
		.rnr_retry = from->rnr_retry,
	};
}

static int query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		    struct ib_qp_init_attr *init)
{
	struct swr_ib_qp *qp = swr_ib_qp(ibqp);

	spin_lock_bh(&qp->qp->lock);
	get_attributes(qp, attr);
	spin_unlock_bh(&qp->qp->lock);

	*init = (struct ib_qp_init_attr){
		.qp_context = ibqp->qp_context,
		.send_cq = ibqp->send_cq,
		.recv_cq = ibqp->recv_cq,
		.srq = ibqp->srq,
		.cap = qp->cap,
		.sq_sig_type = qp->qp->sq.limits.signal_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR,
		.qp_type = ibqp->qp_type,
		.port_num = SWR_PORT,
	};
	return 0;
}

const struct ib_device_ops swr_qp_attr_ops = {
	.modify_qp = modify_qp,
	.query_qp = query_qp,
};
