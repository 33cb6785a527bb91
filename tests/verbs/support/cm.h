// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// rdma_cm, from swr0 to swr1. A program that uses this links with -lrdmacm.
#pragma once

#include <rdma/rdma_cma.h>

#include "completions.h"
#include "device.h"
#include "region.h"

namespace verbs {

// Also destroys its QP.
int destroy_cm_id(rdma_cm_id* id);
int destroy_cm_channel(rdma_event_channel* channel);

using CmId = Owned<rdma_cm_id, destroy_cm_id>;

// The status of a rejection.
constexpr int kStaleConnection = 10;

struct CmEvent {
    rdma_cm_event_type type;
    int status;
    rdma_cm_id* id;
    // What the peer passed to connect or accept.
    Remote offer;
};

class CmChannel {
public:
    CmChannel();

    int fd() const { return channel_->fd; }
    CmId listen(Family family, uint16_t port) const;
    // A new id that has its address and route.
    CmId resolve(Family family, uint16_t port) const;

    // Sleeps until there is an event, and acknowledges it.
    CmEvent next() const;
    // The same, but any other event throws.
    CmEvent expect(rdma_cm_event_type type) const;

private:
    CmId new_id() const;

    Owned<rdma_event_channel, destroy_cm_channel> channel_;
};

// What all the connections of one end share.
class CmSide {
public:
    explicit CmSide(ibv_context* context);

    // Each gives the id its QP first.
    void connect(rdma_cm_id* id) const;
    void accept(rdma_cm_id* id) const;

    // WRITEs fresh bytes to the peer and READs them back. Throws unless they are the same.
    void round_trip(rdma_cm_id* id, Remote target) const;

    static constexpr size_t kRoundTripSize = 256;

private:
    void create_qp(rdma_cm_id* id) const;

    Pd pd_;
    Completions completions_;
    Region region_;
};

}  // namespace verbs
