// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Any bytes as the entries and indices of a ring. Each buffer is just as long as the kernel's.
#include <fuzzer/FuzzedDataProvider.h>

#include "basics.h"

using sim::Bytes;
using sim::require;

namespace {

Bytes slot_from(FuzzedDataProvider& input, size_t size) {
    Bytes slot(size);

    input.ConsumeData(slot.data(), size);
    return slot;
}

u64 sum_of(const swroce_sge* list, u32 count) {
    u64 sum = 0;

    for (u32 i = 0; i < count; i++) sum += list[i].length;
    return sum;
}

void check_send(FuzzedDataProvider& input) {
    const swr_send_limits limits = {
        input.ConsumeIntegralInRange<u16>(1, SWROCE_MAX_SGE),
        input.ConsumeIntegralInRange<u16>(0, SWROCE_MAX_INLINE),
        swr_send_opcodes(input.PickValueInArray({SWR_QP_RC, SWR_QP_UC, SWR_QP_UD}),
                         input.ConsumeBool(), false),
        input.ConsumeBool(), false};
    const Bytes slot = slot_from(input, sizeof(swroce_send_wqe) + swr_send_tail_size(&limits));
    Bytes copy(sizeof(swr_wqe) + swr_send_tail_size(&limits));
    auto* wqe = reinterpret_cast<swr_wqe*>(copy.data());

    swr_snapshot_send(wqe, slot.data(), &limits);
    require(wqe->wr.opcode < SWR_WR_REG_MR, "user space gets an opcode that is not its own");
    if (wqe->status) return;

    require(wqe->length <= SWROCE_MAX_MSG_SIZE, "a message is too long");
    if (wqe->wr.flags & SWROCE_SEND_INLINE)
        require(wqe->length <= limits.max_inline, "inline bytes reach past their entry");
    else
        require(wqe->wr.count <= limits.max_sge && sum_of(wqe->sge, wqe->wr.count) >= wqe->length,
                "a list is shorter than its message");
}

void check_recv(FuzzedDataProvider& input) {
    const u32 max_sge = input.ConsumeIntegralInRange<u32>(1, SWROCE_MAX_SGE);
    const Bytes slot = slot_from(input, sizeof(swroce_recv_wqe) + max_sge * sizeof(swroce_sge));
    Bytes copy(sizeof(swr_rqe) + max_sge * sizeof(swroce_sge));
    auto* rqe = reinterpret_cast<swr_rqe*>(copy.data());

    swr_snapshot_recv(rqe, slot.data(), max_sge);
    require(rqe->count <= max_sge && sum_of(rqe->sge, rqe->count) >= rqe->length,
            "a receive promises more room than it has");
}

void check_ring(FuzzedDataProvider& input) {
    swroce_ring shared{.tail = input.ConsumeIntegral<u32>(), .head = input.ConsumeIntegral<u32>()};
    const swr_ring ring = {&shared, 1U << input.ConsumeIntegralInRange(0, 20), 64,
                           input.ConsumeIntegral<u32>(), 0};

    require(swr_ring_posted(&ring) <= ring.entries && swr_ring_used(&ring) <= ring.entries,
            "a ring holds more than it can");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t length) {
    FuzzedDataProvider input(data, length);

    input.PickValueInArray({check_send, check_recv, check_ring})(input);
    return 0;
}
