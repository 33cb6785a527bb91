// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#pragma once

#include <rdma/rdma_cma.h>

#include <vector>

#include "shape.h"
#include "support/xrc.h"

using Qp = verbs::Owned<ibv_qp, ibv_destroy_qp>;
using CmId = verbs::Owned<rdma_cm_id, rdma_destroy_id>;

// One end of the traffic: a buffer, a CQ and RC QPs, on a device and one of its IP addresses.
struct Side {
    static constexpr int kBatch = 64;
    static constexpr uint8_t kReads = 16;

    Side(const std::string& device, std::string ip, const Shape& shape);

    verbs::Bytes data() const { return region.part(0, shape.bytes()); }
    verbs::Bytes slot(uint64_t operation) const {
        return region.part(offset(operation), shape.size);
    }
    size_t offset(uint64_t operation) const { return operation % shape.depth * shape.size; }
    ibv_qp_init_attr qp_attributes() const;

    // Signalled, on its own and not inline.
    void post_request(uint64_t operation) const;
    void post_receive(uint64_t operation) const;
    // Waits for up to kBatch completions, and throws if one has failed.
    int reap(ibv_wc* batch) const;
    // On iWARP a WRITE completes before it arrives. This returns once all have arrived.
    void await_placement(uint64_t first, uint64_t end) const;

    Shape shape;
    std::string ip;
    ibv_context* context;
    verbs::Owned<ibv_pd, ibv_dealloc_pd> pd;
    verbs::Completions completions;
    verbs::Region region;
    verbs::Xrcd domain;  // these two at the far end of XRC
    std::optional<verbs::XrcQueue> queue;
    std::vector<CmId> ids;
    std::vector<Qp> qps;
    verbs::Remote peer = {};
    uint32_t peer_srqn = 0;
};
