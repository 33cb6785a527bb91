// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "cm.h"

#include <cstring>

#include "endpoint.h"

namespace verbs {
namespace {

constexpr int kResolveMs = 30'000;

union Address {
    sockaddr any;
    sockaddr_in v4;
    sockaddr_in6 v6;
};

Address address_of(int device, Family family, uint16_t port) {
    Address address = {};

    if (family == Family::kIpv4) {
        address.v4 = {AF_INET, htons(port), {htonl(0xc000'0201 + device)}};
        return address;
    }
    address.v6 = {AF_INET6, htons(port)};
    memcpy(&address.v6.sin6_addr, parse_gid("2001:db8::" + std::to_string(device + 1)).raw,
           sizeof(in6_addr));
    return address;
}

rdma_conn_param parameters(const Remote& offer) {
    return {.private_data = &offer,
            .private_data_len = sizeof(offer),
            .responder_resources = 1,
            .initiator_depth = 1,
            .retry_count = 7,
            .rnr_retry_count = 7};
}

}  // namespace

int destroy_cm_id(rdma_cm_id* id) {
    if (id->qp) destroyed(ibv_destroy_qp(id->qp));
    id->qp = nullptr;
    return rdma_destroy_id(id) ? errno : 0;
}

int destroy_cm_channel(rdma_event_channel* channel) {
    rdma_destroy_event_channel(channel);
    return 0;
}

CmChannel::CmChannel()
    : channel_(check(rdma_create_event_channel(), "rdma_create_event_channel")) {}

CmId CmChannel::new_id() const {
    rdma_cm_id* id = nullptr;

    check(rdma_create_id(channel_.get(), &id, nullptr, RDMA_PS_TCP), "rdma_create_id");
    return CmId(id);
}

CmId CmChannel::listen(Family family, uint16_t port) const {
    Address here = address_of(1, family, port);
    CmId id = new_id();

    check(rdma_bind_addr(id.get(), &here.any), "rdma_bind_addr");
    check(rdma_listen(id.get(), 64), "rdma_listen");
    return id;
}

CmId CmChannel::resolve(Family family, uint16_t port) const {
    Address here = address_of(0, family, 0);
    Address there = address_of(1, family, port);
    CmId id = new_id();

    check(rdma_resolve_addr(id.get(), &here.any, &there.any, kResolveMs), "rdma_resolve_addr");
    expect(RDMA_CM_EVENT_ADDR_RESOLVED);
    check(rdma_resolve_route(id.get(), kResolveMs), "rdma_resolve_route");
    expect(RDMA_CM_EVENT_ROUTE_RESOLVED);
    return id;
}

CmEvent CmChannel::next() const {
    rdma_cm_event* event = nullptr;

    await_readable(fd(), "waiting for an rdma_cm event", 120);
    check(rdma_get_cm_event(channel_.get(), &event), "rdma_get_cm_event");
    CmEvent copy = {event->event, event->status, event->id};

    // librdmacm's own failure, on the way to the event that it should have been.
    if (copy.status == -1) copy.status = -errno;
    if (event->param.conn.private_data_len >= sizeof(copy.offer))
        memcpy(&copy.offer, event->param.conn.private_data, sizeof(copy.offer));
    check(rdma_ack_cm_event(event), "rdma_ack_cm_event");
    return copy;
}

CmEvent CmChannel::expect(rdma_cm_event_type type) const {
    const CmEvent event = next();

    if (event.type == type) return event;
    const bool stale = event.type == RDMA_CM_EVENT_REJECTED && event.status == kStaleConnection;
    throw std::system_error(
        event.status < 0 ? -event.status : EPROTO, std::generic_category(),
        std::string(rdma_event_str(event.type)) + " with status " + std::to_string(event.status) +
            (stale ? ", stale connection," : "") + " in place of " + rdma_event_str(type));
}

CmSide::CmSide(ibv_context* context)
    : pd_(check(ibv_alloc_pd(context), "ibv_alloc_pd")),
      completions_(context, 16),
      region_(pd_.get(), 4096) {}

void CmSide::create_qp(rdma_cm_id* id) const {
    ibv_qp_init_attr init = {.send_cq = completions_.cq(),
                             .recv_cq = completions_.cq(),
                             .cap = {2, 1, 1, 1},
                             .qp_type = IBV_QPT_RC};

    check(rdma_create_qp(id, pd_.get(), &init), "rdma_create_qp");
}

void CmSide::connect(rdma_cm_id* id) const {
    const Remote offer = region_.at(0);
    rdma_conn_param wishes = parameters(offer);

    create_qp(id);
    check(rdma_connect(id, &wishes), "rdma_connect");
}

void CmSide::accept(rdma_cm_id* id) const {
    const Remote offer = region_.at(0);
    rdma_conn_param wishes = parameters(offer);

    create_qp(id);
    check(rdma_accept(id, &wishes), "rdma_accept");
}

void CmSide::round_trip(rdma_cm_id* id, Remote target) const {
    constexpr size_t kSize = kRoundTripSize;
    const Request out = {IBV_WR_RDMA_WRITE, {region_.sge(0, kSize)}, target, 0, 0};
    const Request back = {IBV_WR_RDMA_READ, {region_.sge(kSize, kSize)}, target};
    ibv_send_wr write = out.work();
    ibv_send_wr read = back.work();
    ibv_send_wr* bad = nullptr;

    fill(region_.part(0, kSize));
    write.next = &read;
    check(ibv_post_send(id->qp, &write, &bad), "ibv_post_send");
    if (const ibv_wc wc = completions_.next(); wc.status != IBV_WC_SUCCESS)
        throw std::runtime_error(ibv_wc_status_str(wc.status));
    if (!same(region_.part(0, kSize), region_.part(kSize, kSize)))
        throw std::runtime_error("the bytes differ");
}

}  // namespace verbs
