// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <infiniband/verbs.h>

#include <vector>

#include "completions.h"
#include "device.h"
#include "region.h"

namespace verbs {

using Qp = Owned<ibv_qp, ibv_destroy_qp>;
using Srq = Owned<ibv_srq, ibv_destroy_srq>;
using Sges = std::vector<ibv_sge>;

constexpr uint32_t kQkey = 0x11223344;
constexpr size_t kGrhSize = sizeof(ibv_grh);

struct Options {
    ibv_qp_type type = IBV_QPT_RC;
    Family family = Family::kIpv4;
    ibv_mtu mtu = IBV_MTU_1024;
    uint32_t depth = 64;
    uint32_t sges = 4;
    uint32_t inline_size = 64;
    uint32_t psn = 0x123456;
    uint8_t timeout = 16;
    uint8_t retries = 7;
    uint8_t rnr_retries = 7;
    uint8_t rnr_timer = 12;
    uint8_t reads = 16;
    int access = kRemoteAccess;
    bool signal_all = false;
    // IBV_QP_EX_WITH_* flags, for ibv_wr_*().
    uint64_t wr_calls = 0;
    // In place of the device's PD, the endpoint's own CQ and its own receive queue.
    ibv_pd* pd = nullptr;
    const Completions* completions = nullptr;
    ibv_srq* srq = nullptr;
    // Of an XRC receive QP, and the SRQ that a send QP's requests name unless they name another.
    ibv_xrcd* xrcd = nullptr;
    uint32_t srqn = 0;
};

struct Request {
    ibv_wr_opcode opcode = IBV_WR_SEND;
    Sges sges = {};
    Remote remote = {};
    uint64_t id = 0;
    unsigned flags = IBV_SEND_SIGNALED;
    // Or the key to invalidate.
    uint32_t immediate = 0;
    uint64_t compare_add = 0;
    uint64_t swap = 0;
    ibv_ah* ah = nullptr;
    uint32_t qpn = 0;
    uint32_t qkey = kQkey;
    uint32_t srqn = 0;

    // Points into this request.
    ibv_send_wr work() const;
};

// A QP, with one CQ for both of its queues. It starts in RESET.
class Endpoint {
public:
    explicit Endpoint(const Device& device, const Options& options = {});

    ibv_qp* qp() const { return qp_.get(); }
    uint32_t number() const { return qp_->qp_num; }
    const ibv_qp_cap& granted() const { return granted_; }
    const Completions& completions() const { return *options_.completions; }
    void destroy_qp() { qp_.reset(); }

    void to_init() const;
    void to_rtr(const Endpoint& peer) const;
    void to_rts() const;
    void connect_to(const Endpoint& peer) const;
    int try_move(ibv_qp_state state) const;
    void move(ibv_qp_state state) const { check(try_move(state), "ibv_modify_qp"); }
    ibv_qp_attr query() const;
    ibv_qp_state state() const { return query().qp_state; }

    int try_post(const Request& request) const;
    void post(const Request& request) const { check(try_post(request), "ibv_post_send"); }
    int try_receive(const Sges& sges, uint64_t id = 0) const;
    void receive(const Sges& sges, uint64_t id = 0) const {
        check(try_receive(sges, id), "ibv_post_recv");
    }
    ibv_wc next() const { return completions().next(); }
    // Posts, and waits for the next completion.
    ibv_wc run(const Request& request) const;

private:
    const Device& device_;
    Options options_;
    std::optional<Completions> own_completions_;
    ibv_qp_cap granted_ = {};
    Qp qp_;
};

// Two endpoints in RTS. Unless they are UD, they are connected to each other.
struct Link {
    Link(const Device& near, const Device& far, const Options& options = {})
        : Link(near, options, far, options) {}
    Link(const Device& near, const Options& near_options, const Device& far,
         const Options& far_options);

    Endpoint a;
    Endpoint b;
};

}  // namespace verbs
