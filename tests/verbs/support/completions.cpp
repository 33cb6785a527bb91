// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "completions.h"

namespace verbs {

Completions::Completions(ibv_context* context, int entries)
    : channel_(check(ibv_create_comp_channel(context), "ibv_create_comp_channel")),
      cq_(check(ibv_create_cq(context, entries, this, channel_.get(), 0), "ibv_create_cq")) {}

Completions::Completions(ibv_context* context, ibv_cq_init_attr_ex attr)
    : channel_(check(ibv_create_comp_channel(context), "ibv_create_comp_channel")) {
    attr.cq_context = this;
    attr.channel = channel_.get();
    cq_.reset(ibv_cq_ex_to_cq(check(ibv_create_cq_ex(context, &attr), "ibv_create_cq_ex")));
}

std::optional<ibv_wc> Completions::poll() const {
    ibv_wc wc = {};
    const int count = ibv_poll_cq(cq(), 1, &wc);

    check(count < 0 ? -count : 0, "ibv_poll_cq");
    return count ? std::optional(wc) : std::nullopt;
}

ibv_wc Completions::next(int seconds) const {
    for (;;) {
        if (const auto wc = poll()) return *wc;
        arm();
        if (const auto wc = poll()) return *wc;
        take_event(seconds);
    }
}

void Completions::arm(bool solicited_only) const {
    check(ibv_req_notify_cq(cq(), solicited_only), "ibv_req_notify_cq");
}

void Completions::take_event(int seconds) const {
    ibv_cq* source = nullptr;
    void* context = nullptr;

    await_readable(channel_->fd, "waiting for a completion", seconds);
    check(ibv_get_cq_event(channel_.get(), &source, &context), "ibv_get_cq_event");
    ibv_ack_cq_events(source, 1);
    check(source == cq() && context == this ? 0 : EPROTO, "the event names another CQ");
}

}  // namespace verbs
