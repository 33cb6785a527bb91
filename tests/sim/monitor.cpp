// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "monitor.h"

namespace sim {

void Monitor::sent(const swr_pkt& pkt, u32 window) {
    u32 mtu = 1U << attr_.mtu_shift;

    require(pkt.len <= mtu, "a packet exceeds the MTU");
    if (attr_.type != SWR_QP_RC || pkt.op.kind >= SWR_KIND_READ_RESP) return;

    u32 more = pkt.op.kind == SWR_KIND_READ && pkt.dma_len ? (pkt.dma_len - 1) / mtu : 0;
    u32 last = (pkt.psn + more) & SWR_PSN_MASK;
    if (swr_psn_diff(last, unsent_) < 0) return;

    const u32 spare =
        std::max(pkt.len, pkt.op.kind == SWR_KIND_READ ? pkt.dma_len : 0) <= SWR_SHORT_MESSAGE &&
                (pkt.op.flags & SWR_ONLY) == SWR_ONLY
            ? SWR_SHORT_MESSAGES
            : 0;
    require(!swr_psn_diff(pkt.psn, unsent_), "a resend reaches past what was sent before");
    require(swr_psn_diff(last, answered_) < static_cast<s32>(std::max<u32>(window, spare)),
            "the window is exceeded");
    unsent_ = last + 1;
    if (pkt.op.kind >= SWR_KIND_READ) outstanding_.insert(last);
    require(outstanding_.size() <= attr_.max_rd_atomic, "max_rd_atomic is exceeded");
}

void Monitor::delivered(const swr_pkt& pkt) {
    if (pkt.op.kind < SWR_KIND_READ_RESP || pkt.op.kind == SWR_KIND_CNP) return;

    bool nak = pkt.op.kind == SWR_KIND_ACK && (pkt.syndrome & SWR_AETH_TYPE) != SWR_AETH_ACK;
    u32 next = nak ? pkt.psn : pkt.psn + 1;
    if (swr_psn_diff(next, answered_) > 0) answered_ = next;
    if (pkt.op.kind != SWR_KIND_ACK) outstanding_.erase(pkt.psn);
}

}  // namespace sim
