// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <infiniband/verbs.h>

#include <optional>

#include "check.h"

namespace verbs {

using Channel = Owned<ibv_comp_channel, ibv_destroy_comp_channel>;
using Cq = Owned<ibv_cq, ibv_destroy_cq>;

// A CQ with a channel of its own.
class Completions {
public:
    Completions(ibv_context* context, int entries);
    // An extended CQ.
    Completions(ibv_context* context, ibv_cq_init_attr_ex attr);

    ibv_cq* cq() const { return cq_.get(); }
    ibv_cq_ex* extended() const { return reinterpret_cast<ibv_cq_ex*>(cq()); }

    std::optional<ibv_wc> poll() const;
    // Sleeps until there is a completion.
    ibv_wc next(int seconds = 60) const;

    void arm(bool solicited_only = false) const;
    bool has_event() const { return readable(channel_->fd); }
    // Sleeps until there is an event, and acknowledges it.
    void take_event(int seconds = 60) const;

private:
    Channel channel_;
    Cq cq_;
};

}  // namespace verbs
