// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What other adapters and stock programs expect: GID 0, few READs in flight, and RoCE v1.
#include <arpa/inet.h>
#include <rdma/rdma_cma.h>

#include <algorithm>
#include <fstream>

#include "fixture.h"

namespace verbs {
namespace {

Place gid_zero(const Device& device, ibv_gid_type type = IBV_GID_TYPE_ROCE_V2) {
    char text[INET6_ADDRSTRLEN];
    ibv_gid gid = {};

    check(ibv_query_gid(device.context(), 1, 0, &gid), "ibv_query_gid");
    return {device, inet_ntop(AF_INET6, &gid, text, sizeof(text)), type};
}

using GidZero = PairTest;

TEST_F(GidZero, WorksWithItsLinkLocalAddressAndFailsAtOnceWithout) {
    const Place from = gid_zero(near);
    const Place to = gid_zero(far);
    const Endpoint qp(near);

    EXPECT_EQ(from.gid_index(), 0) << "RoCE v1 must be off by default";
    await("the link-local addresses", [&] {
        return contains(a.run("ip address show -tentative"), from.address) &&
               contains(b.run("ip address show -tentative"), to.address);
    });
    Connection(from, to).transfer();

    a.ip("address add fe80::7/64 dev wire nodad\naddress delete " + from.address +
         "/64 dev wire\n");
    qp.to_init();
    EXPECT_EQ(try_path(qp, qp, from.path_to(to)), EADDRNOTAVAIL);
}

TEST_F(GidZero, PingpongNamesTheStepThatFails) {
    const std::string command = "ibv_rc_pingpong -g 0 -d ";

    for (const Host* host : {&a, &b}) host->ip("address flush dev wire scope link\n");

    const Inside inside(b);
    Process server(command + far.context()->device->name);
    await("the server", [] {
        return contains(read_text("/proc/thread-self/net/tcp"), ":4853 ") ||
               contains(read_text("/proc/thread-self/net/tcp6"), ":4853 ");
    });
    EXPECT_FALSE(Process(command + near.context()->device->name + " 127.0.0.1").succeeds());
    EXPECT_FALSE(server.succeeds());
    EXPECT_TRUE(contains(server.output(), "Failed to modify QP to RTR")) << server.output();
}

// An rdma_cm identifier with a channel of its own.
class CmEnd {
public:
    explicit CmEnd(const Host& host) {
        const Inside inside(host);

        channel_.reset(check(rdma_create_event_channel(), "rdma_create_event_channel"));
        check(rdma_create_id(channel_.get(), &id, nullptr, RDMA_PS_TCP), "rdma_create_id");
        adopt(id);
    }

    void adopt(rdma_cm_id* other) { ids_.emplace_back(id = other); }

    rdma_cm_event expect(rdma_cm_event_type type) const {
        rdma_cm_event* event = nullptr;

        await_readable(channel_->fd, rdma_event_str(type));
        check(rdma_get_cm_event(channel_.get(), &event), "rdma_get_cm_event");

        const rdma_cm_event copy = *event;
        rdma_ack_cm_event(event);
        if (copy.event != type) throw std::runtime_error(rdma_event_str(copy.event));
        return copy;
    }

    rdma_cm_id* id = nullptr;

private:
    std::unique_ptr<rdma_event_channel, decltype(&rdma_destroy_event_channel)> channel_{
        nullptr, rdma_destroy_event_channel};
    std::vector<Owned<rdma_cm_id, rdma_destroy_id>> ids_;
};

struct CmQp {
    static constexpr uint32_t kDepth = 64;

    explicit CmQp(rdma_cm_id* id) : completions(id->verbs, kDepth), qp(id, rdma_destroy_qp) {
        ibv_qp_init_attr init = {.send_cq = completions.cq(),
                                 .recv_cq = completions.cq(),
                                 .cap = {kDepth, 1, 1, 1, 0},
                                 .qp_type = IBV_QPT_RC};

        check(rdma_create_qp(id, nullptr, &init), "rdma_create_qp");
    }

    Completions completions;
    std::unique_ptr<rdma_cm_id, decltype(&rdma_destroy_qp)> qp;
};

class FewReads : public NetworkTest {
protected:
    static void add_device(const Host& host, int reads) {
        const std::string parameter = "/sys/module/swroce/parameters/max_rd_atomic";
        const std::string before = read_text(parameter);

        write_text(parameter, std::to_string(reads));
        const Device device(host.add_device());
        write_text(parameter, before);
        EXPECT_EQ(device.attributes().orig_attr.max_qp_rd_atom, reads);
        EXPECT_EQ(device.attributes().orig_attr.max_qp_init_rd_atom, reads);
    }

