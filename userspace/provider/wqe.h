// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Filling in the parts of a work request, for ibv_post_*() and ibv_wr_*() alike.
#pragma once

#include <infiniband/verbs.h>
#include <rdma/swroce-abi.h>

#include <cerrno>
#include <cstddef>
#include <cstring>

#include "ah.h"
#include "poster.h"

namespace swroce {

static_assert(sizeof(ibv_sge) == sizeof(swroce_sge));
static_assert(offsetof(ibv_sge, lkey) == offsetof(swroce_sge, lkey));

// A set of opcodes is a mask with a bit for each.
template <class... Opcode>
constexpr uint32_t opcode_set(Opcode... opcode) {
    return ((1U << opcode) | ...);
}

constexpr bool in_set(uint32_t set, uint32_t opcode) {
    return opcode < 32 && (set >> opcode & 1);
}

constexpr uint32_t kUdOpcodes = opcode_set(SWROCE_WR_SEND, SWROCE_WR_SEND_IMM);
constexpr uint32_t kWriteOpcodes = opcode_set(SWROCE_WR_WRITE, SWROCE_WR_WRITE_IMM);
constexpr uint32_t kFetchOpcodes =
    opcode_set(SWROCE_WR_READ, SWROCE_WR_CMP_SWAP, SWROCE_WR_FETCH_ADD);
constexpr uint32_t kInlineOpcodes = kUdOpcodes | kWriteOpcodes | opcode_set(SWROCE_WR_SEND_INV);
constexpr uint32_t kUcOpcodes =
    kUdOpcodes | kWriteOpcodes | opcode_set(SWROCE_WR_LOCAL_INV, SWROCE_WR_BIND_MW);
constexpr uint32_t kXrcOpcodes = kUcOpcodes | kInlineOpcodes | kFetchOpcodes;
constexpr uint32_t kRcOpcodes = kXrcOpcodes | opcode_set(SWROCE_WR_FLUSH, SWROCE_WR_ATOMIC_WRITE);

constexpr uint32_t kSendFlags =
    SWROCE_SEND_FENCE | SWROCE_SEND_SIGNALED | SWROCE_SEND_SOLICITED | SWROCE_SEND_INLINE;

// A loop, since the usual list has one entry and a call of memcpy() would cost more.
inline void copy_sges(void* to, const ibv_sge* from, size_t count) {
    for (size_t i = 0; i < count; i++) static_cast<ibv_sge*>(to)[i] = from[i];
}

inline int set_sges(swroce_send_wqe& wqe, const ibv_sge* list, size_t count, uint32_t limit) {
    if (count > limit) [[unlikely]]
        return EINVAL;
    copy_sges(&wqe + 1, list, count);
    wqe.count = static_cast<uint16_t>(count);
    return 0;
}

inline const void* bytes_of(const ibv_sge& sge) {
    return reinterpret_cast<const void*>(static_cast<uintptr_t>(sge.addr));
}

inline const void* bytes_of(const ibv_data_buf& buffer) {
    return buffer.addr;
}

template <class Piece>
int set_inline(swroce_send_wqe& wqe, const Piece* pieces, size_t count, uint32_t limit) {
    auto* data = reinterpret_cast<std::byte*>(&wqe + 1);
    size_t length = 0;

    if (!in_set(kInlineOpcodes, wqe.opcode)) [[unlikely]]
        return EINVAL;
    for (size_t i = 0; i < count; i++) {
        if (pieces[i].length > limit - length) [[unlikely]]
            return EINVAL;
        if (pieces[i].length) memcpy(data + length, bytes_of(pieces[i]), pieces[i].length);
        length += pieces[i].length;
    }
    wqe.flags |= SWROCE_SEND_INLINE;
    wqe.count = static_cast<uint16_t>(length);
    return 0;
}

// Why set_inline() has failed.
template <class Piece>
Cause inline_cause(uint32_t opcode, const Piece* pieces, size_t count, uint32_t limit) {
    uint64_t length = 0;

    for (size_t i = 0; i < count; i++) length += pieces[i].length;
    if (!in_set(kInlineOpcodes, opcode)) return {};
    return {SWROCE_REASON_INLINE_TOO_LONG, length, limit};
}

inline int set_destination(swroce_send_wqe& wqe, ibv_ah* ah, uint32_t qpn, uint32_t qkey) {
    if (!ah) [[unlikely]]
        return EINVAL;
    wqe.ud = {.ah = as<Ah>(ah).id, .qpn = qpn, .qkey = qkey};
    return 0;
}

inline int set_bind(swroce_send_wqe& wqe, const ibv_mw* mw, uint32_t rkey,
                    const ibv_mw_bind_info& info) {
    if (!mw || (!info.mr && info.length)) return EINVAL;
    wqe.bind = {.addr = info.addr,
                .length = info.length,
                .mr_lkey = info.mr ? info.mr->lkey : 0,
                .mw_rkey = mw->rkey,
                .new_rkey = rkey,
                .access = info.mw_access_flags};
    return 0;
}

}  // namespace swroce
