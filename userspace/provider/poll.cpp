// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Reading and arming a completion ring. Only an empty or an armed one may ring a doorbell.
#include <algorithm>
#include <ctime>
#include <mutex>

#include "cq.h"
#include "object.h"

namespace swroce {
namespace {

// Up to this many entries, a QP's completions are removed where they are.
constexpr uint32_t kWorthStashing = 256;

// Why a ring that was found empty at `head` will stay so, or 0. The kernel sets the flag after
// its last completion, so look once more.
int end_of_ring(const Ring& ring, uint32_t head) {
    const uint32_t flags = ring.flags();

    if (!(flags & (SWROCE_RING_DEAD | SWROCE_RING_OVERRUN)) || ring.tail() != head) [[likely]]
        return 0;
    return report(flags & SWROCE_RING_DEAD ? EIO : EOVERFLOW);
}

void translate(ibv_wc& wc, const swroce_cqe& cqe) {
    wc.wr_id = cqe.wr_id;
    wc.status = static_cast<ibv_wc_status>(cqe.status);
    wc.opcode = static_cast<ibv_wc_opcode>(cqe.opcode);
    wc.vendor_err = cqe.vendor_err;
    wc.byte_len = cqe.byte_len;
    wc.imm_data = cqe.imm_data;
    wc.qp_num = cqe.qp_num;
    wc.src_qp = cqe.src_qp;
    wc.wc_flags = cqe.flags;
    wc.pkey_index = 0;
    wc.slid = 0;
    wc.sl = cqe.network;
    wc.dlid_path_bits = 0;
}

int next_poll(ibv_cq_ex* ex) {
    auto& cq = as<Cq>(ex);
    const uint32_t head = cq.ring.head();

    if (cq.stash.size()) [[unlikely]] {
        cq.current = cq.stash.pop();
    } else if (head == cq.ring.tail()) {
        const int error = end_of_ring(cq.ring, head);
        return error ? error : ENOENT;
    } else {
        cq.current = cq.ring.at<swroce_cqe>(head);
        cq.ring.consume(head + 1);
    }
    ex->wr_id = cq.current.wr_id;
    ex->status = static_cast<ibv_wc_status>(cq.current.status);
    return 0;
}

void end_poll(ibv_cq_ex* ex) {
    as<Cq>(ex).poll_lock.unlock();
}

int first_poll(ibv_cq_ex* ex) {
    as<Cq>(ex).poll_lock.lock();
    const int error = next_poll(ex);
    if (error) end_poll(ex);
    return error;
}

int start_poll(ibv_cq_ex* ex, ibv_poll_cq_attr* attr) {
    if (attr && attr->comp_mask) return report(EINVAL);

    const int error = first_poll(ex);
    return error == ENOENT && as<Cq>(ex).doorbell.pay(ex->context) ? first_poll(ex) : error;
}

const swroce_cqe& current(ibv_cq_ex* ex) {
    return as<Cq>(ex).current;
}

uint64_t nanoseconds(clockid_t clock) {
    timespec now = {};

    clock_gettime(clock, &now);
    return static_cast<uint64_t>(now.tv_sec) * 1'000'000'000 + static_cast<uint64_t>(now.tv_nsec);
}

uint64_t read_wallclock(ibv_cq_ex* ex) {
    const uint64_t age = nanoseconds(CLOCK_MONOTONIC) - current(ex).timestamp;

    return nanoseconds(CLOCK_REALTIME) - age;
}

[[gnu::always_inline]] inline int take_from_ring(Cq& cq, int wanted, ibv_wc* out) {
    const uint32_t head = cq.ring.head();
    const uint32_t count = std::min(cq.ring.tail() - head, static_cast<uint32_t>(wanted));

    if (!count) return -end_of_ring(cq.ring, head);
    for (uint32_t i = 0; i < count; i++) translate(out[i], cq.ring.at<swroce_cqe>(head + i));
    cq.ring.consume(head + count);
    return static_cast<int>(count);
}

[[gnu::noinline]] int take_from_both(Cq& cq, int wanted, ibv_wc* out) {
    int count = 0;

    while (count < wanted && cq.stash.size()) translate(out[count++], cq.stash.pop());
    return count == wanted ? count
                           : count + std::max(take_from_ring(cq, wanted - count, out + count), 0);
}

int take(Cq& cq, int wanted, ibv_wc* out) {
    const std::lock_guard guard(cq.poll_lock);

    return cq.stash.size() ? take_from_both(cq, wanted, out) : take_from_ring(cq, wanted, out);
}

int arm(Cq& cq, uint32_t bit) {
    const std::lock_guard guard(cq.arm_lock);

    cq.ring.arm(bit);
    return cq.ring.flags() & SWROCE_RING_DEAD ? EIO : 0;
}

}  // namespace

int poll_cq(ibv_cq* ibv, int wanted, ibv_wc* out) {
    if (wanted <= 0) [[unlikely]]
        return wanted ? -report(EINVAL) : 0;

    auto& cq = as<Cq>(ibv);
    const int count = take(cq, wanted, out);
    return !count && cq.doorbell.pay(ibv->context) ? take(cq, wanted, out) : count;
}

int req_notify_cq(ibv_cq* ibv, int solicited_only) {
    auto& cq = as<Cq>(ibv);
    const int error = arm(cq, solicited_only ? SWROCE_ARM_SOLICITED : SWROCE_ARM_NEXT);

    cq.doorbell.pay(ibv->context);
    return report(error);
}

void install_poll_calls(ibv_cq_ex& cq) {
    cq.start_poll = start_poll;
    cq.next_poll = next_poll;
    cq.end_poll = end_poll;
    cq.read_opcode = [](ibv_cq_ex* ex) { return static_cast<ibv_wc_opcode>(current(ex).opcode); };
    cq.read_byte_len = [](ibv_cq_ex* ex) { return current(ex).byte_len; };
    cq.read_imm_data = [](ibv_cq_ex* ex) { return current(ex).imm_data; };
    cq.read_qp_num = [](ibv_cq_ex* ex) { return current(ex).qp_num; };
    cq.read_src_qp = [](ibv_cq_ex* ex) { return current(ex).src_qp; };
    cq.read_wc_flags = [](ibv_cq_ex* ex) -> unsigned { return current(ex).flags; };
    cq.read_sl = [](ibv_cq_ex* ex) { return current(ex).network; };
    cq.read_completion_ts = [](ibv_cq_ex* ex) -> uint64_t { return current(ex).timestamp; };
    cq.read_completion_wallclock_ns = read_wallclock;
    cq.read_vendor_err = [](ibv_cq_ex* ex) { return current(ex).vendor_err; };
    cq.read_slid = [](ibv_cq_ex*) -> uint32_t { return 0; };
    cq.read_dlid_path_bits = [](ibv_cq_ex*) -> uint8_t { return 0; };
}

void discard_completions(Cq& cq, uint32_t qp_num) {
    const std::lock_guard guard(cq.poll_lock);
    uint32_t kept = cq.ring.tail();
    const uint32_t used = kept - cq.ring.head();

    // The limit keeps a program that never polls from growing the stash for ever.
    if (used > kWorthStashing && cq.stash.size() + used <= static_cast<uint32_t>(cq.ibv.cqe))
        cq.stash.absorb(cq.ring, kept);
    cq.stash.discard(qp_num);

    // The kernel may be adding at the tail, so the other entries close up towards it.
    const uint32_t head = cq.ring.head();
    for (uint32_t index = kept; index != head;) {
        const auto& cqe = cq.ring.at<swroce_cqe>(--index);

        if (cqe.qp_num != qp_num && --kept != index) cq.ring.at<swroce_cqe>(kept) = cqe;
    }
    cq.ring.consume(kept);
}

}  // namespace swroce
