// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <infiniband/verbs.h>

#include "lock.h"
#include "poster.h"

namespace swroce {

// The receive ring of a QP or of an SRQ.
struct ReceiveQueue {
    struct Posted {
        int error;
        bool wants_doorbell;
    };

    // Posts the chain up to the first bad request, which it names in `bad`.
    Posted post(ibv_recv_wr* request, ibv_recv_wr** bad);

    Ring ring;
    Lock lock;
    uint32_t max_sge = 0;
    Poster poster;
};

}  // namespace swroce
