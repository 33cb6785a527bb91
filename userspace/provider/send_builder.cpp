// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// ibv_wr_*(): build requests in place, and hand the kernel all of a batch or none of it.
#include "qp.h"
#include "send.h"
#include "wqe.h"

namespace swroce {
namespace {

// No AH has this id, so the kernel fails a datagram that was given no address.
constexpr uint64_t kNoAddress = UINT64_MAX;

void note(Batch& batch, int error) {
    if (!error) [[likely]]
        return;
    if (!batch.error) batch.error = error;
    batch.wqe = nullptr;
}

// Starts a request. Null if the batch has failed.
swroce_send_wqe* begin(ibv_qp_ex* ex, uint8_t opcode, uint32_t immediate = 0) {
    auto& qp = as<Qp>(ex);
    Batch& batch = qp.batch;

    if (!in_set(qp.sq.opcodes, opcode) || ex->wr_flags & ~kSendFlags) note(batch, EINVAL);
    if (qp.sq.ring.full_at(batch.tail)) note(batch, ENOMEM);
    if (batch.error) return nullptr;

    swroce_send_wqe& wqe = qp.sq.ring.at<swroce_send_wqe>(batch.tail++);
    wqe = {.wr_id = ex->wr_id,
           .opcode = opcode,
           .flags = static_cast<uint8_t>(ex->wr_flags & ~uint32_t{IBV_SEND_INLINE}),
           .imm_data = immediate};
    if (qp.ibv().qp_type == IBV_QPT_UD) wqe.ud.ah = kNoAddress;
    batch.wqe = &wqe;
    return &wqe;
}

// Applies `set`, which returns an errno, to the request that was begun last.
template <class Setter>
void amend(ibv_qp_ex* ex, Setter set) {
    auto& qp = as<Qp>(ex);

    note(qp.batch, qp.batch.wqe ? set(*qp.batch.wqe, qp) : EINVAL);
}

void begin_remote(swroce_send_wqe* wqe, uint32_t rkey, uint64_t address, uint64_t compare_add = 0,
                  uint64_t swap = 0) {
    if (wqe) wqe->rdma = {.addr = address, .rkey = rkey, .compare_add = compare_add, .swap = swap};
}

void set_sge_list(ibv_qp_ex* ex, size_t count, const ibv_sge* list) {
    amend(ex, [=](swroce_send_wqe& wqe, Qp& qp) {
        if (!in_set(kInlineOpcodes | kFetchOpcodes, wqe.opcode) || wqe.flags & SWROCE_SEND_INLINE)
            return EINVAL;
        return set_sges(wqe, list, count, qp.sq.max_sge);
    });
}

void set_inline_list(ibv_qp_ex* ex, size_t count, const ibv_data_buf* list) {
    amend(ex, [=](swroce_send_wqe& wqe, Qp& qp) {
        return set_inline(wqe, list, count, qp.sq.max_inline);
    });
}

void start(ibv_qp_ex* ex) {
    auto& qp = as<Qp>(ex);

    qp.sq.lock.lock();
    qp.batch = {.tail = qp.sq.ring.tail(), .error = qp.sq.ring.refusal(), .wqe = nullptr};
}

int complete(ibv_qp_ex* ex) {
    auto& qp = as<Qp>(ex);
    const int error = qp.batch.error;
    const uint32_t flags = qp.batch.wqe ? qp.sq.ring.produce(qp.batch.tail) : 0;

    qp.sq.lock.unlock();
    return flags ? qp.announce(flags) : report(error);
}

void install_operations(ibv_qp_ex& calls) {
    calls.wr_send = [](ibv_qp_ex* ex) { begin(ex, SWROCE_WR_SEND); };
    calls.wr_send_imm = [](ibv_qp_ex* ex, __be32 data) { begin(ex, SWROCE_WR_SEND_IMM, data); };
    calls.wr_send_inv = [](ibv_qp_ex* ex, uint32_t rkey) { begin(ex, SWROCE_WR_SEND_INV, rkey); };
    calls.wr_local_inv = [](ibv_qp_ex* ex, uint32_t rkey) { begin(ex, SWROCE_WR_LOCAL_INV, rkey); };
    calls.wr_rdma_read = [](ibv_qp_ex* ex, uint32_t rkey, uint64_t address) {
        begin_remote(begin(ex, SWROCE_WR_READ), rkey, address);
    };
    calls.wr_rdma_write = [](ibv_qp_ex* ex, uint32_t rkey, uint64_t address) {
        begin_remote(begin(ex, SWROCE_WR_WRITE), rkey, address);
    };
    calls.wr_rdma_write_imm = [](ibv_qp_ex* ex, uint32_t rkey, uint64_t address, __be32 data) {
        begin_remote(begin(ex, SWROCE_WR_WRITE_IMM, data), rkey, address);
    };
    calls.wr_atomic_fetch_add = [](ibv_qp_ex* ex, uint32_t rkey, uint64_t address, uint64_t add) {
        begin_remote(begin(ex, SWROCE_WR_FETCH_ADD), rkey, address, add);
    };
    calls.wr_atomic_cmp_swp = [](ibv_qp_ex* ex, uint32_t rkey, uint64_t address, uint64_t compare,
                                 uint64_t swap) {
        begin_remote(begin(ex, SWROCE_WR_CMP_SWAP), rkey, address, compare, swap);
    };
    calls.wr_bind_mw = [](ibv_qp_ex* ex, ibv_mw* mw, uint32_t rkey, const ibv_mw_bind_info* info) {
        if (auto* wqe = begin(ex, SWROCE_WR_BIND_MW))
            note(as<Qp>(ex).batch, set_bind(*wqe, mw, rkey, *info));
    };
    calls.wr_send_tso = [](ibv_qp_ex* ex, void*, uint16_t, uint16_t) {
        note(as<Qp>(ex).batch, EOPNOTSUPP);
    };
#ifdef HAVE_IBV_WR_ATOMIC_WRITE
    calls.wr_atomic_write = [](ibv_qp_ex* ex, uint32_t rkey, uint64_t address, const void* bytes) {
        uint64_t value = 0;

        memcpy(&value, bytes, sizeof(value));
        begin_remote(begin(ex, SWROCE_WR_ATOMIC_WRITE), rkey, address, 0, value);
    };
#endif
#ifdef HAVE_IBV_WR_FLUSH
    calls.wr_flush = [](ibv_qp_ex* ex, uint32_t rkey, uint64_t address, size_t length, uint8_t type,
                        uint8_t level) {
        if (length > UINT32_MAX) note(as<Qp>(ex).batch, EINVAL);
        if (auto* wqe = begin(ex, SWROCE_WR_FLUSH))
            wqe->flush = {.addr = address,
                          .rkey = rkey,
                          .length = static_cast<uint32_t>(length),
                          .type = type,
                          .level = level};
    };
#endif
}

void install_setters(ibv_qp_ex& calls) {
    calls.wr_set_sge_list = set_sge_list;
    calls.wr_set_sge = [](ibv_qp_ex* ex, uint32_t lkey, uint64_t address, uint32_t length) {
        const ibv_sge sge = {.addr = address, .length = length, .lkey = lkey};
        set_sge_list(ex, 1, &sge);
    };
    calls.wr_set_inline_data_list = set_inline_list;
    calls.wr_set_inline_data = [](ibv_qp_ex* ex, void* address, size_t length) {
        const ibv_data_buf buffer = {.addr = address, .length = length};
        set_inline_list(ex, 1, &buffer);
    };
    calls.wr_set_ud_addr = [](ibv_qp_ex* ex, ibv_ah* ah, uint32_t qpn, uint32_t qkey) {
        amend(ex, [=](swroce_send_wqe& wqe, Qp& qp) {
            return qp.ibv().qp_type == IBV_QPT_UD ? set_destination(wqe, ah, qpn, qkey) : EINVAL;
        });
    };
    calls.wr_set_xrc_srqn = [](ibv_qp_ex* ex, uint32_t) { note(as<Qp>(ex).batch, EOPNOTSUPP); };
}

}  // namespace

uint64_t wr_calls_for(uint32_t opcodes) {
    // Up to SEND with invalidate, each flag is the bit of its opcode.
    static_assert(IBV_QP_EX_WITH_RDMA_WRITE == opcode_set(SWROCE_WR_WRITE));
    static_assert(IBV_QP_EX_WITH_SEND_WITH_INV == opcode_set(SWROCE_WR_SEND_INV));
    uint64_t calls = opcodes & (2 * IBV_QP_EX_WITH_SEND_WITH_INV - 1);

#ifdef HAVE_IBV_WR_ATOMIC_WRITE
    if (in_set(opcodes, SWROCE_WR_ATOMIC_WRITE)) calls |= IBV_QP_EX_WITH_ATOMIC_WRITE;
#endif
#ifdef HAVE_IBV_WR_FLUSH
    if (in_set(opcodes, SWROCE_WR_FLUSH)) calls |= IBV_QP_EX_WITH_FLUSH;
#endif
    return calls;
}

void install_wr_calls(lib::Qp& qp) {
    qp.traits |= lib::Qp::kHasWrCalls;
    qp.ex.wr_start = start;
    qp.ex.wr_complete = complete;
    qp.ex.wr_abort = [](ibv_qp_ex* ex) { as<Qp>(ex).sq.lock.unlock(); };
    install_operations(qp.ex);
    install_setters(qp.ex);
}

}  // namespace swroce
