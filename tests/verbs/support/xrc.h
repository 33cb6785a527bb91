// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "endpoint.h"

namespace verbs {

// That of verbs.h is static, and would make this another type in each file.
int close_xrcd(ibv_xrcd* xrcd);
using Xrcd = Owned<ibv_xrcd, close_xrcd>;

// The domain of the file `fd`, or with none a new one.
Xrcd open_xrcd(ibv_context* context, int fd = -1);

// An XRC SRQ with a CQ of its own.
class XrcQueue {
public:
    XrcQueue(ibv_xrcd* xrcd, ibv_pd* pd, uint32_t depth = 64);

    uint32_t number() const { return number_; }
    ibv_srq* srq() const { return srq_.get(); }
    const Completions& completions() const { return completions_; }
    void receive(ibv_sge sge, uint64_t id = 0) const;
    ibv_wc next() const { return completions_.next(); }

    // For the two ends of a link whose requests go to this queue.
    Options sender(Options options = {}) const;
    Options receiver(Options options = {}) const;

private:
    ibv_xrcd* xrcd_;
    Completions completions_;
    Srq srq_;
    uint32_t number_ = 0;
};

}  // namespace verbs
