// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// ibv_wr_*(): build requests in place, and hand the kernel all of a batch or none of it.
#include "qp.h"
#include "send.h"
#include "wqe.h"

namespace swroce {
namespace {

// No AH has this id, so the kernel fails a datagram that was given no address.
constexpr uint64_t kNoAddress = UINT64_MAX;

// Only a batch's first error counts.
[[gnu::cold]] void reject(Qp& qp, const Cause& cause = {}) {
    if (!qp.batch.error) qp.batch.error = qp.sq.poster.reject(cause);
    qp.batch.wqe = nullptr;
}

[[gnu::cold]] void unsupported(ibv_qp_ex* ex) {
    Batch& batch = as<Qp>(ex).batch;

    if (!batch.error) batch.error = EOPNOTSUPP;
    batch.wqe = nullptr;
}

// Starts a request. Null if the batch has failed.
swroce_send_wqe* begin(ibv_qp_ex* ex, uint8_t opcode, uint32_t immediate = 0) {
    auto& qp = as<Qp>(ex);
    Batch& batch = qp.batch;

    if (!in_set(qp.sq.opcodes, opcode)) reject(qp, {SWROCE_REASON_BAD_OPCODE, opcode});
    if (ex->wr_flags & ~kSendFlags) reject(qp);
    if (qp.sq.ring.full_at(batch.tail) && !batch.error) batch.error = find_slot(qp, batch.tail);
    if (batch.error) return batch.wqe = nullptr;

    swroce_send_wqe& wqe = qp.sq.ring.at<swroce_send_wqe>(batch.tail++);
    wqe = {.wr_id = ex->wr_id,
           .opcode = opcode,
           .flags = static_cast<uint8_t>(ex->wr_flags & ~uint32_t{IBV_SEND_INLINE}),
           .imm_data = immediate};
    if (qp.ibv().qp_type == IBV_QPT_UD) wqe.ud.ah = kNoAddress;
    batch.wqe = &wqe;
    return &wqe;
}

void begin_remote(swroce_send_wqe* wqe, uint32_t rkey, uint64_t address, uint64_t compare_add = 0,
                  uint64_t swap = 0) {
    if (wqe) wqe->rdma = {.addr = address, .rkey = rkey, .compare_add = compare_add, .swap = swap};
}

// These four add to the request that was begun last.
void set_sge_list(ibv_qp_ex* ex, size_t count, const ibv_sge* list) {
    auto& qp = as<Qp>(ex);
    swroce_send_wqe* wqe = qp.batch.wqe;

    if (!wqe || !in_set(kInlineOpcodes | kFetchOpcodes, wqe->opcode) ||
        wqe->flags & SWROCE_SEND_INLINE)
        reject(qp);
    else if (set_sges(*wqe, list, count, qp.sq.max_sge))
        reject(qp, {SWROCE_REASON_TOO_MANY_SGES, count, qp.sq.max_sge});
}

void set_inline_list(ibv_qp_ex* ex, size_t count, const ibv_data_buf* list) {
    auto& qp = as<Qp>(ex);
    swroce_send_wqe* wqe = qp.batch.wqe;

    if (!wqe)
        reject(qp);
    else if (set_inline(*wqe, list, count, qp.sq.max_inline))
        reject(qp, inline_cause(wqe->opcode, list, count, qp.sq.max_inline));
}

void set_ud_address(ibv_qp_ex* ex, ibv_ah* ah, uint32_t qpn, uint32_t qkey) {
    auto& qp = as<Qp>(ex);

    if (!qp.batch.wqe || qp.ibv().qp_type != IBV_QPT_UD)
        reject(qp);
    else if (set_destination(*qp.batch.wqe, ah, qpn, qkey))
        reject(qp, {SWROCE_REASON_BAD_ADDRESS_HANDLE});
}

void set_srq_number(ibv_qp_ex* ex, uint32_t number) {
    auto& qp = as<Qp>(ex);

    if (!qp.batch.wqe || qp.ibv().qp_type != IBV_QPT_XRC_SEND)
        reject(qp);
    else if (in_set(kInlineOpcodes | kFetchOpcodes, qp.batch.wqe->opcode))
        qp.batch.wqe->rdma.srqn = number;
}

void start(ibv_qp_ex* ex) {
    auto& qp = as<Qp>(ex);

    qp.sq.lock.lock();
    qp.batch = {.tail = qp.sq.ring.tail(), .error = qp.sq.poster.admit(qp.sq.ring), .wqe = nullptr};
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
        if (auto* wqe = begin(ex, SWROCE_WR_BIND_MW); wqe && set_bind(*wqe, mw, rkey, *info))
            reject(as<Qp>(ex));
    };
    calls.wr_send_tso = [](ibv_qp_ex* ex, void*, uint16_t, uint16_t) { unsupported(ex); };
}

void atomic_write(ibv_qp_ex* ex, uint32_t rkey, uint64_t address, const void* bytes) {
    uint64_t value = 0;

    memcpy(&value, bytes, sizeof(value));
    begin_remote(begin(ex, SWROCE_WR_ATOMIC_WRITE), rkey, address, 0, value);
}

void flush(ibv_qp_ex* ex, uint32_t rkey, uint64_t address, size_t length, uint8_t type,
           uint8_t level) {
    if (length > UINT32_MAX) reject(as<Qp>(ex));
    if (auto* wqe = begin(ex, SWROCE_WR_FLUSH))
        wqe->flush = {.addr = address,
                      .rkey = rkey,
                      .length = static_cast<uint32_t>(length),
                      .type = type,
                      .level = level};
}

// The provider offers these two whatever its verbs.h has. One that has them checks our account.
constexpr uint64_t kWithFlush = 1 << 11;
constexpr uint64_t kWithAtomicWrite = 1 << 12;

#define SAME_CALL(member, index, function, flag, ours)                                             \
    static_assert(offsetof(ibv_qp_ex, member) == lib::Qp::kTailOffset + (index) * sizeof(void*) && \
                  std::is_same_v<decltype(ibv_qp_ex::member), decltype(&(function))> &&            \
                  (flag) == (ours))
#ifdef HAVE_IBV_WR_ATOMIC_WRITE
SAME_CALL(wr_atomic_write, lib::kAtomicWrite, atomic_write, IBV_QP_EX_WITH_ATOMIC_WRITE,
          kWithAtomicWrite);
#endif
#ifdef HAVE_IBV_WR_FLUSH
SAME_CALL(wr_flush, lib::kFlush, flush, IBV_QP_EX_WITH_FLUSH, kWithFlush);
#endif
#undef SAME_CALL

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
    calls.wr_set_ud_addr = set_ud_address;
    calls.wr_set_xrc_srqn = set_srq_number;
}

}  // namespace

