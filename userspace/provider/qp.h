// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <infiniband/verbs.h>

#include "cq.h"
#include "doorbell.h"
#include "libibverbs.h"
#include "lock.h"
#include "pd.h"
#include "receive.h"
#include "ring.h"

namespace swroce {

struct SendQueue {
    Ring ring;
    Lock lock;
    uint32_t opcodes = 0;
    uint32_t max_sge = 0;
    uint32_t max_inline = 0;
    bool signal_all = false;
    Poster poster;
};

// The requests between ibv_wr_start() and ibv_wr_complete(). They lie in the ring, past its tail.
struct Batch {
    uint32_t tail;
    int error;
    // The request that ibv_wr_set_*() add to; null before the first and after an error.
    swroce_send_wqe* wqe;
};

struct Qp {
    ibv_qp& ibv() { return base.ex.qp_base; }
    int ring_doorbell() { return doorbell.run(ibv().context); }

    // Follows a post that found the send ring with these flags. Returns 0 or an errno.
    int announce(uint32_t flags) {
        if (flags & SWROCE_RING_LINGER) {
            as<Cq>(ibv().send_cq).doorbell.owe(ibv().context, ibv().qp_num);
            if (flags & SWROCE_RING_STRICT && ibv().recv_cq) [[unlikely]]
                as<Cq>(ibv().recv_cq).doorbell.owe(ibv().context, ibv().qp_num);
        }
        return flags & SWROCE_RING_DOORBELL ? ring_doorbell() : 0;
    }

    lib::Qp base;
    SendQueue sq;
    ReceiveQueue rq;
    Method<1> doorbell;
    Batch batch;
    DomainRef domain;
};

// qp.cpp
ibv_qp* create_qp(ibv_pd* pd, ibv_qp_init_attr* init);
ibv_qp* create_qp_ex(ibv_context* context, ibv_qp_init_attr_ex* init);
ibv_qp* open_qp(ibv_context* context, ibv_qp_open_attr* attr);
int destroy_qp(ibv_qp* ibv);
void discard_completions(ibv_qp& qp);
int attach_mcast(ibv_qp* ibv, const ibv_gid* gid, uint16_t lid);
int detach_mcast(ibv_qp* ibv, const ibv_gid* gid, uint16_t lid);
int post_recv(ibv_qp* ibv, ibv_recv_wr* request, ibv_recv_wr** bad);

// qp_attr.cpp
int modify_qp(ibv_qp* ibv, ibv_qp_attr* attr, int mask);
int query_qp(ibv_qp* ibv, ibv_qp_attr* attr, int mask, ibv_qp_init_attr* init);

}  // namespace swroce
