// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "connect.h"

#include <cstring>

#include "socket.h"

using verbs::check;

namespace {

constexpr uint8_t kTimeout = 14;
constexpr uint8_t kRetries = 7;
constexpr int kResolveMs = 10'000;

ibv_gid_entry find_gid(const Side& side) {
    const bool ipv6 = side.ip.find(':') != std::string::npos;
    const Address address(ipv6 ? side.ip : "::ffff:" + side.ip);
    const in6_addr& wanted = reinterpret_cast<const sockaddr_in6*>(address.get())->sin6_addr;
    ibv_gid_entry entries[256];
    const ssize_t count = ibv_query_gid_table(side.context, entries, std::size(entries), 0);

    check(count < 0 ? static_cast<int>(-count) : 0, "ibv_query_gid_table");
    for (const ibv_gid_entry& entry : std::span(entries, count))
        if (entry.gid_type == IBV_GID_TYPE_ROCE_V2 && !memcmp(&entry.gid, &wanted, sizeof(wanted)))
            return entry;
    throw std::runtime_error("the device has no RoCE v2 GID for " + side.ip);
}

void bring_up(ibv_qp* qp, const ibv_gid_entry& source, ibv_mtu mtu, const Card& card) {
    const auto port = static_cast<uint8_t>(source.port_num);
    ibv_qp_attr attr = {.path_mtu = std::min(mtu, card.mtu),
                        .dest_qp_num = card.qpn,
                        .qp_access_flags = IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE,
                        .ah_attr = {.grh = {.dgid = card.gid,
                                            .sgid_index = static_cast<uint8_t>(source.gid_index),
                                            .hop_limit = 64},
                                    .is_global = 1,
                                    .port_num = port},
                        .max_rd_atomic = Side::kReads,
                        .max_dest_rd_atomic = Side::kReads,
                        .min_rnr_timer = 12,
                        .port_num = port,
                        .timeout = kTimeout,
                        .retry_cnt = kRetries,
                        .rnr_retry = kRetries};
    const auto move = [&](ibv_qp_state state, int mask) {
        attr.qp_state = state;
        check(ibv_modify_qp(qp, &attr, IBV_QP_STATE | mask), "ibv_modify_qp");
    };

    move(IBV_QPS_INIT, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
    const int responder = IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
    move(IBV_QPS_RTR, IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                          (qp->qp_type == IBV_QPT_XRC_SEND ? 0 : responder));
    if (qp->qp_type == IBV_QPT_XRC_RECV) return;
    move(IBV_QPS_RTS, IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
                          IBV_QP_MAX_QP_RD_ATOMIC);
}

ibv_qp* add_xrc_target(Side& side) {
    ibv_qp_init_attr_ex init = {
        .qp_type = IBV_QPT_XRC_RECV, .comp_mask = IBV_QP_INIT_ATTR_XRCD, .xrcd = side.domain.get()};

    return side.qps.emplace_back(check(ibv_create_qp_ex(side.context, &init), "ibv_create_qp"))
        .get();
}

ibv_qp* add_qp(Side& side) {
    ibv_qp_init_attr init = side.qp_attributes();

    return side.qps.emplace_back(check(ibv_create_qp(side.pd.get(), &init), "ibv_create_qp")).get();
}

Card card_of(const Side& side, const ibv_gid_entry& source) {
    ibv_port_attr port = {};

    check(ibv_query_port(side.context, source.port_num, &port), "ibv_query_port");
    return {source.gid, side.region.at(0), 0, std::min(side.shape.mtu, port.active_mtu)};
}

rdma_event_channel* channel() {
    static rdma_event_channel* const only = check(rdma_create_event_channel(), "opening rdma_cm");

    return only;
}

CmId create_id() {
    rdma_cm_id* id = nullptr;

    check(rdma_create_id(channel(), &id, nullptr, RDMA_PS_TCP), "rdma_create_id");
    return CmId(id);
}

rdma_cm_id* expect(rdma_cm_event_type wanted) {
    rdma_cm_event* event = nullptr;

    check(rdma_get_cm_event(channel(), &event), "rdma_get_cm_event");
    const rdma_cm_event copy = *event;
    rdma_ack_cm_event(event);
    if (copy.event != wanted) throw std::runtime_error(rdma_event_str(copy.event));
    return copy.id;
}

void add_qp(Side& side, rdma_cm_id* id) {
    ibv_qp_init_attr init = side.qp_attributes();

    check(rdma_create_qp(id, side.pd.get(), &init), "rdma_create_qp");
    side.qps.emplace_back(id->qp);
}

}  // namespace

Card offer_qp(Side& side) {
    Card card = card_of(side, find_gid(side));

    card.qpn = add_qp(side)->qp_num;
    return card;
}

void accept_card(Side& side, const Card& card) {
    const ibv_gid_entry source = find_gid(side);

    bring_up(side.qps.back().get(), source, card_of(side, source).mtu, card);
    side.peer = card.buffer;
}

void connect_by_hand(Side& near, Side& far) {
    const ibv_gid_entry near_gid = find_gid(near), far_gid = find_gid(far);
    Card near_card = card_of(near, near_gid), far_card = card_of(far, far_gid);

    if (std::min(near_card.mtu, far_card.mtu) != near.shape.mtu)
        throw std::runtime_error("the link is too small for that path MTU");
    if (far.shape.xrc) {
        far.domain = verbs::open_xrcd(far.context);
        near.peer_srqn =
            far.queue.emplace(far.domain.get(), far.pd.get(), far.shape.entries).number();
    }
    for (uint32_t i = 0; i < near.shape.qps; i++) {
        near_card.qpn = add_qp(near)->qp_num;
        far_card.qpn = (far.shape.xrc ? add_xrc_target(far) : add_qp(far))->qp_num;
        bring_up(near.qps.back().get(), near_gid, near_card.mtu, far_card);
        bring_up(far.qps.back().get(), far_gid, far_card.mtu, near_card);
    }
    near.peer = far_card.buffer;
}

void connect_by_cm(Side& near, Side& far) {
    const CmId listener = create_id();
    rdma_conn_param wishes = {.responder_resources = Side::kReads,
                              .initiator_depth = Side::kReads,
                              .retry_count = kRetries,
                              .rnr_retry_count = kRetries};

    check(rdma_bind_addr(listener.get(), Address(far.ip).get()), "rdma_bind_addr");
    check(rdma_listen(listener.get(), 1), "rdma_listen");
    for (uint32_t i = 0; i < near.shape.qps; i++) {
        rdma_cm_id* active = near.ids.emplace_back(create_id()).get();

        check(rdma_resolve_addr(active, Address(near.ip).get(), rdma_get_local_addr(listener.get()),
                                kResolveMs),
              "rdma_resolve_addr");
        expect(RDMA_CM_EVENT_ADDR_RESOLVED);
        check(rdma_resolve_route(active, kResolveMs), "rdma_resolve_route");
        expect(RDMA_CM_EVENT_ROUTE_RESOLVED);
        add_qp(near, active);
        check(rdma_connect(active, &wishes), "rdma_connect");

        rdma_cm_id* passive = far.ids.emplace_back(expect(RDMA_CM_EVENT_CONNECT_REQUEST)).get();
        add_qp(far, passive);
        check(rdma_accept(passive, &wishes), "rdma_accept");
        expect(RDMA_CM_EVENT_ESTABLISHED);
        expect(RDMA_CM_EVENT_ESTABLISHED);
    }
    near.peer = far.region.at(0);
}