uint64_t wr_calls_for(uint32_t opcodes) {
    // Up to SEND with invalidate, each flag is the bit of its opcode.
    static_assert(IBV_QP_EX_WITH_RDMA_WRITE == opcode_set(SWROCE_WR_WRITE));
    static_assert(IBV_QP_EX_WITH_SEND_WITH_INV == opcode_set(SWROCE_WR_SEND_INV));
    uint64_t calls = opcodes & (2 * IBV_QP_EX_WITH_SEND_WITH_INV - 1);
    const int later = lib::count_later_calls();

    if (later > lib::kAtomicWrite && in_set(opcodes, SWROCE_WR_ATOMIC_WRITE))
        calls |= kWithAtomicWrite;
    if (later > lib::kFlush && in_set(opcodes, SWROCE_WR_FLUSH)) calls |= kWithFlush;
    return calls;
}

void install_wr_calls(lib::Qp& qp) {
    const int later = lib::count_later_calls();

    if (later > lib::kAtomicWrite) qp.set_tail(lib::kAtomicWrite, atomic_write);
    if (later > lib::kFlush) qp.set_tail(lib::kFlush, flush);
    qp.set_tail(later, lib::Qp::kHasWrCalls);
    qp.ex.wr_start = start;
    qp.ex.wr_complete = complete;
    qp.ex.wr_abort = [](ibv_qp_ex* ex) { as<Qp>(ex).sq.lock.unlock(); };
    install_operations(qp.ex);
    install_setters(qp.ex);
}

}  // namespace swroce
