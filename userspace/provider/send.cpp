// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// ibv_post_send(): check each request, copy it into the ring, and ring at most one doorbell.
#include "send.h"

#include "qp.h"
#include "wqe.h"

namespace swroce {
namespace {

int set_payload(swroce_send_wqe& wqe, const ibv_send_wr& request, const SendQueue& sq) {
    const auto count = static_cast<uint32_t>(request.num_sge);

    if (!(request.send_flags & IBV_SEND_INLINE))
        return set_sges(wqe, request.sg_list, count, sq.max_sge);
    // Inline pieces take no scatter entries, so only the device's limit applies to their number.
    if (count > SWROCE_MAX_SGE) [[unlikely]]
        return EINVAL;
    return set_inline(wqe, request.sg_list, count, sq.max_inline);
}

int encode(swroce_send_wqe& wqe, const ibv_send_wr& request, Qp& qp) {
    const auto& wr = request.wr;

    wqe.wr_id = request.wr_id;
    wqe.opcode = static_cast<uint8_t>(request.opcode);
    wqe.flags = static_cast<uint8_t>(request.send_flags & ~uint32_t{IBV_SEND_INLINE});
    wqe.imm_data = request.imm_data;

    if (in_set(kWriteOpcodes | opcode_set(SWROCE_WR_READ), request.opcode)) {
        wqe.rdma.addr = wr.rdma.remote_addr;
        wqe.rdma.rkey = wr.rdma.rkey;
        wqe.rdma.srqn = request.qp_type.xrc.remote_srqn;
    } else if (in_set(kInlineOpcodes, request.opcode)) {
        if (qp.ibv().qp_type != IBV_QPT_UD)
            wqe.rdma.srqn = request.qp_type.xrc.remote_srqn;
        else if (set_destination(wqe, wr.ud.ah, wr.ud.remote_qpn, wr.ud.remote_qkey))
            return EINVAL;
    } else if (in_set(kFetchOpcodes, request.opcode)) {
        wqe.rdma = {.addr = wr.atomic.remote_addr,
                    .rkey = wr.atomic.rkey,
                    .srqn = request.qp_type.xrc.remote_srqn,
                    .compare_add = wr.atomic.compare_add,
                    .swap = wr.atomic.swap};
    } else {
        wqe.count = 0;
        if (request.opcode == IBV_WR_BIND_MW)
            return set_bind(wqe, request.bind_mw.mw, request.bind_mw.rkey,
                            request.bind_mw.bind_info);
        // ibv_send_wr has no fields for FLUSH and ATOMIC WRITE.
        return request.opcode == IBV_WR_LOCAL_INV ? 0 : EINVAL;
    }
    return set_payload(wqe, request, qp.sq);
}

// Why append() has found a request invalid.
[[gnu::cold, gnu::noinline]] int reject(Qp& qp, const ibv_send_wr& request) {
    const auto count = static_cast<uint32_t>(request.num_sge);
    const bool is_inline = request.send_flags & IBV_SEND_INLINE;
    const uint32_t most = is_inline ? SWROCE_MAX_SGE : qp.sq.max_sge;
    Cause cause;

    if (!in_set(qp.sq.opcodes, request.opcode))
        cause = {SWROCE_REASON_BAD_OPCODE, request.opcode};
    else if (qp.ibv().qp_type == IBV_QPT_UD && !request.wr.ud.ah)
        cause = {SWROCE_REASON_BAD_ADDRESS_HANDLE};
    else if (!in_set(kInlineOpcodes | kFetchOpcodes, request.opcode) ||
             request.send_flags & ~kSendFlags)
        cause = {SWROCE_REASON_MALFORMED_REQUEST};
    else if (count > most)
        cause = {SWROCE_REASON_TOO_MANY_SGES, count, most};
    else if (is_inline)
        cause = inline_cause(request.opcode, request.sg_list, count, qp.sq.max_inline);
    return qp.sq.poster.reject(cause);
}

int append(Qp& qp, uint32_t tail, const ibv_send_wr& request) {
    if (!in_set(qp.sq.opcodes, request.opcode) || request.send_flags & ~kSendFlags) [[unlikely]]
        return reject(qp, request);
    if (qp.sq.ring.full_at(tail) && find_slot(qp, tail)) [[unlikely]]
        return ENOMEM;
    if (encode(qp.sq.ring.at<swroce_send_wqe>(tail), request, qp)) [[unlikely]]
        return reject(qp, request);
    return 0;
}

}  // namespace

int post_send(ibv_qp* ibv, ibv_send_wr* request, ibv_send_wr** bad) {
    auto& qp = as<Qp>(ibv);
    ibv_send_wr* next = request;

    qp.sq.lock.lock();
    uint32_t tail = qp.sq.ring.tail();
    int error = qp.sq.poster.admit(qp.sq.ring);
    while (next && !error) {
        error = append(qp, tail, *next);
        if (error) [[unlikely]]
            break;
        tail++;
        next = next->next;
    }
    const uint32_t flags = next != request ? qp.sq.ring.produce(tail) : 0;
    qp.sq.lock.unlock();

    // A doorbell fails only once the QP is gone, and then none of the chain will run.
    if (qp.announce(flags)) [[unlikely]] {
        *bad = request;
        return errno;
    }
    if (error) [[unlikely]]
        *bad = next;
    return report(error);
}

}  // namespace swroce
