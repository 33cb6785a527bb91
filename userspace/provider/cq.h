// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <infiniband/verbs.h>

#include "doorbell.h"
#include "lock.h"
#include "pd.h"
#include "ring.h"
#include "stash.h"

namespace swroce {

struct Cq {
    union {
        ibv_cq ibv;
        ibv_cq_ex ex;
    };
    Ring ring;
    // Older than all that is in the ring. Under poll_lock.
    Stash stash;
    // Held from ibv_start_poll() to ibv_end_poll(), between which a program may well arm the CQ.
    Lock poll_lock;
    // Only keeps a resize from taking the ring away.
    Lock arm_lock;
    // The completion that ibv_wc_read_*() describe. Its slot is already the kernel's again.
    swroce_cqe current;
    OwedDoorbell doorbell;
    DomainRef domain;
};

// cq.cpp
ibv_cq* create_cq(ibv_context* context, int entries, ibv_comp_channel* channel, int vector);
ibv_cq_ex* create_cq_ex(ibv_context* context, ibv_cq_init_attr_ex* attr);
int resize_cq(ibv_cq* ibv, int entries);
int destroy_cq(ibv_cq* ibv);

// poll.cpp
int poll_cq(ibv_cq* ibv, int wanted, ibv_wc* out);
int req_notify_cq(ibv_cq* ibv, int solicited_only);
void install_poll_calls(ibv_cq_ex& cq);
void discard_completions(Cq& cq, uint32_t qp_num);

}  // namespace swroce
