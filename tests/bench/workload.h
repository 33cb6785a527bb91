// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include "support/endpoint.h"

// Keeps `depth` requests in flight, each signalled, posted on its own, and with its own buffers.
class Workload {
public:
    struct Shape {
        ibv_wr_opcode opcode;
        uint32_t size;
        uint32_t depth;
        ibv_mtu mtu;
        bool same_device;
    };

    explicit Workload(const Shape& shape);

    void run(uint64_t operations);
    void renew_data();
    // Throws unless every destination buffer equals its source.
    void verify() const;
    // What the device that holds the source has sent.
    uint64_t link_bytes() const;

private:
    void post_request(uint64_t slot);
    void post_receive(uint64_t slot);
    static int reap(ibv_cq* cq, ibv_wc* batch);
    void repost_receives(uint64_t until);

    Shape shape_;
    verbs::Device near_;
    verbs::Device far_;
    verbs::Region local_;
    verbs::Region remote_;
    verbs::Link link_;
    uint64_t completed_ = 0;
    uint64_t received_ = 0;
};
