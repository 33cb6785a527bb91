// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Others who want the link: many busy QPs, and a TCP flow.
#pragma once

#include <deque>

#include "bed.h"

namespace verbs {

// RC QPs, each of which always has two requests posted. All bytes go from
// `sender` to `receiver`, so with READ it is the receiver that posts.
class Crowd {
public:
    Crowd(const Place& sender, const Place& receiver, size_t qps,
          ibv_wr_opcode opcode = IBV_WR_RDMA_WRITE, size_t size = 64 * kKiB);

    // Throws if a request has failed.
    void require_alive() const;
    // Of the requests that have completed.
    uint64_t bytes() const { return bytes_; }

private:
    void keep_busy(const std::stop_token& stop);

    const Place& poster_;
    Completions completions_;
    Region local_;
    Region remote_;
    Request request_;
    std::deque<Pair> pairs_;
    std::atomic<ibv_wc_status> status_ = IBV_WC_SUCCESS;
    std::atomic<uint64_t> bytes_ = 0;
    std::jthread thread_;
};

// Sends as fast as it can.
class TcpFlow {
public:
    TcpFlow(const Host& sender, const Host& receiver, const std::string& address);
    ~TcpFlow();

    uint64_t received() const { return received_; }

private:
    Descriptor listener_;
    Descriptor sender_;
    std::atomic<uint64_t> received_ = 0;
    std::jthread writer_;
    std::jthread reader_;
};

// A figure of `rdma resource show qp` for each RC QP of the device.
std::vector<double> figures(const Host& host, const Device& device, const std::string& name);

}  // namespace verbs