    // The server allows 16. A `strict` one accepts only on the client's terms.
    void connect_and_read(int client_reads, bool strict) const {
        cable();
        add_device(a, client_reads);
        add_device(b, 16);

        sockaddr_in address = {AF_INET, htons(7174), {inet_addr(kOnLink[0].b.c_str())}, {}};
        auto* target = reinterpret_cast<sockaddr*>(&address);
        CmEnd client(a), server(b);
        check(rdma_bind_addr(server.id, target), "rdma_bind_addr");
        check(rdma_listen(server.id, 1), "rdma_listen");
        await("the neighbour", [&] { return contains(a.run("ip -4 neighbour"), "lladdr"); });
        check(rdma_resolve_addr(client.id, nullptr, target, 30'000), "rdma_resolve_addr");
        client.expect(RDMA_CM_EVENT_ADDR_RESOLVED);
        check(rdma_resolve_route(client.id, 30'000), "rdma_resolve_route");
        client.expect(RDMA_CM_EVENT_ROUTE_RESOLVED);

        const CmQp reader(client.id);
        check(rdma_connect(client.id, nullptr), "rdma_connect");
        rdma_cm_event request = server.expect(RDMA_CM_EVENT_CONNECT_REQUEST);
        server.adopt(request.id);
        EXPECT_EQ(request.param.conn.responder_resources, client_reads);

        const CmQp holder(server.id);
        request.param.conn.private_data_len = 0;
        check(rdma_accept(server.id, strict ? &request.param.conn : nullptr), "rdma_accept");
        EXPECT_EQ(client.expect(RDMA_CM_EVENT_ESTABLISHED).param.conn.initiator_depth, 16);
        server.expect(RDMA_CM_EVENT_ESTABLISHED);
        read_all(client.id, reader.completions, server.id);
    }

    static void read_all(rdma_cm_id* client, const Completions& completions, rdma_cm_id* server) {
        constexpr size_t kEach = 3000;
        const Region local(client->pd, CmQp::kDepth * kEach);
        const Region remote(server->pd, CmQp::kDepth * kEach);

        fill(remote.all());
        for (size_t i = 0; i < CmQp::kDepth; i++) {
            const Request request = {.opcode = IBV_WR_RDMA_READ,
                                     .sges = {local.sge(i * kEach, kEach)},
                                     .remote = remote.at(i * kEach)};
            ibv_send_wr wr = request.work();
            ibv_send_wr* bad = nullptr;

            check(ibv_post_send(client->qp, &wr, &bad), "ibv_post_send");
        }
        for (size_t i = 0; i < CmQp::kDepth; i++)
            ASSERT_EQ(completions.next().status, IBV_WC_SUCCESS);
        EXPECT_TRUE(same(local.all(), remote.all()));
    }
};

TEST_F(FewReads, PeerThatAllowsSixteenConnects) {
    connect_and_read(128, false);
}

TEST_F(FewReads, OurLimitCanBeSetForAPeerThatDoesNotBargain) {
    connect_and_read(16, true);
}

// These need the module parameter roce_v1. tests/vm/roce-v1.sh examines the capture.
class RoceV1 : public PairTest {
protected:
    static constexpr ibv_gid_type kV1 = IBV_GID_TYPE_ROCE_V1;

    static void save(const std::vector<Frame>& frames, const char* path) {
        std::ofstream file(path, std::ios::binary);
        const auto put = [&](const auto& items) {
            file.write(reinterpret_cast<const char*>(items.data()),
                       static_cast<std::streamsize>(items.size() * sizeof(items[0])));
        };

        put(std::vector<uint32_t>{0xa1b2c3d4, 0x00040002, 0, 0, 65535, 1});
        for (const Frame& frame : frames) {
            const auto size = static_cast<uint32_t>(frame.size());

            put(std::vector<uint32_t>{0, 0, size, size});
            put(frame);
        }
        check(file.flush() ? 0 : EIO, path);
    }
};

TEST_F(RoceV1, CarriesEachKindOfGid) {
    const Capture capture(b);

    for (const Addresses& ends : kOnLink) {
        const Connection connection({near, ends.a, kV1}, {far, ends.b, kV1});

        for (const size_t size : {101, 102, 103, 20'000}) connection.transfer(size);
    }
    Connection(gid_zero(near, kV1), gid_zero(far, kV1)).transfer(20'000);
    if (const char* path = getenv("CAPTURE")) save(capture.take(), path);
}

TEST_F(RoceV1, WorksBesideV2AndOnOneHostButDoesNotMixWithIt) {
    const auto& [here, there] = kOnLink[0];

    connect().transfer();
    Connection({near, here, kV1}, {near, here, kV1}).transfer();

    const Connection mixed({near, here, kV1}, {far, there}, kImpatient);
    EXPECT_EQ(mixed.write(), IBV_WC_RETRY_EXC_ERR);
    EXPECT_GT(counter(far, "rx_bad_source"), 0);
}

TEST_F(RoceV1, LoopsBackToTheRightOneOfTwoDevicesWithOneAddress) {
    const std::string& here = kOnLink[0].a;

    a.ip("link add other type dummy\n" + addressed(1, "other"));

    const Device twin(a.add_device("other"));
    const Connection first({near, here, kV1}, {near, here, kV1});
    const Connection second({twin, here, kV1}, {twin, here, kV1});
    first.transfer();
    second.transfer();
    EXPECT_EQ(counter(near, "rx_unknown_qp") + counter(twin, "rx_unknown_qp"), 0);
}

TEST_F(RoceV1, RdmaCmUsesItWhenTold) {
    const auto v1_frames_of_rping = [&] {
        const Capture capture(b);

        rping(a, kOnLink[0].a, b, kOnLink[0].b);
        return std::ranges::count_if(capture.take(), [](const Frame& frame) {
            return frame.at(12) == 0x89 && frame.at(13) == 0x15;
        });
    };
    const std::string folder =
        std::string("/sys/kernel/config/rdma_cm/") + near.context()->device->name;

    EXPECT_EQ(v1_frames_of_rping(), 0);
    std::filesystem::create_directory(folder);
    write_text(folder + "/ports/1/default_roce_mode", "IB/RoCE v1");
    std::filesystem::remove(folder);
    EXPECT_GT(v1_frames_of_rping(), 100);
}

}  // namespace
}  // namespace verbs
